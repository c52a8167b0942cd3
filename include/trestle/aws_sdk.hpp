#pragma once

// Opt-in: a program that includes this links the core library of the AWS SDK for C++.

#include <aws/core/auth/AWSCredentials.h>
#include <aws/core/auth/AWSCredentialsProvider.h>

#include <algorithm>
#include <chrono>
#include <functional>
#include <memory>
#include <utility>

#include "trestle/options.hpp"

namespace trestle {

/// Makes one of the SDK's providers fit `options::credentials`. The database shares the provider,
/// so destroy all its handles before `Aws::ShutdownAPI`. A null provider has no credentials.
[[nodiscard]] inline std::function<aws_credentials()> aws_sdk_credentials(
    std::shared_ptr<Aws::Auth::AWSCredentialsProvider> provider) {
  return [provider = std::move(provider)]() -> aws_credentials {
    if (!provider) return {};
    const Aws::Auth::AWSCredentials found = provider->GetAWSCredentials();
    // Some providers rotate keys that have no stated expiry, so they are asked again regardless.
    const auto latest = std::chrono::system_clock::now() + std::chrono::minutes{20};
    const auto text = [](const Aws::String& own) { return std::string{own.data(), own.size()}; };
    return {.access_key_id = text(found.GetAWSAccessKeyId()),
            .secret_access_key = text(found.GetAWSSecretKey()),
            .session_token = text(found.GetSessionToken()),
            .expires = std::min(found.GetExpiration().UnderlyingTimestamp(), latest)};
  };
}

}  // namespace trestle
