#pragma once

#include "doctor/doctor.hpp"
#include "host/tick_notes.hpp"

namespace wxtoken::doctor {

// Whether a timer runs `refresh` on this host, and how that ends, going by what the ticks have noted. Pure.
Checks check_timer(const config::Config& config, const std::vector<host::TickNote>& notes, StoreTime now);

}  // namespace wxtoken::doctor
