#include <algorithm>
#include <array>
#include <span>
#include <vector>

#include "engine/items/key_checks.hpp"
#include "engine/items/key_encoder.hpp"
#include "engine/requests/capacity_meter.hpp"
#include "engine/requests/expression_set.hpp"
#include "engine/requests/multi_item.hpp"
#include "protocol/expressions/value_json.hpp"

namespace trestle::engine {
namespace {

using expressions::read_item;

std::string encode_request_key(const table_definition& table, const value& key) {
  check_key(table, key);
  return key_encoder{table}.encode_key(key);
}

/// A GetItem, or one Get of a transaction.
struct item_read {
  explicit item_read(parameter_reader& parameters) : table{parameters.take_table_name()} {
    const auto key_json = parameters.take_member(parameters.require_member("Key"));
    parameters.finish();
    key = read_item(*key_json);
    expressions = {parameters, {"ProjectionExpression"}};
  }

  std::string_view table;
  value key;
  expression_set expressions;
};

/// One of several items that are read together.
struct requested_item {
  table_ptr table;
  std::string key;
  const expression_set* expressions = nullptr;
  std::size_t size = 0;
  /// Projected. Empty if there is no such item.
  std::string json = {};
};

/// Reads nothing, and returns false, if a key appears twice.
bool fetch_items(std::vector<requested_item>& items, ports::row_store& rows) {
  std::vector<std::string_view> keys;
  keys.reserve(items.size());
  for (const requested_item& item : items) keys.emplace_back(item.key);
  std::ranges::sort(keys);
  if (std::ranges::adjacent_find(keys) != keys.end()) return false;
  rows.get_items(keys, [&](const ports::item_row& row) {
    requested_item& item = *std::ranges::find(items, row.key, &requested_item::key);
    item.size = row.size;
    json::writer projected;
    item.expressions->write_projected(projected, row.json);
    item.json = projected.take_text();
  });
  return true;
}

class get_item final : public command {
 public:
  explicit get_item(parameter_reader& parameters)
      : meter_{parameters, request_scope::single},
        is_consistent_{parameters.take_boolean("ConsistentRead").value_or(false)},
        read_{parameters} {}

  ports::item_reply execute(request_context& context) const override {
    const table_ptr table = context.get_table(read_.table);
    const std::string key = encode_request_key(*table, read_.key);
    json::writer out;
    out.begin_object();
    std::size_t size = 0;
    context.get_rows().get_items(
        std::array{std::string_view{key}}, [&](const ports::item_row& row) {
          context.mark_row_found();
          size = row.size;
          read_.expressions.write_projected(out.write_name("Item"), row.json);
        });
    capacity_meter meter = meter_;
    meter.add_read(*table, size, is_consistent_);
    meter.write_consumed_capacity(out);
    return finish_reply(out);
  }

 private:
  capacity_meter meter_;
  bool is_consistent_;
  item_read read_;
};

class batch_get_item final : public command {
 public:
  explicit batch_get_item(parameter_reader& parameters) : meter_{parameters, request_scope::batch} {
    constexpr std::size_t max_key_count = 100;
    std::size_t key_count = 0;
    for (const table_request& request : take_request_items(parameters, "BatchGetItem")) {
      parameter_reader options{request.content,
                               fmt::format("requestItems.{}.member.", request.label)};
      table_read& read = reads_.emplace_back(table_read{request});
      read.encoded_keys = options.take_list(options.require_member("Keys"), 1, max_key_count);
      read.is_consistent = options.take_boolean("ConsistentRead").value_or(false);
      read.expressions = {options, {"ProjectionExpression"}};
      for (const json::value key : read.encoded_keys) read.keys.push_back(read_item(key));
      key_count += read.keys.size();
      if (key_count > max_key_count) refuse("Too many items requested for the BatchGetItem call");
    }
  }

  ports::item_reply execute(request_context& context) const override {
    std::vector<requested_item> items;
    for (const table_read& read : reads_) add_requested_items(read, context, items);
    if (!fetch_items(items, context.get_rows())) refuse_batch_duplicates();
    return build_reply(items);
  }

 private:
  struct table_read {
    table_request request;
    std::vector<json::value> encoded_keys = {};
    std::vector<value> keys = {};
    bool is_consistent = false;
    expression_set expressions = {};
  };

