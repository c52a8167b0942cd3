#include "records/writing/transaction_items.hpp"

#include <algorithm>
#include <utility>

#include "core/fail.hpp"
#include "records/writing/marker_item.hpp"

namespace trestle::records {
namespace {

std::string_view get_element_name(write_action action) {
  switch (action) {
    case write_action::put: return "Put";
    case write_action::update: return "Update";
    case write_action::erase: return "Delete";
    case write_action::condition_check: break;
  }
  return "ConditionCheck";
}

bool have_same_table(const pending_write& left, const pending_write& right) {
  return left.request.table->name == right.request.table->name;
}

/// Returns false if the element did not fail, or if a retry may succeed.
bool is_condition_failure(json::value reason, pending_write& write) {
  using enum protocol::cancellation_code;
  const std::string_view name = reason["Code"].string();
  const protocol::cancellation_code code = protocol::parse_cancellation_code(name);
  if (code == item_collection_size_limit_exceeded ||
      (code == validation_error && !write.try_read_after_validation_error())) {
    const auto message = reason.find("Message");
    fail(code == validation_error ? errc::invalid_argument : errc::storage, "{}: {}",
         write.request.type.get_name(), message ? message->string() : name);
  }
  return code == conditional_check_failed;
}

void handle_claim_conflict(pending_write& write, json::value claim) {
  if (auto id =
          find_orphaned_claim_id(write.context, *write.request.table, write.request.type, claim)) {
    write.orphaned_claim_ids.push_back(std::move(*id));
  } else {
    write.reason = refusal::not_unique;
  }
}

}  // namespace

void set_snapshot_from_reason(pending_write& write, json::value reason) {
  write.set_snapshot(snapshot::from_reply(*write.request.table, write.request.type,
                                          json::document{reason.text()}, "Item"));
}

transaction_items::transaction_items(std::span<pending_write> writes,
                                     const idempotency_token* token)
    : writes_{writes}, token_{token} {
  for (pending_write& write : writes_) {
    add_element({purpose::record, &write},
                encode_transaction_item(get_element_name(write.plan.action), write.plan.body));
    for (const item_key& claim : write.plan.claims.acquired) acquire_claim(write, claim);
    for (const item_key& claim : write.plan.claims.released) release_claim(write, claim);
  }
  if (token != nullptr) {
    add_element({purpose::token, &writes_.front()}, token->encode_put(writes_.front().context));
  }
  required_count_ = elements_.size();
  for (pending_write& write : writes_) {
    if (write.plan.version_marker == version_marker_action::none) continue;
    add_element({purpose::version_marker, &write},
                encode_version_marker_write(*write.request.table, write.request.key,
                                            write.plan.version_marker));
  }
}

token_state transaction_items::apply_cancellation(const ports::item_reply& reply) {
  const json::document parsed{reply.body};
  const auto reasons = parsed.root().find("CancellationReasons");
  if (!reasons || reasons->size() != sources_.size()) {
    protocol::throw_reply_error(reply, "transaction");
  }
  token_state state = token_state::unused;
  // A claim is relevant only if the condition on its record was satisfied.
  const pending_write* conflicting_write = nullptr;
  auto source = sources_.begin();
  for (const json::value reason : reasons->elements()) {
    const auto& [kind, write, claim] = *source++;
    if (!is_condition_failure(reason, *write)) continue;
    switch (kind) {
      case purpose::record:
        set_snapshot_from_reason(*write, reason);
        conflicting_write = write;
        break;
      case purpose::acquire_claim:
        if (write != conflicting_write) handle_claim_conflict(*write, reason["Item"]);
        break;
      case purpose::release_claim:
        if (write != conflicting_write) write->foreign_claims.push_back(*claim);
        break;
      case purpose::version_marker: write->skips_version_marker = true; break;
      case purpose::token: state = token_->compare_marker(reason["Item"]); break;
    }
  }
  return state;
}

void transaction_items::add_element(element_source source, std::string text) {
  sources_.push_back(source);
  elements_.push_back(std::move(text));
}

std::vector<const item_key*> transaction_items::find_releasers(const pending_write& write,
                                                               const item_key& claim) const {
  std::vector<const item_key*> releasers;
  for (const pending_write& other : writes_) {
    if (have_same_table(other, write) && std::ranges::contains(other.plan.claims.released, claim) &&
        !std::ranges::contains(other.foreign_claims, claim)) {
      releasers.push_back(&other.request.key);
    }
  }
  return releasers;
}

const pending_write* transaction_items::find_first_acquirer(const pending_write& write,
                                                            const item_key& claim) const {
  const auto found = std::ranges::find_if(writes_, [&](const pending_write& other) {
    return have_same_table(other, write) &&
           std::ranges::contains(other.plan.claims.acquired, claim);
  });
  return found == writes_.end() ? nullptr : &*found;
}

// A transaction may name an item once, so all the changes to one claim become one Put or Delete.
void transaction_items::acquire_claim(pending_write& write, const item_key& claim) {
  if (find_first_acquirer(write, claim) != &write) write.reason = refusal::not_unique;
  add_element({purpose::acquire_claim, &write},
              encode_claim_put(write.context, *write.request.table,
                               {claim, write.request.key, write.plan.claims.expiry,
                                find_releasers(write, claim), write.orphaned_claim_ids}));
}

void transaction_items::release_claim(pending_write& write, const item_key& claim) {
  const auto releasers = find_releasers(write, claim);
  if (releasers.empty() || releasers.front() != &write.request.key ||
      find_first_acquirer(write, claim) != nullptr) {
    return;
  }
  add_element({purpose::release_claim, &write, &claim},
              encode_claim_delete(*write.request.table, claim, releasers));
}

}  // namespace trestle::records
