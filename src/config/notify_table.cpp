#include "config/notify_table.hpp"

#include <fmt/core.h>

#include "config/table.hpp"

namespace wxtoken::config {
namespace {

// A tick may wait for each in turn.
constexpr std::size_t max_receivers = 8;

Receiver read_receiver(const Table& table, std::size_t number) {
  using enum Receiver::Format;
  table.allow({"format"}, {"url"});
  const auto format = table.named<Receiver::Format>(
      "format", {{"wecom", wecom}, {"dingtalk", dingtalk}, {"feishu", feishu}, {"slack", slack}, {"json", json}});
  if (!format) table.fail("format", "is missing: [[notify]] needs one of wecom, dingtalk, feishu, slack and json");
  SecretSource url = table.secret("url");
  if (!url.named()) table.fail("url", "is missing: [[notify]] needs `url`, `url_file` or `url_env`");
  return {fmt::format("notify {} ({})", number, table.required_pasted("format")), *format, std::move(url)};
}

}  // namespace

std::vector<Receiver> read_receivers(const Table& top) {
  for (const Table& member : top.members()) {
    if (member.name() == "notify" && member.is_table()) top.fail("notify", "needs double brackets: write [[notify]]");
  }
  std::vector<Receiver> receivers;
  for (const Table& table : top.tables("notify")) receivers.push_back(read_receiver(table, receivers.size() + 1));
  if (receivers.size() > max_receivers) top.fail("notify", fmt::format("may have {} tables at most", max_receivers));
  return receivers;
}

}  // namespace wxtoken::config
