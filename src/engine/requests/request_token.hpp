#pragma once

#include <string>
#include <string_view>

#include "engine/items/item_change.hpp"
#include "engine/requests/request_context.hpp"
#include "json/document.hpp"

namespace trestle::engine {

/// A ClientRequestToken, stored as an item that is written with its transaction.
class request_token {
 public:
  /// Refers to `token`. `items` is the request's TransactItems.
  request_token(std::string_view token, json::value items);

  /// The change, not yet locked, of the token's item.
  [[nodiscard]] item_change prepare_change(request_context& context) const;

  /// Given the locked item, returns true and records the token unless it is unexpired by the
  /// database's clock. Refuses an unexpired token that belongs to a different request.
  [[nodiscard]] bool try_claim(item_change& target, request_context& context) const;

 private:
  std::string_view token_;
  std::string digest_;
};

}  // namespace trestle::engine
