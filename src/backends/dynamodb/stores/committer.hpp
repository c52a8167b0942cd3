#pragma once

#include <memory>

#include "backends/dynamodb/stores/queue_directory.hpp"
#include "backends/dynamodb/stores/queue_table.hpp"
#include "ports/committer.hpp"
#include "ports/notifier.hpp"

namespace trestle::dynamodb {

/// Commits records and jobs with one TransactWriteItems, whose token makes it safe to resend.
[[nodiscard]] std::shared_ptr<ports::committer> make_committer(
    std::shared_ptr<queue_table> table, std::shared_ptr<queue_directory> directory,
    std::shared_ptr<ports::notifier> notifier);

}  // namespace trestle::dynamodb
