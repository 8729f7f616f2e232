// The tests' fake issuer as a program, for the demo and the benchmarks.

#include <unistd.h>

#include <exception>
#include <iostream>
#include <span>
#include <stdexcept>

#include "support/fake_platform.hpp"
#include "support/text.hpp"

namespace wxtoken::test {
namespace {

constexpr const char* usage =
    R"(usage: fake-issuer [--secret TEXT] [--lifetime SECONDS] [--overlap SECONDS] [--delay MILLISECONDS]

Plays WeChat on a free loopback port until it is killed, and prints its URL once it listens.
Any appid is accepted with the secret. URL/stats counts fetches, tickets, probes and values issued.
It also plays the third-party platform of fake_platform.hpp. URL/push/ticket and URL/push/authorized?merchant=APPID
each make an event, and answer with the query and the body of its push, a line for each.
)";

struct Options {
  IssuerRules rules;
  std::chrono::milliseconds delay{};
};

Options parse(const Strings& args) {
  Options options;
  for (std::size_t i = 0; i < args.size(); i += 2) {
    const std::string& flag = args[i];
    const std::string& value = args.at(i + 1);
    if (flag == "--secret") {
      options.rules.secret = value;
    } else if (flag == "--lifetime") {
      options.rules.lifetime = std::chrono::seconds(std::stoi(value));
    } else if (flag == "--overlap") {
      options.rules.overlap = std::chrono::seconds(std::stoi(value));
    } else if (flag == "--delay") {
      options.delay = std::chrono::milliseconds(std::stoi(value));
    } else {
      throw std::invalid_argument(flag);
    }
  }
  return options;
}

HttpReply stats(const FakeIssuer& issuer) {
  return {R"({"fetches":)" + std::to_string(issuer.fetches()) + R"(,"tickets":)" +
          std::to_string(issuer.count(Call::ticket)) + R"(,"probes":)" + std::to_string(issuer.count(Call::probe)) +
          R"(,"issued":)" + std::to_string(issuer.issued()) + "}\n"};
}

HttpReply as_lines(const SignedPush& push) { return {push.query + "\n" + push.body + "\n", 200, "text/plain"}; }

[[noreturn]] void serve(const Options& options) {
  FakeIssuer issuer(options.rules);
  issuer.delay(options.delay);
  issuer.route("/stats", Call::api, [&](const HttpRequest& /*request*/) { return stats(issuer); });
  FakePlatform platform(issuer);
  issuer.route("/push/ticket", Call::api,
               [&](const HttpRequest& /*request*/) { return as_lines(sign_push(platform.new_ticket())); });
  issuer.route("/push/authorized", Call::api, [&](const HttpRequest& request) {
    return as_lines(sign_push(platform.authorize(request.param("merchant"))));
  });
  std::cout << issuer.url() << '\n' << std::flush;
  for (;;) ::pause();
}

}  // namespace
}  // namespace wxtoken::test

int main(int argc, char** argv) {
  try {
    const auto args = std::span(argv, static_cast<std::size_t>(argc)).subspan(1);
    wxtoken::test::serve(wxtoken::test::parse({args.begin(), args.end()}));
  } catch (const std::logic_error&) {
    std::cerr << wxtoken::test::usage;
    return 64;
  } catch (const std::exception& error) {
    std::cerr << "fake-issuer: " << error.what() << '\n';
    return 1;
  }
}
