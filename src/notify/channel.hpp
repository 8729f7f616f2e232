#pragma once

#include "host/connections.hpp"
#include "notify/message.hpp"
#include "store/record_key.hpp"

namespace wxtoken::notify {

// This host with this config file, since two configs on one host have problems of their own.
std::string witness_of(const config::Config& config);

// The way from this host to one receiver. Hosts share its record if they have the same URL, whatever else they have.
class Channel {
 public:
  // Throws Exit::config if the URL cannot be loaded, or may not be used.
  Channel(host::Connections& connections, const config::Receiver& receiver);

  // Notes the view, and posts the news unless another host does. Without the shared store it works from this host's
  // copy of the record. Returns what failed.
  std::optional<Error> tell(const View& view);

  // What `tell` would post. Writes nothing.
  std::optional<Message> preview(const View& view);

  // Returns why the message was not accepted.
  std::optional<std::string> post(const Message& message);

  // Why the news has not been delivered, as the shared store knows it or else as this host does. Writes nothing.
  std::optional<Failure> failure(bool store_works);
  // The same for a user who cannot load the URL.
  static std::optional<Failure> failure_known_here(const config::Config& config, const config::Receiver& receiver);

 private:
  using Key = store::RecordKey<Record>;
  using Seen = store::Seen<Record>;

  Seen read_copy();
  void tell_together(const View& view, Seen& shared, Seen& copy);
  void tell_alone(View view, Seen& copy);
  void deliver(const Key& key, Seen& seen);
  [[nodiscard]] Message message_about(std::vector<Entry> news) const;

  host::Connections& connections_;
  const config::Config& config_;
  const config::Receiver& receiver_;
  Secret url_;
  std::string digest_;
  store::FileStore files_;
  Key shared_key_;
  Key copy_key_;
  std::optional<std::string> refusal_;  // of the message that `tell` posted
};

}  // namespace wxtoken::notify
