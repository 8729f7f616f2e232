#include "support/http_server.hpp"

#include <httplib.h>

#include <stdexcept>

#include "support/socket.hpp"
#include "support/thread_group.hpp"
#include "support/wait.hpp"

namespace wxtoken::test {
namespace {

class ThreadPerConnection : public httplib::TaskQueue {
 public:
  void enqueue(std::function<void()> task) override { threads_.start(std::move(task)); }
  void shutdown() override { threads_.join(); }

 private:
  ThreadGroup threads_;
};

std::string lookup(const std::map<std::string, std::string>& values, const std::string& name) {
  const auto found = values.find(name);
  return found == values.end() ? "" : found->second;
}

HttpRequest convert(const httplib::Request& from) {
  HttpRequest request{.method = from.method,
                      .path = from.path,
                      .target = from.target,
                      .params = {from.params.begin(), from.params.end()},
                      .body = from.body,
                      .client_port = from.remote_port};
  for (const auto& [name, value] : from.headers) request.headers[lower_case(name)] = value;
  for (const auto& [name, file] : from.files) request.parts[name] = {file.filename, file.content, file.content_type};
  return request;
}

void deliver(const HttpReply& reply, httplib::Response& response) {
  response.status = reply.status;
  for (const auto& [name, value] : reply.headers) response.set_header(name, value);
  const auto drop = [](std::size_t /*offset*/, std::size_t /*length*/, httplib::DataSink& /*sink*/) { return false; };
  const auto trickle = [body = reply.body](std::size_t offset, std::size_t /*length*/, httplib::DataSink& sink) {
    if (offset > 0) let_pass(1s);
    return sink.write(&body.at(offset), 1);
  };
  switch (reply.delivery) {
    case HttpReply::Delivery::whole:
      response.set_content(reply.body, reply.content_type);
      break;
    case HttpReply::Delivery::dropped:
      response.set_content_provider(reply.body.size() + 1, reply.content_type, drop);
      break;
    case HttpReply::Delivery::trickled:
      response.set_content_provider(reply.body.size(), reply.content_type, trickle);
      break;
  }
}

void bind(httplib::Server& server, int port) {
  int listener = -1;
  server.set_socket_options([&listener](int socket) {
    const int on = 1;
    ::setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    listener = socket;
  });
  // The packaged library has a backlog of 5 compiled in, which a stampede overflows.
  const bool bound = server.bind_to_port("127.0.0.1", port) && ::listen(listener, SOMAXCONN) == 0;
  server.set_socket_options(nullptr);
  if (!bound) throw std::runtime_error("cannot serve HTTP on " + loopback(port));
}

}  // namespace

std::string HttpRequest::param(const std::string& name) const { return lookup(params, name); }

std::string HttpRequest::header(const std::string& name) const { return lookup(headers, lower_case(name)); }

struct HttpServer::State {
  std::unique_ptr<httplib::Server> server;
  ThreadGroup listener;
};

HttpServer::HttpServer(int port, const std::optional<Certificate>& tls, HttpHandler handler)
    : state_(std::make_unique<State>()) {
  state_->server = tls ? std::make_unique<httplib::SSLServer>(tls->cert_file.c_str(), tls->key_file.c_str())
                       : std::make_unique<httplib::Server>();
  httplib::Server& server = *state_->server;
  const httplib::Server::Handler serve = [handler = std::move(handler)](const auto& request, auto& response) {
    deliver(handler(convert(request)), response);
  };
  server.Get(".*", serve).Post(".*", serve).Put(".*", serve).Patch(".*", serve).Delete(".*", serve);
  server.set_tcp_nodelay(true).set_keep_alive_max_count(100000);
  server.new_task_queue = [] { return std::make_unique<ThreadPerConnection>().release(); };
  bind(server, port);
  state_->listener.start([&server] { server.listen_after_bind(); });
  wait_for("the HTTP server to start", [&] { return server.is_running(); });
}

HttpServer::~HttpServer() { state_->server->stop(); }

}  // namespace wxtoken::test
