#include "backends/dynamodb/stores/committer.hpp"

#include <utility>

#include "backends/dynamodb/stores/job_transaction.hpp"
#include "ports/after_commit.hpp"
#include "trestle/error.hpp"

namespace trestle::dynamodb {
namespace {

class transaction_committer final : public ports::committer {
 public:
  transaction_committer(std::shared_ptr<queue_table> table,
                        std::shared_ptr<queue_directory> directory,
                        std::shared_ptr<ports::notifier> notifier)
      : table_{std::move(table)},
        directory_{std::move(directory)},
        notifier_{std::move(notifier)} {}

  ports::commit_reply commit(const ports::call_context& context,
                             std::span<const std::string> item_writes,
                             ports::job_operations jobs) override {
    const table_session session = jobs.empty() ? table_->open_unchecked_session(context)
                                               : table_->open_write_session(context);
    job_transaction transaction{*directory_};
    for (const auto& job : jobs) {
      if (const auto* const ack = std::get_if<ports::lease_change>(&job->change)) {
        transaction.add_lease_change(job->queue, *ack, session.get_time());
      } else {
        transaction.add_push(job->queue, job->producer, std::get<ports::new_job>(job->change));
      }
    }
    try {
      ports::commit_reply reply = transaction.commit(session, item_writes);
      if (reply.items.failure.empty() && reply.refused_jobs.empty()) {
        ports::announce_commit(*notifier_, jobs);
      }
      return reply;
    } catch (const outcome_unknown&) {
      ports::announce_unknown_outcome(*notifier_, jobs);
      throw;
    }
  }

 private:
  std::shared_ptr<queue_table> table_;
  std::shared_ptr<queue_directory> directory_;
  std::shared_ptr<ports::notifier> notifier_;
};

}  // namespace

std::shared_ptr<ports::committer> make_committer(std::shared_ptr<queue_table> table,
                                                 std::shared_ptr<queue_directory> directory,
                                                 std::shared_ptr<ports::notifier> notifier) {
  return std::make_shared<transaction_committer>(std::move(table), std::move(directory),
                                                 std::move(notifier));
}

}  // namespace trestle::dynamodb
