#include "notify/decide.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "base/text.hpp"

namespace wxtoken::notify {
namespace {

// A host that has been silent for this long is taken to be gone, and its local problems with it.
constexpr Millis witness_lasts = 3h;
constexpr Millis renew_witness_every = 30min;
// No view is older than this, so after that nothing can bring back a problem that is over.
constexpr Millis longest_run = 10min;
// These two bound the record, when a thousand apps fail on hundreds of hosts.
constexpr std::size_t max_witnesses = 16;
constexpr std::size_t max_text_bytes = 600;

using Key = std::array<std::string, 3>;

Key key_of(const auto& problem) { return {problem.subject, problem.cause, problem.host}; }

using Entries = std::map<Key, Entry>;

Entries by_key(std::vector<Entry> list) {
  Entries entries;
  for (Entry& entry : list) {
    Key key = key_of(entry);
    entries.emplace(std::move(key), std::move(entry));
  }
  return entries;
}

std::vector<Entry> as_list(Entries entries) {
  std::vector<Entry> list;
  list.reserve(entries.size());
  for (auto& [key, entry] : entries) list.push_back(std::move(entry));
  return list;
}

bool has_witness(const Entry& entry, const std::string& id) {
  return std::ranges::count(entry.witnesses, id, &Witness::id) > 0;
}

bool is_closed(const Entry& entry) { return entry.witnesses.empty() && entry.news == News::none; }

bool is_forgotten(const Entry& entry, StoreTime now) {
  return now - std::max(entry.changed_at, entry.told_at) > (is_closed(entry) ? longest_run : Record::lasts);
}

void add_witness(Entry& entry, const std::string& id, bool local, StoreTime now) {
  std::vector<Witness>& witnesses = entry.witnesses;
  const auto known = std::ranges::find(witnesses, id, &Witness::id);
  if (known == witnesses.end()) {
    if (witnesses.size() < max_witnesses) witnesses.push_back({id, local, now});
  } else if (known->local != local || now - known->seen_at >= renew_witness_every) {
    known->local = local;
    known->seen_at = now;
  }
}

void set_news(Entry& entry, News news, const Problem& problem) {
  entry.news = news;
  entry.level = problem.level;
  entry.name = problem.name;
  entry.text = abbreviate(problem.text, max_text_bytes);
  entry.errcode = problem.errcode;
}

// The view has this problem. Returns whether that makes news.
bool note_seen(Entry& entry, const Problem& problem, const View& view, StoreTime now) {
  const bool urgent = problem.level == Level::critical && !(problem.hearsay && view.waits_for_others);
  const bool ripe = urgent || has_witness(entry, view.witness);
  if (entry.witnesses.empty()) entry.changed_at = view.at.value_or(now);
  add_witness(entry, view.witness, problem.local, now);
  if (ripe && problem.level > entry.level) {
    set_news(entry, entry.level == Level::ok ? News::fresh : News::worse, problem);
    entry.changed_at = view.at.value_or(now);
    return true;
  }
  return entry.level != Level::ok && entry.news == News::none && now - entry.told_at >= remind_every;
}

// The view lacks this problem. Returns whether that makes news.
bool note_unseen(Entry& entry, const View& view, StoreTime now) {
  const bool checked = view.checked_all || view.checked.contains(entry.subject);
  // Other hosts may still have the app, so each host speaks only for itself.
  const bool has_left = view.has_all_subjects && !view.checked.contains(entry.subject) && entry.cause != job_cause;
  const auto is_disproved = [&](const Witness& witness) {
    const bool is_us = witness.id == view.witness;
    return witness.local ? checked && is_us : view.sound.contains(entry.subject) || (has_left && is_us);
  };
  if (std::erase_if(entry.witnesses, is_disproved) == 0 || !entry.witnesses.empty()) return false;
  entry.changed_at = view.at.value_or(now);
  if (entry.level == Level::ok) return false;
  set_news(entry, News::over, {.name = entry.name, .level = Level::ok});
  return true;
}

// Nobody knows whether the problem of such a host is over, so nothing is said.
void drop_gone_witnesses(Entry& entry, const View& view, StoreTime now) {
  const auto is_gone = [&](const Witness& witness) {
    return witness.local && witness.id != view.witness && now - witness.seen_at > witness_lasts;
  };
  if (std::erase_if(entry.witnesses, is_gone) == 0 || !entry.witnesses.empty()) return;
  set_news(entry, News::none, {.name = entry.name, .level = Level::ok});
}

// Whether a host's `own` entry has what the `shared` one lacks, because of an outage or a restored backup.
bool knows_more(const Entry& own, const Entry& shared, bool own_is_ahead) {
  if (own_is_ahead) return own.level > shared.level || (own.news != News::none && is_closed(shared));
  return own.level > shared.level && shared.news == News::none &&
         own.told_at > std::max(shared.changed_at, shared.told_at);
}

}  // namespace

Record with_view(Record record, const View& view, StoreTime now) {
  std::erase_if(record.entries, [&](const Entry& entry) { return is_forgotten(entry, now); });
  Entries entries = by_key(std::move(record.entries));
  std::map<Key, const Problem*> seen;
  for (const Problem& problem : view.problems) {
    seen.emplace(key_of(problem), &problem);
    entries.try_emplace(key_of(problem),
                        Entry{.subject = problem.subject, .cause = problem.cause, .host = problem.host});
  }

  bool made_news = false;
  for (auto& [key, entry] : entries) {
    drop_gone_witnesses(entry, view, now);
    if (view.at && *view.at < entry.changed_at) {
      seen.erase(key);
    } else if (const auto problem = seen.find(key); problem != seen.end()) {
      made_news |= note_seen(entry, *problem->second, view, now);
    } else {
      made_news |= note_unseen(entry, view, now);
    }
  }
  // One message covers all, so that the hourly reminders fall together too.
  for (const auto& [key, problem] : seen) {
    Entry& entry = entries.at(key);
    if (made_news && entry.level != Level::ok && entry.news == News::none) set_news(entry, News::still, *problem);
  }
  record.entries = as_list(std::move(entries));
  if (news_in(record).empty()) record.failure = {};
  return record;
}

std::vector<Entry> news_in(const Record& record) {
  std::vector<Entry> news;
  std::ranges::copy_if(record.entries, std::back_inserter(news),
                       [](const Entry& entry) { return entry.news != News::none; });
  return news;
}

bool is_claimed(const Record& record, StoreTime now) { return now < record.sending_until; }

std::optional<Record> claimed(Record record, const std::string& sender, Millis duration, StoreTime now) {
  if (news_in(record).empty() || (is_claimed(record, now) && record.sender != sender)) return std::nullopt;
  record.sender = sender;
  record.sending_until = now + duration;
  return record;
}

Record posted(Record record, const std::string& sender, const std::vector<Entry>& news,
              const std::optional<Failure>& failure, StoreTime now) {
  if (record.sender == sender) {
    record.sender.clear();
    record.sending_until = {};
  }
  record.failure = failure.value_or(Failure{});
  if (failure) return record;

  const Entries sent = by_key(news);
  for (Entry& entry : record.entries) {
    const auto told = sent.find(key_of(entry));
    // What has changed during the post is still news.
    if (told == sent.end() || told->second.news != entry.news || told->second.level != entry.level) continue;
    set_news(entry, News::none, {.name = entry.name, .level = entry.level});
    entry.told_at = now;
  }
  return record;
}

Record copy_of(const Record& shared, const std::string& witness) {
  Record copy{.id = shared.id, .failure = shared.failure};
  for (const Entry& entry : shared.entries) {
    if (!has_witness(entry, witness)) continue;
    Entry& own = copy.entries.emplace_back(entry);
    std::erase_if(own.witnesses, [&](const Witness& other) { return other.id != witness; });
  }
  return copy;
}

Record with_copy(Record shared, const Record& copy, StoreTime now) {
  Entries entries = by_key(std::move(shared.entries));
  const bool is_same_record = !copy.ahead && copy.id == shared.id;
  for (const Entry& own : copy.entries) {
    const auto theirs = entries.find(key_of(own));
    // The same record lacks an entry that is long over, or else it has come back from a backup.
    const bool takes_ours = theirs == entries.end() ? !is_same_record || now - own.told_at < longest_run
                                                    : knows_more(own, theirs->second, copy.ahead);
    if (is_closed(own) || !takes_ours) continue;
    Entry& entry = entries[key_of(own)] = own;
    // The copy's times may be from another clock, and the view that follows must not pass for out of date.
    entry.changed_at = now - longest_run;
    entry.told_at = std::min(entry.told_at, now);
  }
  shared.entries = as_list(std::move(entries));
  return shared;
}

View left_to_a_reader(View view, const Record& shared, StoreTime now) {
  std::set<std::string> looked_after;
  for (const Entry& entry : shared.entries) {
    const bool is_recent = now - std::max(entry.changed_at, entry.told_at) < remind_every + longest_run;
    if (entry.level != Level::ok && is_recent) looked_after.insert(entry.subject);
  }
  std::erase_if(view.problems, [&](const Problem& one) { return one.hearsay && looked_after.contains(one.subject); });
  view.waits_for_others = true;
  return view;
}

}  // namespace wxtoken::notify
