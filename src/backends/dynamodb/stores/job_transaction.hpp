#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "backends/dynamodb/stores/job_index.hpp"
#include "backends/dynamodb/stores/queue_directory.hpp"
#include "backends/dynamodb/stores/table_session.hpp"
#include "ports/committer.hpp"

namespace trestle::dynamodb {

using index_list = std::vector<std::size_t>;

/// So many jobs of any size fit in the 4 MB of one transaction.
inline constexpr std::size_t max_changes_per_transaction = 10;

/// Job operations, and the deduplication keys that they acquire and release, as one
/// TransactWriteItems, whose token makes it safe to resend. The arguments of its functions must
/// outlive it, and together fit in a transaction.
class job_transaction {
 public:
  explicit job_transaction(queue_directory& directory) : directory_{directory} {}

  void add_push(const ports::queue_id& queue, std::string_view producer, const ports::new_job& job);
  void add_lease_change(const ports::queue_id& queue, const ports::lease_change& change,
                        service_time now);
  /// Adds `write` to the job `id`, which releases `released_key` if it holds that key.
  void add_write(const ports::queue_id& queue, job_id id, std::string_view released_key,
                 item_write write);
  /// The job acquires its key again. This operation is refused if another job holds the key.
  void add_redrive(const ports::queue_id& queue, const index_entry& job);

  /// Applies all operations and `other_items`, or nothing. The cancellation reasons in the reply
  /// are those of `other_items`. May be called again after `ports::throttled_error`.
  [[nodiscard]] ports::commit_reply commit(const table_session& session,
                                           std::span<const std::string> other_items);
  /// Returns the indexes of the refused operations, ascending. If there are any, nothing is
  /// applied.
  index_list commit(const table_session& session);

  /// After a commit: the result of the push at `index`.
  [[nodiscard]] push_result get_push_result(std::size_t index) const;

 private:
  /// All uses of one key, because a transaction may have only one write to its item.
  struct key_usage {
    /// The first operation that acquires it.
    std::optional<std::size_t> acquirer_index = {};
    std::vector<job_id> releasing_jobs = {};
    /// A job that was found to hold the key, and does not release it in this transaction.
    std::optional<job_id> holder = {};
  };

  struct job_step {
    const ports::queue_id* queue = nullptr;
    /// For a push, zero until the commit.
    job_id id = 0;
    // Set for a push.
    const ports::new_job* job = nullptr;
    std::string_view producer = {};
    key_usage* key = nullptr;
    /// Set for any other operation.
    std::optional<item_write> write = {};
  };

  /// The origin of an element of TransactItems: `key` if it is set, or else the step at `index`.
  struct item_origin {
    std::string partition;
    std::size_t index = 0;
    key_usage* key = nullptr;
  };

  /// Returns null for an empty `key`.
  key_usage* get_key_usage(const ports::queue_id& queue, std::string_view key);
  void assign_ids(const table_session& session);
  [[nodiscard]] index_list find_duplicate_writes() const;
  [[nodiscard]] item_write make_key_write(item_key key, const key_usage& usage) const;
  void append_items(const table_session& session, std::vector<std::string>& items);
  /// Returns false if the transaction must be sent again.
  bool handle_cancellation(const table_session& session, std::size_t other_item_count,
                           ports::commit_reply& reply);
  void handle_failed_condition(const item_origin& origin, json::value reason, index_list& refused);

  queue_directory& directory_;
  std::vector<job_step> steps_;
  /// By queue name and key.
  std::map<std::pair<std::string_view, std::string_view>, key_usage> keys_;
  std::vector<item_origin> origins_;
};

/// Commits what `add_operation` adds for each index in `pending`, and commits again without those
/// that are refused, which it moves to `refused`. It can be resumed after an exception.
void commit_unrefused(const table_session& session, queue_directory& directory, index_list& pending,
                      index_list& refused,
                      detail::function_ref<void(job_transaction&, std::size_t)> add_operation);

}  // namespace trestle::dynamodb
