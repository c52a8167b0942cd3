#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "records/table_state.hpp"
#include "trestle/transaction.hpp"

namespace trestle::records {

enum class token_state : std::uint8_t {
  unused,
  /// A commit with the same operations and keys has used it.
  replayed,
  /// A commit with other operations or keys has used it.
  mismatched,
};

/// The idempotency token of one transaction, which is stored as a marker item for a day.
class idempotency_token {
 public:
  /// `table` stores the token, and must outlive this. Throws `error` for an invalid token.
  idempotency_token(const table_state& table, const transaction& steps);

  /// An element of TransactItems that fails, returning the marker, if the token has been used.
  [[nodiscard]] std::string encode_put(const call_context& context) const;

  /// Compares this transaction with the one that stored `marker`.
  [[nodiscard]] token_state compare_marker(json::value marker) const;
  [[nodiscard]] token_state read_state(const call_context& context) const;

 private:
  const table_state& table_;
  item_key key_;
  std::string fingerprint_;
};

}  // namespace trestle::records
