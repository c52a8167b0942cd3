#pragma once

#include <memory>

#include "backends/dynamodb/stores/queue_table.hpp"
#include "ports/condition_store.hpp"

namespace trestle::dynamodb {

/// Stores the waiter list of each condition in one item, which exists only while it has waiters.
[[nodiscard]] std::shared_ptr<ports::condition_store> make_condition_store(
    std::shared_ptr<queue_table> table);

}  // namespace trestle::dynamodb
