#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "records/writing/idempotency_token.hpp"
#include "records/writing/pending_write.hpp"

namespace trestle::records {

/// The elements of TransactItems for planned writes: their records, claims and version markers, and
/// the idempotency token.
class transaction_items {
 public:
  /// `token` may be null. If two writes acquire one claim, this refuses the later one.
  transaction_items(std::span<pending_write> writes, const idempotency_token* token);

  [[nodiscard]] std::span<const std::string> get_elements() const { return elements_; }
  /// The elements before those of the version markers.
  [[nodiscard]] std::span<const std::string> get_required_elements() const {
    return get_elements().first(required_count_);
  }

  /// Passes each cancellation reason in `reply` to its write, which is then refused or can be
  /// planned again. Throws `error` for a reason that no retry can resolve.
  [[nodiscard]] token_state apply_cancellation(const ports::item_reply& reply);

 private:
  enum class purpose : std::uint8_t { record, acquire_claim, release_claim, version_marker, token };

  struct element_source {
    purpose kind;
    pending_write* write;
    const item_key* claim = nullptr;
  };

  void add_element(element_source source, std::string text);
  void acquire_claim(pending_write& write, const item_key& claim);
  void release_claim(pending_write& write, const item_key& claim);
  [[nodiscard]] std::vector<const item_key*> find_releasers(const pending_write& write,
                                                            const item_key& claim) const;
  [[nodiscard]] const pending_write* find_first_acquirer(const pending_write& write,
                                                         const item_key& claim) const;

  std::span<pending_write> writes_;
  const idempotency_token* token_;
  std::vector<element_source> sources_;
  std::vector<std::string> elements_;
  std::size_t required_count_ = 0;
};

/// Sets the snapshot of `write` from one of a reply's CancellationReasons.
void set_snapshot_from_reason(pending_write& write, json::value reason);

}  // namespace trestle::records
