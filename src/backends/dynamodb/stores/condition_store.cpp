#include "backends/dynamodb/stores/condition_store.hpp"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "core/fail.hpp"
#include "core/random_id.hpp"
#include "protocol/error_codes.hpp"
#include "runtime/keyed_mutex.hpp"
#include "runtime/retry_on_conflict.hpp"

namespace trestle::dynamodb {
namespace {

using ports::call_context;
using ports::waiter_entry;
using ports::waiter_state;

/// So many entries always fit in one item.
constexpr std::size_t max_waiter_count = 8000;

struct waiter_list {
  /// Random, and new with every write. Zero if there is no item.
  std::int64_t revision = 0;
  std::int64_t last_number = 0;
  std::vector<waiter_entry> entries = {};
};

waiter_entry parse_waiter_entry(json::value attribute) {
  std::vector<std::int64_t> fields;
  for (const json::value field : attribute["L"].elements()) fields.push_back(parse_integer(field));
  if (fields.size() != 4) {
    fail(errc::invalid_data, "a stored waiter entry has {} fields; expected 4", fields.size());
  }
  return {fields[0], fields[1], fields[2], static_cast<waiter_state>(fields[3])};
}

waiter_list read_waiter_list(const table_session& session, std::string_view name) {
  const json::document response = session.parse_reply(session.send_get(make_waiter_list_key(name)));
  const auto item = response.root().find("Item");
  if (!item) return {};
  waiter_list list{read_integer(*item, "stamp"), read_integer(*item, "issued")};
  for (const json::value attribute : (*item)["tickets"]["L"].elements()) {
    list.entries.push_back(parse_waiter_entry(attribute));
  }
  return list;
}

/// Stores `list` if the item still has the revision that was read.
item_write make_waiter_list_write(std::string_view name, const waiter_list& list) {
  item_write write{list.entries.empty() ? item_write::kind::erase : item_write::kind::put,
                   make_waiter_list_key(name)};
  if (!list.entries.empty()) {
    json::writer entries;
    entries.begin_object().begin_array("L");
    for (const waiter_entry& entry : list.entries) {
      const std::array<attribute_value, 4> fields{entry.number, entry.owner, entry.heartbeat,
                                                  std::to_underlying(entry.state)};
      entries.write_value(json::object("L", fields));
    }
    write.set_attribute("stamp", generate_random_id())
        .set_attribute("issued", list.last_number)
        .set_attribute("tickets", json::encoded{entries.end_array().end_object().get_text()});
  }
  if (list.revision == 0) return write.set_condition("attribute_not_exists(pk)");
  return write.set_condition("stamp = :revision").bind_value(":revision", list.revision);
}

/// Changes the `max_count` oldest entries in the state `from`, and returns whether there were any.
bool change_waiter_states(waiter_list& list, waiter_state from, waiter_state to,
                          std::size_t max_count = max_waiter_count) {
  std::size_t changed_count = 0;
  for (waiter_entry& entry : list.entries) {
    if (entry.state != from || changed_count == max_count) continue;
    entry.state = to;
    ++changed_count;
  }
  return changed_count > 0;
}

class item_condition_store final : public ports::condition_store {
 public:
  explicit item_condition_store(std::shared_ptr<queue_table> table) : table_{std::move(table)} {}

  std::int64_t add_waiter(const call_context& context, std::string_view name,
                          std::int64_t owner) override {
    const table_session session = table_->open_write_session(context);
    std::int64_t number = 0;
    modify_list(context, name, [&](waiter_list& list) {
      if (list.entries.size() >= max_waiter_count) {
        fail(errc::unavailable, "condition {} has {} waiters, which is the limit on DynamoDB",
             quote_excerpt(name), max_waiter_count);
      }
      // An empty list is not stored, so the time keeps a new list from reusing numbers.
      number = list.last_number = list.revision == 0 ? session.get_time() : list.last_number + 1;
      list.entries.push_back({.number = number, .owner = owner});
      return true;
    });
    return number;
  }

  std::vector<waiter_entry> list_waiters(const call_context& context,
                                         std::string_view name) override {
    const auto session = table_->open_read_session(context);
    if (!session) return {};
    return read_waiter_list(*session, name).entries;
  }

  void signal_one(const call_context& context, std::string_view name) override {
    signal_waiters(context, name, 1);
  }
  void signal_all(const call_context& context, std::string_view name) override {
    signal_waiters(context, name, max_waiter_count);
  }

  void consume_signal(const call_context& context, std::string_view name,
                      std::int64_t number) override {
    modify_list(context, name, [&](waiter_list& list) {
      return std::erase_if(list.entries,
                           [&](const waiter_entry& entry) { return entry.number == number; }) > 0;
    });
  }

  bool withdraw_waiters(const call_context& context, std::string_view name,
                        std::span<const std::int64_t> numbers) override {
    const auto is_withdrawn = [&](const waiter_entry& entry) {
      return std::ranges::contains(numbers, entry.number);
    };
    std::size_t signal_count = 0;
    modify_list(context, name, [&](waiter_list& list) {
      signal_count = static_cast<std::size_t>(
          std::ranges::count_if(list.entries, [&](const waiter_entry& entry) {
            return entry.state == waiter_state::signalled && is_withdrawn(entry);
          }));
      const bool is_changed = std::erase_if(list.entries, is_withdrawn) > 0;
      change_waiter_states(list, waiter_state::pending, waiter_state::signalled, signal_count);
      return is_changed;
    });
    return signal_count > 0;
  }

  void record_heartbeat(const call_context& context, std::string_view name,
                        std::int64_t owner) override {
    modify_list(context, name, [&](waiter_list& list) {
      for (waiter_entry& entry : list.entries) entry.heartbeat += entry.owner == owner ? 1 : 0;
      return std::ranges::contains(list.entries, owner, &waiter_entry::owner);
    });
  }

  std::string get_ddl() override { return table_->get_ddl(); }

 private:
  void signal_waiters(const call_context& context, std::string_view name, std::size_t max_count) {
    modify_list(context, name, [&](waiter_list& list) {
      change_waiter_states(list, waiter_state::waiting, waiter_state::pending);
      return change_waiter_states(list, waiter_state::pending, waiter_state::signalled, max_count);
    });
  }

  /// Reads the list and, if `modify` returns true, writes it back with optimistic locking. The
  /// write is a transaction, whose token keeps a lost response from applying the change twice.
  void modify_list(const call_context& context, std::string_view name,
                   detail::function_ref<bool(waiter_list&)> modify) {
    const table_session session = table_->open_write_session(context);
    const keyed_mutex::lock lock = write_mutex_.acquire(context, std::string{name});
    retry_on_conflict(context, "condition " + quote_excerpt(name), [&](bool /*after_backoff*/) {
      waiter_list list = read_waiter_list(session, name);
      if (!modify(list)) return true;
      const std::string item =
          make_waiter_list_write(name, list).encode_transaction_item(session.get_table_name());
      const ports::item_reply reply = session.send_transaction({&item, 1});
      if (protocol::get_error_code(reply) == protocol::error_code::transaction_canceled) {
        return false;
      }
      std::ignore = session.parse_reply(reply);
      return true;
    });
  }

  std::shared_ptr<queue_table> table_;
  /// Queues this process's writes to each condition, which would otherwise conflict.
  keyed_mutex write_mutex_;
};

}  // namespace

std::shared_ptr<ports::condition_store> make_condition_store(std::shared_ptr<queue_table> table) {
  return std::make_shared<item_condition_store>(std::move(table));
}

}  // namespace trestle::dynamodb
