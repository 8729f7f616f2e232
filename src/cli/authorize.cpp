#include "cli/authorize.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/file.hpp"
#include "base/json.hpp"
#include "base/pasted.hpp"
#include "base/text.hpp"
#include "cli/output.hpp"
#include "config/load.hpp"
#include "config/select.hpp"
#include "issuer/reply.hpp"
#include "platform/authorize.hpp"
#include "platform/catalog.hpp"
#include "token/refresh_token.hpp"

namespace wxtoken::cli {
namespace {

// `noun` says what it is, for the errors.
Secret read_value(std::string_view noun) {
  const std::string input = read_all(STDIN_FILENO, "stdin", issuer::max_token_bytes, Exit::usage);
  const std::string_view value = unwrapped(input);
  if (value.empty()) throw Error(Exit::usage, fmt::format("stdin is empty: pipe in the {}", noun));
  if (!is_visible_ascii(value)) throw Error(Exit::usage, fmt::format("stdin must hold one {}, and nothing else", noun));
  return Secret{std::string(value)};
}

// What a script passes on by mistake would displace a refresh token that works.
Secret read_refresh_token() {
  Secret value = read_value("refresh token");
  const std::string& text = value.reveal();
  const std::string lower = lower_case(text);
  if (lower == "null" || lower == "undefined" || lower == "none") {
    throw Error(Exit::usage,
                fmt::format("stdin holds `{}`, as from a reply that has no refresh token: check that reply", text));
  }
  if (contains(lower, "refresh_token=") || contains(lower, "token\":") ||
      Json::parse(text).value_or(Json{}).is_object()) {
    throw Error(Exit::usage, "stdin holds a name or a whole reply: pipe in only the value of the refresh token");
  }
  return value;
}

void check(const AuthorizeOptions& options) {
  if (options.input.value_or("-") != "-") {
    throw Error(Exit::usage, "only `-` can follow the app: pipe the value in, since other users can see arguments");
  }
  if (!options.app ||
      std::ranges::count(std::array{options.input.has_value(), options.link.has_value(), options.undo}, true) != 1) {
    throw Error(Exit::usage,
                "name an app, and then give one of `-`, --link and --undo: see `wxtoken authorize --help`");
  }
  if (options.link && !options.link->starts_with("https://") && !options.link->starts_with("http://")) {
    throw Error(Exit::usage, "--link needs the URL of your own page, which the merchant is sent to afterwards");
  }
}

void store_refresh_token(host::Connections& connections, const token::Credential& credential, bool undo) {
  if (!credential.renewed_here)
    throw Error(Exit::config, "this host names no secret for the app: run this where the secret is");
  // Whoever cannot read the secret would leave a file that the timer cannot read.
  (void)credential.account->secret.load();
  token::authorize(connections, credential, undo ? std::nullopt : std::optional{read_refresh_token()}, wall_clock());
}

std::string for_platform(host::Connections& connections, const config::App& app, const AuthorizeOptions& options) {
  if (options.link) return platform::authorization_link(connections, app, *options.link);
  return app.name + "/" + platform::authorize(connections, app, read_value("authorisation code"));
}

}  // namespace

void declare(Declare add, AuthorizeOptions& options) {
  add.word("APP", "", options.app, "A platform, or an app with a refresh token");
  add.word("INPUT", "", options.input, "`-` reads the refresh token, or a merchant's code, from stdin");
  add.word("--link", "URL", options.link, "Print the authorisation link; it leads back to this URL");
  add.flag("--undo", options.undo, "Go back to the refresh token that a wrong one has displaced");
}

int run(const AuthorizeOptions& options, const Common& common) {
  check(options);
  config::Config config = config::load(common.config_path);
  const config::App& app = config::select_app(config, options.app);
  host::Connections connections(config, common.log);
  if (app.account.provider->token.consumes_input && !options.link) {
    const token::CredentialPtr token = platform::token_of(config, app);
    token->naming_errors([&] { store_refresh_token(connections, *token, options.undo); });
    return 0;
  }
  if (options.undo) throw Error(Exit::usage, "--undo needs an app that uses a refresh token");
  if (!app.account.merchants || !app.merchants.empty()) {
    throw Error(
        Exit::usage,
        options.link
            ? R"(--link needs an app that has `provider = "wechat-platform"`, without a merchant)"
            : R"(name a platform without a merchant, or an app that uses a refresh token, as with `grant = "refresh_token"`)");
  }
  print(platform::token_of(config, app)->naming_errors([&] { return for_platform(connections, app, options); }) + "\n");
  return 0;
}

}  // namespace wxtoken::cli
