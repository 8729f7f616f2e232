#include "sim/process.hpp"

namespace wxtoken::sim {

Process::Process(World& its_world, Host& its_host)
    : world(its_world), host(its_host), name(host.name + std::to_string(++world.processes)), started_at_(world.now()) {}

// A process that ends in good order has had its chance to report, whether or not it took it.
Process::~Process() {
  for (Request* request : dealings.requests)
    request->unnoted = killed_ || paused_for_ > 0ms || host.strategy == token::Strategy::fail;
  if (dealings.to_report != nullptr && !killed_ && !dealings.redis_failed)
    dealings.to_report->reported_at = world.now();
}

void Process::sleep(Millis duration) {
  if (killed_) {
    skipped_ += duration;
  } else {
    world.scheduler.sleep(duration);
  }
}

bool Process::step(int risk) {
  if (killed_) return false;
  if (world.dice.per_mille(world.faults.pause * risk)) {
    const Millis pause = world.dice.spread(200ms, 10min);
    world.event(name, "fault: paused");
    paused_for_ += pause;
    world.scheduler.sleep(pause);
    world.note(name, "resumes");
  }
  if (world.dice.per_mille(world.faults.crash * risk)) {
    world.event(name, "fault: killed");
    killed_ = true;
    skipped_ = 24h;  // past every deadline
  }
  return !killed_;
}

Process::Delivery Process::send(const LineFaults& faults, Millis cut_off_until, Millis timeout,
                                const std::function<void()>& serve) {
  Dice& dice = world.dice;
  const Millis give_up_at = world.now() + timeout;
  const auto time_out = [&](std::string_view fault) {
    world.event(name, fault);
    sleep(give_up_at - world.now());
    return Delivery::no_reply;
  };
  const auto travel = [&] { sleep(dice.between(0ms, dice.per_mille(faults.slow) ? timeout / 2 : 2ms)); };

  if (world.now() < cut_off_until) {
    time_out("fault: a connection timed out");
    return Delivery::never_sent;
  }
  if (dice.per_mille(faults.refused)) {
    world.event(name, "fault: a connection was refused");
    return Delivery::never_sent;
  }
  if (dice.per_mille(faults.lost_request)) return time_out("fault: a request was lost");
  if (dice.per_mille(faults.late_request)) {
    world.scheduler.start(timeout + dice.spread(100ms, 1min), serve);
    return time_out("fault: a request was held up");
  }
  if (dice.per_mille(faults.slow)) sleep(dice.between(0ms, timeout / 2));
  travel();
  serve();
  if (dice.per_mille(faults.lost_reply)) return time_out("fault: a reply was lost");
  travel();
  return Delivery::answered;
}

}  // namespace wxtoken::sim
