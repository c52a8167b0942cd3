#include <algorithm>
#include <map>
#include <optional>
#include <ranges>
#include <string>
#include <utility>
#include <vector>

#include "protocol/batch_requests.hpp"
#include "records/admin/table_access.hpp"
#include "records/batches/record_batches.hpp"
#include "records/table_state.hpp"

namespace trestle {
namespace records {
namespace {

/// Each window is sized, from the responses to the previous one, to hold about this much.
constexpr std::size_t window_response_bytes = 8UZ << 20;

/// Buffers keys in a bounded window, reads each window in parallel, and delivers results in order.
class batch_reader {
 public:
  batch_reader(const table_state& table, consistency mode, detail::result_sink results)
      : table_{table},
        client_{make_table_client(table.backend, table.name)},
        key_names_{get_primary_key_names(table.layout)},
        scheduler_{make_batch_scheduler(*table.backend, table.name)},
        mode_{mode},
        results_{results} {}

  void add_key(const detail::target& input) {
    const entity& type = table_.entities[input.entity];
    try {
      const auto [found, is_new] =
          slot_indexes_.try_emplace(type.encode_key(type.get_values(input)), entries_.size());
      if (is_new) {
        entries_.push_back(
            {json::encode([&](json::writer& out) { table_.layout.write_key(out, found->first); })});
      }
      inputs_.push_back({input.entity, found->second});
    } catch (const error& cause) {
      read_window();
      throw_batch_error(cause);
    }
    if (inputs_.size() >= window_size_) read_window();
  }

  void read_window() {
    const auto groups = std::views::chunk(entries_, protocol::max_batch_get_size);
    std::vector<protocol::batch_get_responses> responses(groups.size());
    std::vector<std::optional<json::value>> items(entries_.size());
    const auto errors =
        scheduler_.try_run(groups.size(), [&](const call_context& context, std::size_t index) {
          return protocol::attempt_batch_get(
              context, client_, key_names_, groups[static_cast<std::ptrdiff_t>(index)],
              mode_ == consistency::strong, responses[index], [&](json::value item) {
                items[slot_indexes_.at(table_.layout.read_key(item))] = item;
              });
        });
    for (const auto [entity_index, slot_index] : inputs_) {
      if (!entries_[slot_index].is_processed) {
        throw_batch_error(errors.at(slot_index / protocol::max_batch_get_size));
      }
      deliver_result(entity_index, items[slot_index]);
    }

    std::size_t total_size = 1;
    for (const auto& group : responses) total_size += group.total_size;
    window_size_ =
        std::clamp(inputs_.size() * window_response_bytes / total_size, 1UZ,
                   protocol::max_batch_get_size * table_.backend->items->get_concurrency());
    inputs_.clear();
    entries_.clear();
    slot_indexes_.clear();
  }

 private:
  struct buffered_input {
    std::size_t entity_index;
    /// An index into `entries_`, which has each distinct key once.
    std::size_t slot_index;
  };

  void deliver_result(std::size_t entity_index, std::optional<json::value> item) {
    const entity& type = table_.entities[entity_index];
    try {
      if (item && !table_.has_expired(type, *item)) {
        type.decode_into(*item, results_.found(entity_index));
      }
    } catch (const error& cause) {
      throw_batch_error(cause);
    }
    results_.done();
    ++delivered_count_;
  }

  /// Results have no gaps: they end before the first key that cannot be read.
  [[noreturn]] void throw_batch_error(const error& cause) const {
    throw batch_error{{{delivered_count_, cause.code(), refusal::none, std::string{cause.cause()}}},
                      delivered_count_ + 1};
  }

  const table_state& table_;
  protocol::table_client client_;
  std::vector<std::string> key_names_;
  protocol::batch_scheduler scheduler_;
  consistency mode_;
  detail::result_sink results_;
  std::map<item_key, std::size_t> slot_indexes_;
  std::vector<protocol::batch_entry> entries_;
  std::vector<buffered_input> inputs_;
  std::size_t window_size_ = protocol::max_batch_get_size;
  std::size_t delivered_count_ = 0;
};

}  // namespace
}  // namespace records

void detail::get_many(const table_ptr& table, target_source keys, consistency mode,
                      result_sink results) {
  records::batch_reader reader{*table, mode, results};
  keys([&](const target& key) { reader.add_key(key); });
  reader.read_window();
}

}  // namespace trestle
