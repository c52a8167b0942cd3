#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "engine/requests/command.hpp"

// What the batch and transaction calls have in common.
namespace trestle::engine {

inline constexpr std::int64_t max_transaction_items = 100;

/// Refuses a transaction whose items total more than 4 MB.
void check_transaction_size(std::size_t bytes);
[[noreturn]] void refuse_batch_duplicates();
[[noreturn]] void refuse_transaction_duplicates();

/// One member of RequestItems.
struct table_request {
  /// The member name: a table name or an ARN.
  std::string_view label;
  std::string_view table;
  json::value content;
};

/// Takes RequestItems, and finishes `parameters`.
[[nodiscard]] std::vector<table_request> take_request_items(parameter_reader& parameters,
                                                            std::string_view operation_name);

/// The CancellationReasons of a transaction, one for each of its items.
class cancellation_reasons {
 public:
  explicit cancellation_reasons(std::size_t item_count) : reasons_(item_count) {}

  /// `item` is JSON, or empty.
  void set_condition_failed(std::size_t index, std::string_view item);
  void set_validation_error(std::size_t index, std::string_view message);

  [[nodiscard]] bool is_cancelled() const { return is_cancelled_; }
  [[nodiscard]] ports::item_reply make_error_reply() const;

 private:
  struct reason {
    protocol::cancellation_code code = protocol::cancellation_code::none;
    std::string message = {};
    std::string item = {};
  };

  std::vector<reason> reasons_;
  bool is_cancelled_ = false;
};

inline constexpr std::string_view condition_failed_message = "The conditional request failed";

}  // namespace trestle::engine