  /// DynamoDB reports duplicate keys ahead of a missing table or a wrong key.
  static void add_requested_items(const table_read& read, request_context& context,
                                  std::vector<requested_item>& items) {
    try {
      const table_ptr table = context.get_table(read.request.table);
      for (const value& key : read.keys) {
        items.push_back({table, encode_request_key(*table, key), &read.expressions});
      }
    } catch (const refusal&) {
      for (auto key = read.keys.begin(); key != read.keys.end(); ++key) {
        const auto is_same = [&](const value& other) { return is_equal(*key, other); };
        if (std::any_of(read.keys.begin(), key, is_same)) refuse_batch_duplicates();
      }
      throw;
    }
  }

  static void write_unprocessed(json::writer& out, const table_read& read,
                                std::span<const json::value> keys) {
    out.begin_object(read.request.label).write_member("Keys", keys);
    for (const auto [name, content] : read.request.content.members()) {
      if (name != "Keys") out.write_member(name, content);
    }
    out.end_object();
  }

  [[nodiscard]] ports::item_reply build_reply(const std::vector<requested_item>& items) const {
    constexpr std::size_t max_reply_size = std::size_t{16} << 20;
    capacity_meter meter = meter_;
    json::writer out;
    out.begin_object().begin_object("Responses");
    json::writer unprocessed;
    std::size_t size = 0;
    auto next = items.begin();
    for (const table_read& read : reads_) {
      out.begin_array(read.request.label);
      std::vector<json::value> unprocessed_keys;
      for (const json::value key : read.encoded_keys) {
        const requested_item& item = *next++;
        size += item.size;
        if (size > max_reply_size) {
          unprocessed_keys.push_back(key);
          continue;
        }
        meter.add_read(*item.table, item.size, read.is_consistent);
        out.write_fragment(item.json);
      }
      out.end_array();
      if (!unprocessed_keys.empty()) write_unprocessed(unprocessed, read, unprocessed_keys);
    }
    out.end_object();
    out.begin_object("UnprocessedKeys").write_fragment(unprocessed.get_text()).end_object();
    meter.write_consumed_capacity(out);
    return finish_reply(out);
  }

  capacity_meter meter_;
  std::vector<table_read> reads_;
};

class transact_get_items final : public command {
 public:
  explicit transact_get_items(parameter_reader& parameters)
      : meter_{parameters, request_scope::transaction} {
    auto elements = parameters.take_objects(parameters.require_member("TransactItems"), 1,
                                            max_transaction_items);
    parameters.finish();
    for (parameter_reader& element : elements) {
      auto get = element.take_object(element.require_member("Get"));
      element.finish();
      reads_.emplace_back(*get);
    }
  }

  ports::item_reply execute(request_context& context) const override {
    std::vector<requested_item> items;
    cancellation_reasons reasons{reads_.size()};
    for (std::size_t i = 0; i < reads_.size(); ++i) {
      const table_ptr table = context.get_table(reads_[i].table);
      try {
        items.push_back({table, encode_request_key(*table, reads_[i].key), &reads_[i].expressions});
      } catch (const schema_mismatch& mismatch) {
        reasons.set_validation_error(i, mismatch.get_message());
      }
    }
    if (reasons.is_cancelled()) return reasons.make_error_reply();
    if (!fetch_items(items, context.get_rows())) refuse_transaction_duplicates();

    capacity_meter meter = meter_;
    json::writer out;
    out.begin_object().begin_array("Responses");
    std::size_t size = 0;
    for (const requested_item& item : items) {
      check_transaction_size(size += item.size);
      meter.add_read(*item.table, item.size, true);
      out.begin_object();
      // Unlike the other reads, this one leaves out an item of which nothing is projected.
      if (!item.json.empty() && item.json != "{}") {
        out.write_member("Item", json::encoded{item.json});
      }
      out.end_object();
    }
    out.end_array();
    meter.write_consumed_capacity(out);
    return finish_reply(out);
  }

 private:
  capacity_meter meter_;
  std::vector<item_read> reads_;
};

}  // namespace

command_ptr parse_get_item(parameter_reader& parameters) {
  return std::make_unique<get_item>(parameters);
}

command_ptr parse_batch_get_item(parameter_reader& parameters) {
  return std::make_unique<batch_get_item>(parameters);
}

command_ptr parse_transact_get_items(parameter_reader& parameters) {
  return std::make_unique<transact_get_items>(parameters);
}

}  // namespace trestle::engine
