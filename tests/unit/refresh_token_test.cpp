// Hosts and Redis merge what they know of a refresh token in any order, any number of times.

#include "rules/refresh_token.hpp"

#include <doctest/doctest.h>

#include <random>

#include "store/fields.hpp"

namespace wxtoken::rules {
namespace {

std::string text_of(const RefreshToken& token) { return store::to_json(token).dump(); }

bool is_used(const RefreshToken& token) { return state_of(token, {}).used_at != StoreTime{}; }

// Grows the states that disks and stores could hold. Each step starts from any earlier state, as after a restored
// backup.
class History {
 public:
  explicit History(unsigned seed) : random_(seed) {
    states_.push_back(authorized({}, new_value(), "a", now_).value());
    for (int i = 0; i < 60; ++i) step();
  }

  const RefreshToken& any() { return states_[below(states_.size())]; }

 private:
  std::size_t below(std::size_t limit) { return random_() % limit; }
  Secret new_value() { return Secret{"refresh-" + std::to_string(++serial_)}; }

  void step() {
    now_ += Millis{1 + below(40'000)};
    const std::string host(1, static_cast<char>('a' + below(3)));
    const RefreshToken from = any();
    switch (below(8)) {
      case 0:
        return states_.push_back(authorized(from, new_value(), host, now_).value());
      case 1:
        return states_.push_back(merged(from, any()));
      case 2: {
        const RefreshToken stored = any();
        return states_.push_back(checked_in(merged(from, stored), stored, host, now_));
      }
      default: {
        const std::string use_id = "use-" + std::to_string(++serial_);
        states_.push_back(announced(from, use_id, reply_wait, now_));
        states_.push_back(concluded(states_.back(), use_id, outcome(), host, now_));
      }
    }
  }

  issuer::Fetched outcome() {
    const std::vector<issuer::Fetched> outcomes{
        issuer::Issued{Secret{"access"}, 1h, new_value()},
        issuer::Issued{Secret{"access"}, 1h},
        issuer::Trouble{.network = true},
        issuer::Trouble{.nothing_issued = true},
        issuer::Trouble{.cause = "refused", .nothing_issued = true, .ends_grant = true},
    };
    return outcomes[below(outcomes.size())];
  }

  std::mt19937 random_;
  StoreTime now_{1'000'000h};
  int serial_ = 0;
  std::vector<RefreshToken> states_;
};

template <class Property>
void for_many_states(const Property& property) {
  for (unsigned seed = 0; seed < 40; ++seed) {
    CAPTURE(seed);
    History history(seed);
    for (int i = 0; i < 60; ++i) {
      const RefreshToken& a = history.any();
      const RefreshToken& b = history.any();
      property(a, b, history.any());
    }
  }
}

TEST_CASE("merging refresh tokens is commutative, associative and idempotent") {
  for_many_states([](const RefreshToken& a, const RefreshToken& b, const RefreshToken& c) {
    const RefreshToken both = merged(a, b);
    REQUIRE(text_of(both) == text_of(merged(b, a)));
    REQUIRE(text_of(merged(both, c)) == text_of(merged(a, merged(b, c))));
    REQUIRE(text_of(merged(a, a)) == text_of(a));
    REQUIRE(text_of(merged(both, b)) == text_of(both));
  });
}

TEST_CASE("merging refresh tokens forgets no use and no refusal, unless it brings a newer token") {
  for_many_states([](const RefreshToken& a, const RefreshToken& b, const RefreshToken& /*c*/) {
    const RefreshToken both = merged(a, b);
    const auto age = [](const RefreshToken& token) {
      return std::tuple{token.authorized_at, token.rotations, token.asked_at};
    };
    REQUIRE((age(both) >= age(a)));
    if (age(both) > age(a)) return;
    for (const Use& use : a.uses) {
      const Use* known_to_b = find_use(b, use.id);
      if (!use.withdrawn && (known_to_b == nullptr || !known_to_b->withdrawn)) REQUIRE(is_used(both));
    }
    if (!a.refusal.empty()) REQUIRE(both.refusal == a.refusal);
  });
}

TEST_CASE("the uses of a refresh token stay few, and the first one that may have spent it is kept") {
  const StoreTime start{1'000'000h};
  RefreshToken token = authorized({}, Secret{"first"}, "a", start).value();

  for (int i = 0; i < 100; ++i) {
    const std::string use_id = std::to_string(i);
    const StoreTime now = start + std::chrono::minutes{i};
    const issuer::Trouble trouble{.network = true, .nothing_issued = i < 30 || i % 2 == 1};
    token = concluded(announced(token, use_id, reply_wait, now), use_id, trouble, "a", now);
  }

  CHECK(token.uses.size() <= 16);
  CHECK(state_of(token, {}).used_at == start + 30min);
}

TEST_CASE("a refresh token keeps the fields of a newer wxtoken through a rotation and a new grant") {
  const StoreTime now{1'000'000h};
  RefreshToken token = authorized({}, Secret{"first"}, "a", now).value();
  token.unknown = Json::object({{"later", "kept"}});

  token = concluded(token, "use", issuer::Issued{Secret{"access"}, 1h, Secret{"second"}}, "a", now);
  token = authorized(token, Secret{"third"}, "a", now).value();

  CHECK(store::to_json(token)["later"].string() == "kept");
}

}  // namespace
}  // namespace wxtoken::rules
