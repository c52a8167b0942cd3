#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "json/document.hpp"
#include "json/writer.hpp"
#include "records/keys/entity_key.hpp"
#include "records/table_layout.hpp"
#include "trestle/detail/table_core.hpp"

namespace trestle::records {

using detail::instant;

inline constexpr field_set all_fields = ~field_set{};

/// The value of the TTL attribute for `expiry`. It is rounded up to whole epoch seconds, so that
/// the database never deletes a live record.
[[nodiscard]] std::int64_t compute_ttl(instant expiry);

/// One record type in one table: converts its records to items and back. Immutable.
class entity {
 public:
  /// `layout` must outlive it.
  entity(const detail::entity_info& declared, const table_layout& layout);

  [[nodiscard]] std::string_view get_name() const { return get_primary_key().declared.prefix; }
  [[nodiscard]] const entity_key& get_primary_key() const { return keys_.front(); }
  [[nodiscard]] std::span<const entity_key> get_secondary_keys() const {
    return std::span{keys_}.subspan(1);
  }
  /// `index` must be declared.
  [[nodiscard]] const entity_key& get_key(index_id index) const;
  [[nodiscard]] const codec::field_info& get_field(std::size_t index) const {
    return type.fields[index];
  }
  [[nodiscard]] codec::typed_value get_value(field_values values, std::size_t index) const {
    return {get_field(index).type(), values[index]};
  }

  /// The fields that no update may change: the primary key's, and those that the library sets.
  [[nodiscard]] field_set get_immutable_fields() const;

  /// All the fields of a record, or those of a key.
  [[nodiscard]] std::vector<const void*> get_values(const detail::target& subject) const;
  [[nodiscard]] std::vector<const void*> get_values(const void* record) const;
  [[nodiscard]] item_key encode_key(field_values values) const;

  /// Writes the whole item: keys, fields and TTL.
  void write_item(json::writer& out, const item_key& key, field_values values) const;
  [[nodiscard]] json::document encode_item(const item_key& key, field_values values) const;

  /// Fills a record that has its initial values. Errors name the type and the item's key.
  void decode_into(json::value item, void* record, const field_set& fields = all_fields) const;
  [[nodiscard]] std::shared_ptr<void> decode_record(json::value item,
                                                    const field_set& fields = all_fields) const;

  /// Empty if the record never expires.
  [[nodiscard]] std::optional<instant> get_expiry(field_values values) const;
  [[nodiscard]] std::optional<instant> get_expiry(json::value item) const;
  /// Throws `errc::invalid_argument` if the expires field in `values`, which a caller is about to
  /// write, was left unset or is not in epoch seconds.
  void check_expiry(field_values values) const;
  /// Whether the TTL attribute is computed from the expires field, rather than being that field.
  [[nodiscard]] bool has_derived_ttl() const;

  /// Zero if the item has no version.
  [[nodiscard]] std::int64_t get_version(json::value item) const;

  /// Runs `work`, and prefixes the message of any `error` with this type's name.
  template <class Work>
  auto annotate_errors(Work&& work) const {
    try {
      return work();
    } catch (const error& failure) {
      rethrow_with_name(failure);
    }
  }

  const detail::entity_info& declared;
  const codec::type_info& type;
  const table_layout& layout;

 private:
  [[noreturn]] void rethrow_with_name(const error& failure) const;

  /// The primary key is first.
  std::vector<entity_key> keys_;
};

}  // namespace trestle::records
