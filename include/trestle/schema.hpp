#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "trestle/detail/declarations.hpp"
#include "trestle/field.hpp"
#include "trestle/timestamp.hpp"

// The vocabulary of `describe` functions. docs/declaring.md shows it in use.
namespace trestle {

/// The fields that choose a partition. A query names all of them.
template <auto... Members>
inline constexpr detail::partition_part<Members...> partition{};

/// The fields that order a partition. A query may name the leading ones, and bound the next.
template <auto... Members>
inline constexpr detail::range_part<Members...> range{};

/// Spreads a partition over `Count` by a hash of these fields. The count is part of the stored
/// keys.
template <std::uint32_t Count, auto... Members>
inline constexpr detail::shard_part<Count, Members...> shard{};

/// Keeps a record in an index only while `test` accepts these fields. It must depend on them alone.
template <auto... Members, class Test>
constexpr detail::filter_part<Test, Members...> only_if(Test /*test*/) {
  static_assert(sizeof...(Members) > 0 && std::is_empty_v<Test> &&
                    std::is_invocable_r_v<bool, Test, const detail::value_of<Members>&...>,
                "trestle: only_if needs fields, and a lambda without captures that takes them");
  return {};
}

/// Declares a key when called, and names it in a query.
template <detail::index_id Index>
struct index_slot {
  static_assert(Index.kind != detail::index_kind::local || (Index.number >= 1 && Index.number <= 5),
                "trestle: local indexes are numbered from 1 to 5");
  static_assert(Index.kind != detail::index_kind::global ||
                    (Index.number >= 1 && Index.number <= 20),
                "trestle: global indexes are numbered from 1 to 20");

  /// `prefix` distinguishes this type from the others in the same index.
  template <class... Parts>
  constexpr auto operator()(std::string_view prefix, Parts... parts) const {
    return detail::key_declaration<Index, Parts...>{prefix, parts...};
  }
};

inline constexpr index_slot<detail::index_id{}> primary{};
/// A local index: the primary partition in another order. It exists only from table creation.
template <int Number>
inline constexpr index_slot<detail::index_id{detail::index_kind::local, Number}> lsi{};
/// A global index, with a partition of its own. On DynamoDB it is eventually consistent.
template <int Number>
inline constexpr index_slot<detail::index_id{detail::index_kind::global, Number}> gsi{};

/// A member that is left out on purpose. It keeps its initial value when a record is read.
template <auto Member>
inline constexpr detail::member_declaration<detail::role::not_stored, Member> not_stored{};

/// A time, or integer epoch seconds, from which the record counts as absent. May be optional.
/// A write throws `error` if a non-optional one is zero, or an integer is past the year 9999.
template <auto Member>
inline constexpr detail::member_declaration<detail::role::expires, Member> expires{};

/// A `std::int64_t` that every write increments, for optimistic locking. A new record's version
/// is its creation time in epoch microseconds, so a deleted record's versions are not reused.
template <auto Member>
inline constexpr detail::member_declaration<detail::role::version, Member> version{};

/// Times that the library sets when a record is first written, and whenever it is written.
template <auto Member>
inline constexpr detail::member_declaration<detail::role::created_at, Member> created_at{};
template <auto Member>
inline constexpr detail::member_declaration<detail::role::updated_at, Member> updated_at{};

/// No two records of this type may agree in all of these fields. Empty optionals never conflict.
template <auto... Members>
inline constexpr detail::member_declaration<detail::role::unique, Members...> unique{};

/// What `describe` returns for an enum: `enumeration<state>({{state::open, "open"}, ...})`.
template <class Enum, std::size_t Size>
constexpr auto enumeration(const detail::enumerator<Enum> (&names)[Size]) {
  return std::to_array(names);
}

}  // namespace trestle
