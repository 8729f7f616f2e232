#pragma once

#include <span>

#include "issuer/provider.hpp"

// One table for each issuer, because they give the same numbers different meanings.
namespace wxtoken::issuer {

std::span<const KnownError> wechat_errors();
std::span<const KnownError> wechat_platform_errors();
std::span<const KnownError> wecom_errors();
std::span<const KnownError> oauth2_errors();

}  // namespace wxtoken::issuer
