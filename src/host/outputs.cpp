#include "host/outputs.hpp"

#include "sink/redis_key.hpp"

namespace wxtoken::host {

std::vector<std::shared_ptr<const sink::Sink>> outputs_of(const config::App& app, const std::string& kind) {
  std::vector<std::shared_ptr<const sink::Sink>> outputs;
  for (const sink::Target& target : app.publish) {
    if (target.ticket == kind && app.account.secret.named())
      outputs.push_back(std::make_shared<sink::RedisKey>(target, app.account));
  }
  return outputs;
}

}  // namespace wxtoken::host
