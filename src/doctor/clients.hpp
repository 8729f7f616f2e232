#pragma once

#include "doctor/doctor.hpp"

namespace wxtoken::doctor {

// Each client's table, key and apps. The config must have all its apps.
Checks check_clients(const config::Config& config);

}  // namespace wxtoken::doctor
