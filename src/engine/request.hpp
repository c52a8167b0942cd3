#pragma once

#include <memory>
#include <string_view>

#include "engine/transaction_kind.hpp"
#include "json/document.hpp"
#include "ports/item_service.hpp"
#include "ports/row_store.hpp"

namespace trestle::engine {

class catalog;
class command;

/// A DynamoDB request, parsed and validated as far as is possible without its tables.
class request {
 public:
  request(std::string_view operation_name, std::string_view body);
  request(request&&) noexcept;
  request& operator=(request&&) noexcept;
  ~request();

  /// The error reply if the request is already known to be invalid, and otherwise null.
  [[nodiscard]] const ports::item_reply* find_error_reply() const {
    return command_ ? nullptr : &error_reply_;
  }
  [[nodiscard]] transaction_kind get_transaction_kind() const { return transaction_; }
  /// The table whose definition the request changes or deletes. Empty for other requests.
  [[nodiscard]] std::string_view get_altered_table() const;

  /// Runs in the caller's transaction, and may be called again. An error reply has written
  /// nothing. Errors of `rows` are thrown.
  [[nodiscard]] ports::item_reply execute(catalog& tables, ports::row_store& rows) const;

 private:
  json::document body_;
  std::unique_ptr<const command> command_;  // Refers to `body_`.
  transaction_kind transaction_ = transaction_kind::read_latest;
  ports::item_reply error_reply_;
};

}  // namespace trestle::engine
