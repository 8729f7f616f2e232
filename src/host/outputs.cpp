#include "host/outputs.hpp"

#include "sink/redis_key.hpp"

namespace wxtoken::host {

std::vector<std::shared_ptr<const sink::Sink>> outputs_of(const config::Config& /*config*/, const config::App& app,
                                                          const std::string& kind, const std::string& merchant) {
  std::vector<std::shared_ptr<const sink::Sink>> outputs;
  for (const sink::Target& target : app.publish) {
    if (target.ticket == kind && merchant.empty() && app.account.secret.named())
      outputs.push_back(std::make_shared<sink::RedisKey>(target, app.account));
  }
  return outputs;
}

}  // namespace wxtoken::host
