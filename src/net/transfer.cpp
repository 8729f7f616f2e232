#include "net/transfer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/system.hpp"
#include "base/text.hpp"

namespace wxtoken::net {
namespace {

// With an empty value, libcurl leaves the header out.
std::string header_line(const std::string& name, const std::string& value) {
  std::string line = fmt::format("{}: {}", name, value);
  if (std::ranges::any_of(line, [](unsigned char c) { return c < ' ' && c != '\t'; })) {
    throw Error(Exit::config, fmt::format("the header {} would hold a newline or another control character: "
                                          "remove it from the value or the secret",
                                          name));
  }
  return line;
}

// Some servers put a character set, or "none", into Content-Encoding.
bool names_compression(std::string_view encoding) {
  return std::ranges::any_of(std::array{"gzip", "deflate", "br", "zstd", "compress"},
                             [&](const char* known) { return contains(lower_case(encoding), known); });
}

}  // namespace

Transfer::Transfer(CurlHandle& handle, const Request& request) : handle_(handle), request_(request) {
  handle_.set(CURLOPT_URL, request.url.c_str());
  if (!request.method.empty()) handle_.set(CURLOPT_CUSTOMREQUEST, request.method.c_str());
  if (request.method == "HEAD") handle_.set(CURLOPT_NOBODY, 1L);
  set_headers();
  set_content();
  handle_.set(CURLOPT_PREREQFUNCTION, &before_sending);
  handle_.set(CURLOPT_PREREQDATA, this);
  handle_.set(CURLOPT_HEADERFUNCTION, &receive_header);
  handle_.set(CURLOPT_HEADERDATA, this);
  handle_.set(CURLOPT_WRITEFUNCTION, &receive_body);
  handle_.set(CURLOPT_WRITEDATA, this);
}

void Transfer::limit_running_time(Millis limit) {
  time_left_ = limit;
  counted_until_ = real_system().now();
  handle_.set(CURLOPT_NOPROGRESS, 0L);
  handle_.set(CURLOPT_XFERINFOFUNCTION, &count_time);
  handle_.set(CURLOPT_XFERINFODATA, this);
}

CURLcode Transfer::perform() {
  const CURLcode code = curl().curl_easy_perform(handle_.get());
  if (failure_) std::rethrow_exception(failure_);
  return code != CURLE_OK && time_left_ <= 0ms ? CURLE_OPERATION_TIMEDOUT : code;
}

Response Transfer::take_response() {
  const auto wait = std::clamp<curl_off_t>(handle_.info<curl_off_t>(CURLINFO_RETRY_AFTER), 0, whole_seconds(24h));
  response_.retry_after = std::chrono::seconds{wait};
  response_.status = handle_.info<long>(CURLINFO_RESPONSE_CODE);
  return std::move(response_);
}

void Transfer::set_headers() {
  handle_.set(CURLOPT_USERAGENT, "wxtoken/" WXTOKEN_VERSION);
  // Asks for no compression, and still undoes any that a gateway adds.
  handle_.set(CURLOPT_ACCEPT_ENCODING, "identity");
  if (request_.basic_auth) {
    handle_.set(CURLOPT_USERNAME, request_.basic_auth->first.c_str());
    handle_.set(CURLOPT_PASSWORD, request_.basic_auth->second.c_str());
  }
  headers_.add("Expect:");
  for (const auto& [name, value] : request_.headers) headers_.add(header_line(name, value));
  if ((request_.body || request_.upload != nullptr) && !header_in(request_.headers, "Content-Type")) {
    headers_.add(header_line("Content-Type", request_.content_type));
  }
  handle_.set(CURLOPT_HTTPHEADER, headers_.get());
}

void Transfer::set_content() {
  if (request_.body) {
    handle_.set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request_.body->size()));
    handle_.set(CURLOPT_POSTFIELDS, request_.body->data());
  } else if (request_.upload != nullptr) {
    Reader* reader = &readers_.emplace_back(Reader{*this, *request_.upload});
    handle_.set(CURLOPT_POST, 1L);
    handle_.set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request_.upload->size()));
    handle_.set(CURLOPT_READFUNCTION, &read);
    handle_.set(CURLOPT_READDATA, reader);
    handle_.set(CURLOPT_SEEKFUNCTION, &seek);
    handle_.set(CURLOPT_SEEKDATA, reader);
  } else if (!request_.parts.empty()) {
    mime_.reset(curl().curl_mime_init(handle_.get()));
    for (const FormPart& part : request_.parts) add_part(part);
    handle_.set(CURLOPT_MIMEPOST, mime_.get());
  }
}

