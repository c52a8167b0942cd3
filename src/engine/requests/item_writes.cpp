#include <array>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "engine/items/key_checks.hpp"
#include "engine/requests/capacity_meter.hpp"
#include "engine/requests/multi_item.hpp"
#include "engine/requests/request_token.hpp"
#include "engine/requests/write_action.hpp"
#include "protocol/expressions/value_json.hpp"
#include "protocol/requests.hpp"

namespace trestle::engine {
namespace {

/// The base of the requests that write items.
class write_command : public command {
 protected:
  write_command(parameter_reader& parameters, request_scope scope)
      : meter_{parameters, scope},
        scope_{scope},
        returns_metrics_{take_collection_metrics_flag(parameters)} {}

  /// Writes the changes, and completes the reply that `out` has begun.
  ports::item_reply finish_write(std::span<const item_change> changes, json::writer& out,
                                 request_context& context) const {
    write_changes(changes, context.get_rows());
    capacity_meter meter = meter_;
    meter.add_writes(changes);
    meter.write_consumed_capacity(out);
    if (returns_metrics_) write_collection_metrics(out, changes, scope_, context.get_rows());
    return finish_reply(out);
  }

  [[nodiscard]] const capacity_meter& get_meter() const { return meter_; }

 private:
  capacity_meter meter_;
  request_scope scope_;
  bool returns_metrics_;
};

/// The ReturnValues parameter.
struct return_values {
  enum class selection : std::uint8_t { none, all, updated };

  explicit return_values(parameter_reader& parameters) {
    const std::string_view name = parameters.take_enum(
        "ReturnValues", {"ALL_NEW", "UPDATED_OLD", "ALL_OLD", "NONE", "UPDATED_NEW"});
    if (name == "ALL_OLD" || name == "ALL_NEW") attributes = selection::all;
    if (name == "UPDATED_OLD" || name == "UPDATED_NEW") attributes = selection::updated;
    is_new_version = name == "ALL_NEW" || name == "UPDATED_NEW";
  }

  selection attributes = selection::none;
  bool is_new_version = false;
};

class single_write final : public write_command {
 public:
  single_write(write_kind action, parameter_reader& parameters)
      : write_command{parameters, request_scope::single},
        return_values_{parameters},
        write_{action, parameters} {
    if (action != write_kind::update &&
        (return_values_.is_new_version ||
         return_values_.attributes == return_values::selection::updated)) {
      refuse("ReturnValues can only be ALL_OLD or NONE");
    }
  }

  ports::item_reply execute(request_context& context) const override {
    std::array changes{write_.prepare_change(context)};
    lock_items(changes, context.get_rows());
    if (!write_.evaluate(changes[0])) {
      const std::string_view item = write_.get_item_on_failure(changes[0]);
      json::writer members;
      if (!item.empty()) members.write_member("Item", json::encoded{item});
      return protocol::make_error_reply(error_code::conditional_check_failed,
                                        condition_failed_message, members.get_text());
    }
    json::writer out;
    write_attributes(out.begin_object(), changes[0]);
    return finish_write(changes, out, context);
  }

 private:
  void write_attributes(json::writer& out, const item_change& change) const {
    const auto& version = return_values_.is_new_version ? change.after : change.before;
    if (!version) return;
    if (return_values_.attributes == return_values::selection::all) {
      out.write_member("Attributes", json::encoded{version->json});
    } else if (return_values_.attributes == return_values::selection::updated &&
               write_.get_update()) {
      const value updated = project_paths(version->item, write_.get_update()->get_targets());
      if (!updated.members.empty()) write_item(out.write_name("Attributes"), updated);
    }
  }

  return_values return_values_;
  write_action write_;
};

class batch_write_item final : public write_command {
 public:
  explicit batch_write_item(parameter_reader& parameters)
      : write_command{parameters, request_scope::batch} {
    constexpr std::size_t max_write_count = 25;
    for (const table_request& request : take_request_items(parameters, "BatchWriteItem")) {
      if (request.content.elements().empty() || request.content.size() > max_write_count) {
        parameters.add_violation(
            "RequestItems",
            fmt::format("{{{}=[{}]}}", request.label, request.content.size() == 0 ? "" : "..."),
            "Map value must satisfy constraint: [Member must have length less than or "
            "equal to 25, Member must have length greater than or equal to 1]");
        parameters.finish();
      }
      std::size_t element_number = 0;
      for (const json::value element : request.content.elements()) {
        add_action(request.table,
                   parameter_reader{element, fmt::format("requestItems.{}.member.{}.member.",
                                                         request.label, ++element_number)});
      }
      if (writes_.size() > max_write_count) {
        refuse("Too many items requested for the BatchWriteItem call");
      }
    }
  }

  ports::item_reply execute(request_context& context) const override {
    std::vector<item_change> changes;
    changes.reserve(writes_.size());
    for (const write_action& write : writes_) changes.push_back(write.prepare_change(context));
    if (has_duplicate_keys(changes)) refuse_batch_duplicates();
    lock_items(changes, context.get_rows());
    for (std::size_t i = 0; i < writes_.size(); ++i) (void)writes_[i].evaluate(changes[i]);
    json::writer out;
    out.begin_object().write_member("UnprocessedItems", json::object());
    return finish_write(changes, out, context);
  }

