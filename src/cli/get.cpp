#include "cli/get.hpp"

#include <unistd.h>

#include "base/file.hpp"
#include "base/text.hpp"
#include "cli/output.hpp"
#include "config/app_table.hpp"
#include "config/load.hpp"
#include "config/select.hpp"
#include "host/connections.hpp"
#include "issuer/reply.hpp"
#include "platform/catalog.hpp"
#include "platform/get.hpp"
#include "token/token_json.hpp"

namespace wxtoken::cli {
namespace {

Secret read_rejected(const std::string& argument, Millis limit) {
  if (argument != "-") {
    throw Error(Exit::usage, "--rejected takes only `-`: pipe the token in, since other users can see arguments");
  }
  const std::string input =
      read_all(STDIN_FILENO, "stdin", 2 * issuer::max_token_bytes, Exit::usage, real_system().now() + limit);
  const std::string_view token = trim(without_bom(input));
  if (token.empty()) throw Error(Exit::usage, "--rejected found no token on stdin: pipe in the one that was refused");
  if (!is_visible_ascii(token)) throw Error(Exit::usage, "--rejected needs one token on stdin, and nothing else");
  return Secret{std::string(token)};
}

}  // namespace

void declare(Declare add, GetOptions& options) {
  add.word("APP", "", options.app, "Default: the only app, or default_app");
  add.word("--ticket", "TYPE", options.ticket, "Print a ticket: jsapi, wx_card or agent_config");
  add.duration("--min-ttl", options.min_ttl, "Fail unless it lives this much longer");
  add.word("--rejected", "-", options.rejected, "Read a token that the API refused from stdin; print another");
  add.flag("--json", options.json, "Print JSON, with the expiry");
  add.flag("--local", options.local, "Answer from this host's copy, unless the token may have been replaced");
}

int run(const GetOptions& options, const Common& common) {
  config::Config config = config::load(common.config_path);
  const config::App& app = config::select_app(config, options.app);
  if (options.ticket) {
    if (const auto flaw = config::ticket_flaw(app.account, *options.ticket))
      throw Error(Exit::usage, "--ticket " + *flaw);
  }

  host::Connections connections(config, common.log);
  const token::CredentialPtr credential = platform::credential_of(config, app, options.ticket.value_or(""));
  token::Wanted wanted{.min_ttl = options.min_ttl.value_or(0ms), .local = options.local};
  if (options.rejected) wanted.rejected = read_rejected(*options.rejected, credential->rules.time_limit());
  const token::Token token =
      credential->naming_errors([&] { return platform::get(connections, app, *credential, wanted); });
  print((options.json ? token_json(*credential, token, config.redis.has_value()).dump() : token.value.reveal()) + "\n");
  return 0;
}

}  // namespace wxtoken::cli
