#pragma once

#include <memory>
#include <stop_token>
#include <string>

#include "ports/backend.hpp"
#include "protocol/batch_scheduler.hpp"
#include "protocol/table_client.hpp"

// Connects a backend to the table and batch logic of the protocol layer.
namespace trestle::records {

/// The result keeps `backend` alive, and reports each request to its observer.
[[nodiscard]] protocol::table_client make_table_client(
    std::shared_ptr<const ports::backend> backend, std::string table_name);

/// `backend` must outlive the result. See `batch_limits` for `retry_stop`.
[[nodiscard]] protocol::batch_scheduler make_batch_scheduler(const ports::backend& backend,
                                                             std::string table_name,
                                                             std::stop_token retry_stop = {});

}  // namespace trestle::records
