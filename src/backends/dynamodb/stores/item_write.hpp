#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "backends/dynamodb/stores/attributes.hpp"
#include "backends/dynamodb/stores/keys.hpp"
#include "json/writer.hpp"
#include "protocol/operations.hpp"

namespace trestle::dynamodb {

/// One conditional write, which can be sent alone or in a transaction. Attribute names must not be
/// reserved words.
class item_write {
 public:
  enum class kind : std::uint8_t { put, update, erase, check };

  item_write(kind action, item_key key) : action_{action}, key_{std::move(key)} {}

  /// In an update, the condition may refer to the value as `:name`.
  item_write& set_attribute(std::string_view name, const attribute_value& value);
  item_write& increment_attribute(std::string_view name, std::int64_t amount);
  item_write& set_condition(std::string expression);
  /// Defines a placeholder of the condition, such as ":limit".
  item_write& bind_value(std::string_view placeholder, const attribute_value& value);
  /// Makes a failed condition return the stored item.
  item_write& return_item_on_failure();
  /// Makes the reply return the updated item. Not allowed in a transaction.
  item_write& return_updated_item();

  [[nodiscard]] const item_key& get_key() const { return key_; }
  /// Not for a `check`, which exists only in transactions.
  [[nodiscard]] protocol::operation get_operation() const;
  /// Adds the members of the request, other than TableName, to the object that is open in `out`.
  void write_request_members(json::writer& out) const;
  /// Returns an element of TransactItems.
  [[nodiscard]] std::string encode_transaction_item(std::string_view table_name) const;

 private:
  kind action_;
  item_key key_;
  /// Members of Item in a put, and of ExpressionAttributeValues.
  json::writer attributes_;
  json::writer placeholders_;
  std::string set_clause_;
  std::string add_clause_;
  std::string condition_;
  bool returns_item_on_failure_ = false;
  bool returns_updated_item_ = false;
};

}  // namespace trestle::dynamodb
