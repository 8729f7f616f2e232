// What is new, worse, over or due again, and who may say so. No I/O.
//
// A run first notes its view in the record, which may make news. Whoever finds news claims it, posts it, and only then
// strikes it out. So a sender that dies can repeat a message, and cannot lose one.
#pragma once

#include "notify/record.hpp"

namespace wxtoken::notify {

constexpr Millis remind_every = 1h;

Record with_view(Record record, const View& view, StoreTime now);

// The entries that the next message is about.
std::vector<Entry> news_in(const Record& record);

bool is_claimed(const Record& record, StoreTime now);

// Nothing if there is no news, or another sender has it.
std::optional<Record> claimed(Record record, const std::string& sender, Millis duration, StoreTime now);

// After `sender` has posted `news`. With a `failure`, the news stays for the next run.
Record posted(Record record, const std::string& sender, const std::vector<Entry>& news,
              const std::optional<Failure>& failure, StoreTime now);

// What a host keeps of the shared record, for when that is lost or out of reach.
Record copy_of(const Record& shared, const std::string& witness);

// With what only the host's `copy` knows.
Record with_copy(Record shared, const Record& copy, StoreTime now);

// The view of a host that cannot write the shared record: it tells only what the others fail to tell.
View left_to_a_reader(View view, const Record& shared, StoreTime now);

}  // namespace wxtoken::notify
