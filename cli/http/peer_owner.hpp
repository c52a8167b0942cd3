#pragma once

#include <sys/types.h>

#include <expected>
#include <system_error>

namespace trestle::cli {

/// The uid that owns the other end of the connected TCP `socket`, from the kernel's socket table.
/// Fails if the peer is in another network namespace or host, or has closed its socket.
[[nodiscard]] std::expected<uid_t, std::error_code> find_peer_owner(int socket);

}  // namespace trestle::cli
