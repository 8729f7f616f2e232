#include "sink/presets.hpp"

#include <array>

#include "base/text.hpp"

namespace wxtoken::sink {
namespace {

struct Preset {
  std::string_view sdk;
  std::string_view provider;  // "wechat" covers "wechat-classic" too
  std::string_view ticket;
  std::string_view format;
  std::string_view pattern;
  std::string_view own_prefix;  // a setting of the SDK, which the user's prefix replaces
  std::string_view hashed;
};

// Whether EasyWeChat and silenceper read their stable or their classic key is the application's setting, and either
// token works in either, so both are written.
constexpr auto presets = std::to_array<Preset>({
    {"wxjava", "wechat", "", "raw", "access_token:{appid}", "wx:"},
    {"wxjava", "wechat", "jsapi", "raw", "ticket:key:{appid}:jsapi", "wx:"},
    {"wxjava", "wechat", "wx_card", "raw", "ticket:key:{appid}:wx_card", "wx:"},
    {"wxjava", "wecom", "", "raw", "wechat_cp_access_token_key:{appid}:{agent_id}", "wx:cp:"},
    {"wxjava", "wecom", "jsapi", "raw", "wechat_cp_jsapi_ticket_key:{appid}:{agent_id}", "wx:cp:"},
    {"wxjava", "wecom", "agent_config", "raw", "wechat_cp_agent_jsapi_ticket_key:{appid}:{agent_id}", "wx:cp:"},
    {"wxjava-mini", "wechat", "", "raw", "access_token:{appid}", "wa:"},
    {"wxjava-mini", "wechat", "jsapi", "raw", "ticket:key:{appid}:jsapi", "wa:"},
    {"wxjava-mini", "wechat", "wx_card", "raw", "ticket:key:{appid}:wx_card", "wa:"},
    {"wxjava-open", "wechat-platform", "", "raw", "wechat_component_access_token:{appid}", "wx:open:"},
    {"wxjava-open", "wechat-platform", "", "raw", "wechat_authorizer_access_token:{appid}:{merchant}", "wx:open:"},
    {"wxjava-open", "wechat-platform", "jsapi", "raw", "wechat_jsapi_ticket:{appid}:{merchant}", "wx:open:"},
    {"wxjava-open", "wechat-platform", "wx_card", "raw", "wechat_card_api_ticket:{appid}:{merchant}", "wx:open:"},

    {"easywechat", "wechat", "", "php-string", "official_account.access_token.{appid}.{secret}.0"},
    {"easywechat", "wechat", "", "php-string", "official_account.access_token.{appid}.{secret}.1"},
    {"easywechat", "wechat", "jsapi", "php-string", "official_account.jsapi_ticket.{appid}"},
    {"easywechat", "wecom", "", "php-string", "work.access_token.{appid}.{secret}"},
    {"easywechat", "wecom", "jsapi", "php-string", "work.jsapi_ticket.{appid}"},
    {"easywechat", "wecom", "agent_config", "php-string", "work.jsapi_ticket.{appid}.{agent_id}"},
    {"easywechat-mini", "wechat", "", "php-string", "mini_app.access_token.{appid}.{secret}.0"},
    {"easywechat-mini", "wechat", "", "php-string", "mini_app.access_token.{appid}.{secret}.1"},

    {"easywechat5", "wechat", "", "php-array", "easywechat.kernel.access_token.", "",
     R"({"grant_type":"client_credential","appid":"{appid}","secret":"{secret}"})"},
    {"easywechat5", "wechat", "jsapi", "php-array", "easywechat.basic_service.jssdk.ticket.jsapi.{appid}"},
    {"easywechat5", "wechat", "wx_card", "php-array", "easywechat.basic_service.jssdk.ticket.wx_card.{appid}"},
    {"easywechat5", "wecom", "", "php-array", "easywechat.kernel.access_token.", "",
     R"({"corpid":"{appid}","corpsecret":"{secret}"})"},
    {"easywechat5", "wecom", "jsapi", "php-array", "easywechat.work.jssdk.ticket.config.{appid}"},
    // Versions 4 and 5 order this key's parts differently.
    {"easywechat5", "wecom", "agent_config", "php-array",
     "easywechat.work.jssdk.ticket.agent_config.{appid}.{agent_id}"},
    {"easywechat5", "wecom", "agent_config", "php-array",
     "easywechat.work.jssdk.ticket.{agent_id}.agent_config.{appid}"},

    {"silenceper", "wechat", "", "raw", "gowechat_officialaccount__access_token_{appid}"},
    {"silenceper", "wechat", "", "raw", "gowechat_officialaccount__stable_access_token_{appid}"},
    {"silenceper", "wechat", "jsapi", "raw", "gowechat_officialaccount__jsapi_ticket_{appid}"},
    {"silenceper", "wecom", "", "raw", "gowechat_work__access_token_{appid}"},
    // Later versions add the agent, if the application has set it.
    {"silenceper", "wecom", "", "raw", "gowechat_work__access_token_{appid}_{agent_id}"},
    {"silenceper", "wechat-platform", "", "raw", "component_access_token_{appid}"},
    {"silenceper", "wechat-platform", "", "raw", "authorizer_access_token_{merchant}"},
    {"silenceper-mini", "wechat", "", "raw", "gowechat_miniprogram__access_token_{appid}"},
    {"silenceper-mini", "wechat", "", "raw", "gowechat_miniprogram__stable_access_token_{appid}"},

    {"powerwechat", "wechat", "", "json", "powerwechat.access_token.", "", "{appid}{secret}"},
    {"powerwechat", "wechat", "jsapi", "json", "powerwechat.basic_service.jssdk.ticket.jsapi.{appid}"},
    {"powerwechat", "wecom", "", "json", "powerwechat.access_token.", "", "{appid}{secret}"},
    {"powerwechat", "wecom", "jsapi", "json", "powerwechat.basic_service.jssdk.ticket.jsapi.{appid}"},

    {"wechatpy", "wechat", "", "json-string", "{appid}_access_token", "wechatpy:"},
    {"wechatpy", "wechat", "", "expires-at", "{appid}_access_token_expires_at", "wechatpy:"},
    {"wechatpy", "wechat", "jsapi", "json-string", "{appid}_jsapi_ticket", "wechatpy:"},
    {"wechatpy", "wechat", "jsapi", "expires-at", "{appid}_jsapi_ticket_expires_at", "wechatpy:"},
    {"wechatpy", "wechat", "wx_card", "json-string", "{appid}_jsapi_card_ticket", "wechatpy:"},
    {"wechatpy", "wechat", "wx_card", "expires-at", "{appid}_jsapi_card_ticket_expires_at", "wechatpy:"},
    {"wechatpy", "wechat-platform", "", "json-string", "{appid}_component_access_token", "wechatpy:"},
    // Version 1.8 leaves the appid out.
    {"wechatpy", "wechat-platform", "", "json-string", "component_access_token", "wechatpy:"},
    {"wechatpy", "wechat-platform", "", "json-string", "{merchant}_access_token", "wechatpy:"},
    {"wechatpy", "wechat-platform", "", "expires-at", "{merchant}_access_token_expires_at", "wechatpy:"},
    {"wechatpy", "wechat-platform", "jsapi", "json-string", "{merchant}_jsapi_ticket", "wechatpy:"},
    {"wechatpy", "wechat-platform", "jsapi", "expires-at", "{merchant}_jsapi_ticket_expires_at", "wechatpy:"},
    {"wechatpy", "wechat-platform", "wx_card", "json-string", "{merchant}_jsapi_card_ticket", "wechatpy:"},
    {"wechatpy", "wechat-platform", "wx_card", "expires-at", "{merchant}_jsapi_card_ticket_expires_at", "wechatpy:"},
});

std::string prefix_for(const Preset& preset, const std::string& chosen) {
  if (chosen.empty()) return std::string(preset.own_prefix);
  return preset.own_prefix.empty() || chosen.ends_with(':') ? chosen : chosen + ":";
}

}  // namespace

std::vector<std::string> preset_names() {
  std::vector<std::string> names;
  for (const Preset& preset : presets) {
    if (names.empty() || names.back() != preset.sdk) names.emplace_back(preset.sdk);
  }
  return names;
}

std::vector<Target> apply_preset(std::string_view sdk, std::string_view provider, const Target& entry) {
  if (provider == "wechat-classic") provider = "wechat";
  std::vector<Target> targets;
  for (const Preset& preset : presets) {
    if (preset.sdk != sdk || preset.provider != provider || preset.ticket != entry.ticket) continue;
    Target& target = targets.emplace_back(entry);
    target.prefix = prefix_for(preset, entry.prefix);
    target.pattern = preset.pattern;
    target.for_merchants = contains(preset.pattern, "{merchant}");
    target.hashed = preset.hashed;
    target.format = find_format(preset.format);
  }
  return targets;
}

}  // namespace wxtoken::sink
