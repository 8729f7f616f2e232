#pragma once

#include "ops/session.hpp"
#include "ops/subject.hpp"

namespace wxtoken::api {

constexpr std::size_t max_api_bytes = std::size_t{256} * 1024 * 1024;  // of a body, each way

struct ApiCall {
  std::string path;  // from `api_path`
  std::optional<std::string> body;
  std::vector<net::FormPart> parts;
  std::optional<Millis> timeout;
};

struct ApiReply {
  std::string body;
  std::optional<std::string> error;  // that the reply carries
};

// `path` in a form that can only be appended to an endpoint. Throws Exit::usage if it tries to lead elsewhere.
std::string api_path(std::string_view path);

// Calls the app's own API host with the token added. A request that may have arrived is sent again only after a
// dead-token reply, and only once.
ApiReply call_api(ops::Session& session, const ops::Subject& subject, ApiCall call);

}  // namespace wxtoken::api
