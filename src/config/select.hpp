#pragma once

#include <functional>

#include "base/error.hpp"
#include "config/config.hpp"

// Leaves in `config.apps` the apps that a command is about, reading from apps.d only the files that it needs.
// An appid can stand for a name, if only one app has it. An unknown name is Exit::usage. PLATFORM/APPID selects the
// platform, and puts APPID into its `merchants`; only the store knows whether there is such a merchant.
namespace wxtoken::config {

// Whether this can be the appid of a merchant. Such a word is safe in a key, a path and a message.
bool is_merchant_id(std::string_view word);

// Takes the error of an app that is left out, because its config is faulty or it is a copy of another.
using OnBadApp = std::function<void(const Error&)>;

// The named apps, or all of them. With `on_bad_app`, those that are left out also stay in `config.bad_apps`. Without
// it, the first one's error is thrown.
void select_apps(Config& config, const std::vector<std::string>& names, const OnBadApp& on_bad_app = {});

// The only app there is.
void select_only_app(Config& config);

// The named app, or else `default_app`, or else the only one.
const App& select_app(Config& config, const std::optional<std::string>& name);

}  // namespace wxtoken::config
