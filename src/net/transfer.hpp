#pragma once

#include <deque>
#include <exception>

#include "net/curl.hpp"
#include "net/http.hpp"

namespace wxtoken::net {

// One request and its reply: what libcurl sends, and what it hands back. How it reaches the server is set elsewhere.
class Transfer {
 public:
  // Throws Exit::config if a header cannot be sent.
  Transfer(CurlHandle& handle, const Request& request);
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;

  // Ends it, as a timeout, once this process has run for that long.
  void limit_running_time(Millis limit);

  // Throws what a Spool of the request throws.
  CURLcode perform();

  // Whether the server may have seen the request.
  [[nodiscard]] bool was_sent() const { return sent_; }
  Response take_response();

 private:
  // How far libcurl has read an upload or a part.
  struct Reader {
    Transfer& transfer;
    const Spool& content;
    std::size_t offset = 0;
  };

  void set_headers();
  void set_content();
  void add_part(const FormPart& part);
  void note_header(std::string_view line);

  // libcurl's callbacks.
  static int count_time(void* self, curl_off_t /*to_receive*/, curl_off_t /*received*/, curl_off_t /*to_send*/,
                        curl_off_t /*sent*/);
  static int before_sending(void* self, char* ip, char* local_ip, int port, int local_port);
  static std::size_t read(char* buffer, std::size_t one, std::size_t size, void* reader);
  static int seek(void* reader, curl_off_t offset, int origin);
  static std::size_t receive_header(char* data, std::size_t one, std::size_t size, void* self);
  static std::size_t receive_body(char* data, std::size_t one, std::size_t size, void* self);
  // Keeps an exception out of libcurl, until `perform` throws it.
  template <class Work>
  std::size_t guarded(std::size_t on_failure, const Work& work);

  CurlHandle& handle_;
  const Request& request_;
  CurlList headers_;
  std::deque<Reader> readers_;
  Owned<curl_mime> mime_{nullptr, curl().curl_mime_free};
  Response response_;
  std::size_t received_ = 0;
  bool sent_ = false;
  Millis time_left_ = Millis::max();
  LocalTime counted_until_;
  std::exception_ptr failure_;
};

}  // namespace wxtoken::net
