#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <tuple>

#include "trestle/detail/table_core.hpp"
#include "trestle/key.hpp"

namespace trestle {

/// A key in a table, from `table::at`.
template <class T>
struct located {
  detail::table_ptr table;
  std::size_t entity;
  key<T> id;
};

/// Reads up to 100 distinct records, from tables of one database, as they were at one moment.
template <class... Records>
[[nodiscard]] std::tuple<std::optional<Records>...> read_together(
    const located<Records>&... reads) {
  const std::array targets{detail::table_target{
      reads.table.get(), {reads.entity, &reads.id, &key<Records>::get_key_fields}}...};
  std::tuple<std::optional<Records>...> found;
  detail::get_together(targets, [&](std::size_t index) {
    void* record = nullptr;
    std::size_t row_index = 0;
    std::apply(
        [&](auto&... row) { ((record = row_index++ == index ? &row.emplace() : record), ...); },
        found);
    return record;
  });
  return found;
}

}  // namespace trestle