void Transfer::add_part(const FormPart& part) {
  CurlList headers;
  for (const auto& [name, value] : part.headers) headers.add(header_line(name, value));
  curl_mimepart* added = curl().curl_mime_addpart(mime_.get());
  Reader* reader = &readers_.emplace_back(Reader{*this, part.content});
  const auto size = static_cast<curl_off_t>(part.content.size());
  require_memory(curl().curl_mime_name(added, part.name.c_str()) == CURLE_OK &&
                 curl().curl_mime_data_cb(added, size, &read, &seek, nullptr, reader) == CURLE_OK &&
                 curl().curl_mime_filename(added, part.file_name ? part.file_name->c_str() : nullptr) == CURLE_OK &&
                 curl().curl_mime_type(added, part.type.empty() ? nullptr : part.type.c_str()) == CURLE_OK &&
                 curl().curl_mime_headers(added, headers.release(), /*take_ownership=*/1) == CURLE_OK);
}

void Transfer::note_header(std::string_view line) {
  // A proxy's answer, or an interim one, comes first.
  if (line.starts_with("HTTP/")) response_ = {};
  const auto colon = line.find(':');
  if (colon == std::string_view::npos) return;
  const std::string name = lower_case(line.substr(0, colon));
  const std::string_view value = trim(line.substr(colon + 1));
  if (name == "content-type") response_.content_type = value;
  if (name == "content-disposition") response_.content_disposition = value;
  if (name == "content-encoding" && !names_compression(value)) {
    handle_.set(CURLOPT_HTTP_CONTENT_DECODING, 0L);
  }
}

template <class Work>
std::size_t Transfer::guarded(std::size_t on_failure, const Work& work) {
  try {
    return work();
  } catch (const std::exception&) {
    failure_ = std::current_exception();
    return on_failure;
  }
}

// libcurl calls this at least once a second, so a longer gap was a pause.
int Transfer::count_time(void* self, curl_off_t /*to_receive*/, curl_off_t /*received*/, curl_off_t /*to_send*/,
                         curl_off_t /*sent*/) {
  auto& transfer = *static_cast<Transfer*>(self);
  const LocalTime now = real_system().now();
  const Millis gap = now - std::exchange(transfer.counted_until_, now);
  if (gap < 2s) transfer.time_left_ -= gap;
  return transfer.time_left_ > 0ms ? 0 : 1;
}

int Transfer::before_sending(void* self, char* /*ip*/, char* /*local_ip*/, int /*port*/, int /*local_port*/) {
  auto& transfer = *static_cast<Transfer*>(self);
  const bool again = std::exchange(transfer.sent_, true);
  return again && !transfer.request_.repeatable ? CURL_PREREQFUNC_ABORT : CURL_PREREQFUNC_OK;
}

std::size_t Transfer::read(char* buffer, std::size_t /*one*/, std::size_t size, void* reader) {
  Reader& from = *static_cast<Reader*>(reader);
  return from.transfer.guarded(CURL_READFUNC_ABORT, [&] {
    const std::size_t count = from.content.read(from.offset, size).copy(buffer, size);
    from.offset += count;
    return count;
  });
}

int Transfer::seek(void* reader, curl_off_t offset, int /*origin, which is always the start*/) {
  static_cast<Reader*>(reader)->offset = static_cast<std::size_t>(offset);
  return CURL_SEEKFUNC_OK;
}

std::size_t Transfer::receive_header(char* data, std::size_t /*one*/, std::size_t size, void* self) {
  auto& transfer = *static_cast<Transfer*>(self);
  return transfer.guarded(0, [&] {
    transfer.note_header({data, size});
    return size;
  });
}

std::size_t Transfer::receive_body(char* data, std::size_t /*one*/, std::size_t size, void* self) {
  auto& transfer = *static_cast<Transfer*>(self);
  transfer.received_ += size;
  if (transfer.received_ > transfer.request_.max_reply_bytes) return 0;
  return transfer.guarded(0, [&] {
    if (transfer.request_.download != nullptr) {
      transfer.request_.download->append({data, size});
    } else {
      transfer.response_.body.append(data, size);
    }
    return size;
  });
}

}  // namespace wxtoken::net
