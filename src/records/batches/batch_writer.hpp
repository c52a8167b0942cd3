#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <utility>
#include <vector>

#include "json/writer.hpp"
#include "ports/backend.hpp"
#include "protocol/batch_scheduler.hpp"
#include "protocol/table_client.hpp"
#include "trestle/detail/function_ref.hpp"
#include "trestle/results.hpp"

namespace trestle::records {

/// Buffers writes to one table in a bounded window, and sends each full window as parallel
/// requests. Writes to one item take effect in order. Each `add_` call accepts one input, and
/// throws `batch_error` if a failure ends the batch. Not thread-safe.
class batch_writer {
 public:
  /// The partition and sort key of an item, in any form that is equal exactly for equal keys.
  using item_identity = std::pair<std::string, std::string>;
  /// Writes one JSON object. If it throws, the input is not accepted.
  using object_encoder = detail::function_ref<void(json::writer&)>;
  /// Applies a write that cannot be part of BatchWriteItem. It is called again after throttling.
  using conditional_write = std::move_only_function<refusal(const ports::call_context&) const>;

  /// `key_names` are the attributes of the primary key. See `batch_limits` for `retry_stop`.
  batch_writer(std::shared_ptr<const ports::backend> backend, const std::string& table_name,
               std::vector<std::string> key_names, std::stop_token retry_stop = {});

  void add_put(item_identity identity, object_encoder write_item);
  void add_delete(item_identity identity, object_encoder write_key);
  void add_conditional_write(item_identity identity, conditional_write write);
  /// Records an input that could not be encoded. The batch continues.
  void add_invalid_input(const error& cause);

  /// Sends the window. Throws `batch_error` if any input has failed since the last such error.
  void flush();

  [[nodiscard]] std::size_t get_written_count() const noexcept { return written_count_; }

 private:
  struct window_entry {
    /// The position of its input, and those of the earlier inputs that it replaced.
    std::vector<std::size_t> positions = {};
    /// Exactly one of these is set.
    std::string batch_json = {};
    conditional_write write = {};
  };

  void add_batch_element(item_identity identity, std::string batch_json);
  void finish_input();
  void send_window();
  void record_outcome(const window_entry& entry, const std::optional<batch_failure>& failure);
  void throw_failures();

  std::shared_ptr<const ports::backend> backend_;
  protocol::table_client table_;
  std::vector<std::string> key_names_;
  protocol::batch_scheduler scheduler_;
  std::map<item_identity, window_entry> window_;
  std::size_t window_input_count_ = 0;
  std::size_t window_bytes_ = 0;
  std::size_t input_count_ = 0;
  std::size_t written_count_ = 0;
  std::vector<batch_failure> failures_;
};

}  // namespace trestle::records
