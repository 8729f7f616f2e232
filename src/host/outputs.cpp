#include "host/outputs.hpp"

#include "sink/command.hpp"
#include "sink/file.hpp"
#include "sink/redis_key.hpp"

namespace wxtoken::host {

std::vector<std::shared_ptr<const sink::Sink>> outputs_of(const config::Config& config, const config::App& app,
                                                          const std::string& kind, const std::string& merchant) {
  const auto applies = [&](const auto& entry) {
    return entry.ticket == kind && entry.for_merchants != merchant.empty();
  };
  std::vector<std::shared_ptr<const sink::Sink>> outputs;
  for (const sink::FileEntry& file : app.files) {
    if (applies(file.content)) outputs.push_back(std::make_shared<sink::File>(file, config.state_dir, merchant));
  }
  for (const sink::CommandEntry& command : app.commands) {
    if (!applies(command.content)) continue;
    outputs.push_back(std::make_shared<sink::Command>(command, config.state_dir, app.name, merchant));
  }
  for (const sink::Target& target : app.publish) {
    if (!applies(target) || !app.account.secret.named()) continue;
    outputs.push_back(std::make_shared<sink::RedisKey>(target, app.account, merchant));
  }
  std::ranges::stable_sort(outputs, {}, &sink::Sink::place);
  return outputs;
}

}  // namespace wxtoken::host
