#pragma once

#include "doctor/doctor.hpp"

namespace wxtoken::doctor {

// Each receiver's URL, and whether its alerts have arrived. With `send_test`, each is sent a message.
Checks check_alerts(host::Connections& connections, bool store_works, bool send_test);

}  // namespace wxtoken::doctor
