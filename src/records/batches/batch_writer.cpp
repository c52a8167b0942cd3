#include "records/batches/batch_writer.hpp"

#include <algorithm>
#include <optional>
#include <ranges>

#include "core/fail.hpp"
#include "protocol/batch_requests.hpp"
#include "records/admin/table_access.hpp"

namespace trestle {
namespace records {
namespace {

/// Half of DynamoDB's limit on a request, so that one more item always fits.
constexpr std::size_t max_window_bytes = 8UZ << 20;
constexpr std::size_t window_requests_per_thread = 4;
/// Bounds the memory of a batch whose inputs keep failing.
constexpr std::size_t max_failure_count = 10'000;

batch_failure make_batch_failure(const error& cause) {
  return {.code = cause.code(), .message = std::string{cause.cause()}};
}

/// Returns a failure that concerns only this input, and throws one that the others would share.
std::optional<batch_failure> apply_conditional_write(const batch_writer::conditional_write& write,
                                                     const ports::call_context& context) {
  try {
    const refusal reason = write(context);
    if (reason == refusal::none) return std::nullopt;
    return batch_failure{.code = errc::contention,
                         .reason = reason,
                         .message = reason == refusal::not_unique
                                        ? "another record holds one of its unique values"
                                        : "the stored record does not have its version"};
  } catch (const error& cause) {
    const errc code = cause.code();
    if (code != errc::invalid_argument && code != errc::invalid_data && code != errc::contention) {
      throw;
    }
    return make_batch_failure(cause);
  }
}

/// The first failure's code, unless that would hide an unknown outcome.
errc get_batch_error_code(const std::vector<batch_failure>& failures) {
  return std::ranges::contains(failures, errc::outcome_unknown, &batch_failure::code)
             ? errc::outcome_unknown
             : failures.front().code;
}

}  // namespace

batch_writer::batch_writer(std::shared_ptr<const ports::backend> backend,
                           const std::string& table_name, std::vector<std::string> key_names,
                           std::stop_token retry_stop)
    : backend_{std::move(backend)},
      table_{make_table_client(backend_, table_name)},
      key_names_{std::move(key_names)},
      scheduler_{make_batch_scheduler(*backend_, table_name, std::move(retry_stop))} {}

void batch_writer::add_put(item_identity identity, object_encoder write_item) {
  add_batch_element(std::move(identity),
                    json::encode(json::object("PutRequest", json::object("Item", write_item))));
}

void batch_writer::add_delete(item_identity identity, object_encoder write_key) {
  add_batch_element(std::move(identity),
                    json::encode(json::object("DeleteRequest", json::object("Key", write_key))));
}

void batch_writer::add_batch_element(item_identity identity, std::string batch_json) {
  auto entry = window_.try_emplace(std::move(identity)).first;
  if (entry->second.write) {
    item_identity pending_identity = entry->first;
    send_window();
    entry = window_.try_emplace(std::move(pending_identity)).first;
  }
  window_bytes_ += batch_json.size();
  entry->second.positions.push_back(input_count_);
  entry->second.batch_json = std::move(batch_json);
  finish_input();
}

void batch_writer::add_conditional_write(item_identity identity, conditional_write write) {
  if (window_.contains(identity)) send_window();
  window_[std::move(identity)] = {.positions = {input_count_}, .write = std::move(write)};
  finish_input();
}

void batch_writer::add_invalid_input(const error& cause) {
  failures_.emplace_back(make_batch_failure(cause)).position = input_count_;
  finish_input();
}

void batch_writer::finish_input() {
  ++input_count_;
  const std::size_t max_input_count = protocol::max_batch_write_size * window_requests_per_thread *
                                      backend_->items->get_concurrency();
  if (++window_input_count_ >= max_input_count || window_bytes_ >= max_window_bytes) send_window();
}

void batch_writer::flush() {
  send_window();
  if (!failures_.empty()) throw_failures();
}

void batch_writer::send_window() {
  auto window = std::exchange(window_, {});
  window_input_count_ = window_bytes_ = 0;
  std::vector<const window_entry*> batched;
  std::vector<protocol::batch_entry> elements;
  std::vector<const window_entry*> conditional;
  for (window_entry& entry : window | std::views::values) {
    (entry.write ? conditional : batched).push_back(&entry);
    if (!entry.write) elements.push_back({std::move(entry.batch_json)});
  }

  // The tasks are the conditional writes, followed by the groups of `elements`.
  const auto groups = std::views::chunk(elements, protocol::max_batch_write_size);
  std::vector<std::optional<batch_failure>> task_failures(conditional.size() + groups.size());
  const auto errors = scheduler_.try_run(
      task_failures.size(), [&](const ports::call_context& context, std::size_t task_index) {
        if (task_index >= conditional.size()) {
          const auto group_index = static_cast<std::ptrdiff_t>(task_index - conditional.size());
          return protocol::attempt_batch_write(context, table_, key_names_, groups[group_index]);
        }
        task_failures[task_index] =
            apply_conditional_write(conditional[task_index]->write, context);
        return protocol::attempt_result::complete;
      });
  for (const auto& [task_index, cause] : errors) {
    task_failures[task_index] = make_batch_failure(cause);
  }

  for (const auto& [entry, failure] : std::views::zip(conditional, task_failures)) {
    record_outcome(*entry, failure);
  }
  for (std::size_t index = 0; index < elements.size(); ++index) {
    const std::size_t task_index = conditional.size() + (index / protocol::max_batch_write_size);
    record_outcome(*batched[index],
                   elements[index].is_processed ? std::nullopt : task_failures[task_index]);
  }
  if (!errors.empty() || failures_.size() >= max_failure_count) throw_failures();
}

void batch_writer::record_outcome(const window_entry& entry,
                                  const std::optional<batch_failure>& failure) {
  if (!failure) {
    written_count_ += entry.positions.size();
    return;
  }
  for (const std::size_t position : entry.positions) {
    failures_.emplace_back(*failure).position = position;
  }
}

void batch_writer::throw_failures() {
  std::ranges::sort(failures_, {}, &batch_failure::position);
  throw batch_error{std::exchange(failures_, {}), input_count_};
}

}  // namespace records

batch_error::batch_error(std::vector<batch_failure> failures, std::size_t consumed)
    : error{
          records::get_batch_error_code(failures),
          fmt::format("{} of the first {} inputs of a batch failed; input {}: {}", failures.size(),
                      consumed, failures.front().position, failures.front().message)},
      failures_{std::move(failures)},
      consumed_{consumed} {}

}  // namespace trestle
