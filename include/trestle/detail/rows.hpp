#pragma once

#include <cstddef>
#include <optional>
#include <tuple>
#include <utility>
#include <variant>
#include <vector>

#include "trestle/detail/table_core.hpp"
#include "trestle/field.hpp"

// What a query or scan yields. Each policy names its `row`, and reads one.
namespace trestle::detail {

template <class... Records>
struct whole_rows {
  using row = std::variant<Records...>;
  using record = void;

  static void read(const item_reader& reader, std::optional<row>& out) {
    std::size_t index = 0;
    (void)((index++ == reader.alternative() &&
            (reader.decode(&std::get<Records>(out.emplace(std::in_place_type<Records>))), true)) ||
           ...);
  }
};

template <class Record>
struct whole_rows<Record> {
  using row = Record;
  using record = Record;

  static void read(const item_reader& reader, std::optional<row>& out) {
    reader.decode(&out.emplace());
  }
};

template <class Record, auto... Members>
struct projected_rows {
  static_assert(sizeof...(Members) > 0 && members_are_distinct(members<Members...>{}) &&
                    members<Members...>::template within<members_with<Record, role::field>>,
                "trestle: select takes declared fields of the record, each once");
  using row = std::tuple<value_of<Members>...>;
  using record = Record;

  static std::vector<member_id> fields() { return {&member_token<Members>...}; }
  static row take(Record& partial) { return row{std::move(partial.*Members)...}; }

  static void read(const item_reader& reader, std::optional<row>& out) {
    auto partial = Record();
    reader.decode(&partial);
    out = take(partial);
  }
};

}  // namespace trestle::detail