 private:
  void add_action(std::string_view table, parameter_reader element_parameters) {
    auto put = element_parameters.take_object("PutRequest");
    auto erase = element_parameters.take_object("DeleteRequest");
    element_parameters.finish();
    if (put.has_value() == erase.has_value()) {
      expressions::refuse_multiple_types();
    }
    writes_.emplace_back(put ? write_kind::put : write_kind::erase, put ? *put : *erase, table);
  }

  std::vector<write_action> writes_;
};

class transact_write_items final : public write_command {
 public:
  explicit transact_write_items(parameter_reader& parameters)
      : write_command{parameters, request_scope::transaction} {
    constexpr std::int64_t max_token_size = 36;
    const std::string_view token = parameters.take_string("ClientRequestToken", 1, max_token_size);
    auto elements = parameters.take_objects(parameters.require_member("TransactItems"), 1,
                                            max_transaction_items);
    parameters.finish();
    writes_.reserve(elements.size());
    std::size_t size = 0;
    for (parameter_reader& element : elements)
      check_transaction_size(size += add_action(element).get_size());
    if (!token.empty()) token_.emplace(token, *parameters.take_member("TransactItems"));
  }

  ports::item_reply execute(request_context& context) const override {
    cancellation_reasons reasons{writes_.size()};
    std::vector<item_change> changes = prepare_changes(context, reasons);
    if (reasons.is_cancelled()) return reasons.make_error_reply();
    if (has_duplicate_keys(changes)) refuse_transaction_duplicates();
    if (token_) changes.push_back(token_->prepare_change(context));
    lock_items(changes, context.get_rows());
    const std::span items{changes.data(), writes_.size()};
    if (token_ && !token_->try_claim(changes.back(), context)) return make_replay_reply(items);
    evaluate_actions(items, reasons);
    if (reasons.is_cancelled()) return reasons.make_error_reply();
    if (token_) write_changes({&changes.back(), 1}, context.get_rows());
    json::writer out;
    return finish_write(items, out.begin_object(), context);
  }

 private:
  const write_action& add_action(parameter_reader& element) {
    constexpr std::array names{"Put", "Update", "Delete", "ConditionCheck"};
    std::vector<std::pair<write_kind, parameter_reader>> chosen;
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (auto parameters = element.take_object(names[i])) {
        chosen.emplace_back(static_cast<write_kind>(i), std::move(*parameters));
      }
    }
    element.finish();
    if (chosen.size() != 1) {
      refuse("TransactItems can only contain one of Check, Put, Update or Delete");
    }
    auto& [action, parameters] = chosen.front();
    if (action == write_kind::update) parameters.require_member("UpdateExpression");
    if (action == write_kind::check) parameters.require_member("ConditionExpression");
    return writes_.emplace_back(action, parameters);
  }

  std::vector<item_change> prepare_changes(request_context& context,
                                           cancellation_reasons& reasons) const {
    std::vector<item_change> changes;
    changes.reserve(writes_.size() + 1);
    for (std::size_t i = 0; i < writes_.size(); ++i) {
      try {
        changes.push_back(writes_[i].prepare_change(context));
      } catch (const schema_mismatch& mismatch) {
        reasons.set_validation_error(i, mismatch.get_message());
      }
    }
    return changes;
  }

  void evaluate_actions(std::span<item_change> changes, cancellation_reasons& reasons) const {
    std::size_t size = 0;
    for (std::size_t i = 0; i < writes_.size(); ++i) {
      try {
        if (!writes_[i].evaluate(changes[i])) {
          reasons.set_condition_failed(i, writes_[i].get_item_on_failure(changes[i]));
        }
      } catch (const empty_index_key&) {
        throw;
      } catch (const refusal& refused) {
        reasons.set_validation_error(i, refused.get_message());
      }
      check_transaction_size(size += changes[i].after ? changes[i].after->size : 0);
    }
  }

  /// DynamoDB charges a repeated request as a read.
  [[nodiscard]] ports::item_reply make_replay_reply(std::span<const item_change> changes) const {
    capacity_meter meter = get_meter();
    for (const item_change& element : changes) {
      meter.add_read(*element.table, element.before ? element.before->size : 0, true);
    }
    json::writer out;
    out.begin_object();
    meter.write_consumed_capacity(out);
    return finish_reply(out);
  }

  std::vector<write_action> writes_;
  std::optional<request_token> token_;
};

}  // namespace

command_ptr parse_put_item(parameter_reader& parameters) {
  return std::make_unique<single_write>(write_kind::put, parameters);
}

command_ptr parse_update_item(parameter_reader& parameters) {
  return std::make_unique<single_write>(write_kind::update, parameters);
}

command_ptr parse_delete_item(parameter_reader& parameters) {
  return std::make_unique<single_write>(write_kind::erase, parameters);
}

command_ptr parse_batch_write_item(parameter_reader& parameters) {
  return std::make_unique<batch_write_item>(parameters);
}

command_ptr parse_transact_write_items(parameter_reader& parameters) {
  return std::make_unique<transact_write_items>(parameters);
}

}  // namespace trestle::engine
