#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "trestle/detail/rows.hpp"
#include "trestle/predicate.hpp"

namespace trestle {

/// Reads a query or scan once, fetching pages as it goes. It may outlive its range and its table.
template <class Rows>
class item_iterator {
 public:
  using value_type = Rows::row;
  using difference_type = std::ptrdiff_t;

  explicit item_iterator(std::unique_ptr<detail::item_reader> reader)
      : state_{std::make_shared<state>()} {
    state_->reader = std::move(reader);
    ++*this;
  }

  /// The row may be moved from.
  value_type& operator*() const { return *state_->current; }
  value_type* operator->() const { return &**this; }

  item_iterator& operator++() {
    state_->current.reset();
    if (state_->reader->next()) Rows::read(*state_->reader, state_->current);
    return *this;
  }
  void operator++(int) { ++*this; }
  bool operator==(std::default_sentinel_t /*end*/) const { return !state_->current; }

  /// Resumes just after the current row. Nothing when it is known that no more follow.
  [[nodiscard]] std::optional<std::string> cursor() const { return state_->reader->cursor(); }

 private:
  struct state {
    std::unique_ptr<detail::item_reader> reader;
    std::optional<value_type> current;
  };
  std::shared_ptr<state> state_;
};

/// What queries and scans share. Each is an immutable description: refining one gives another, and
/// nothing is requested before it is iterated, paged or counted.
template <class Self, class Rows>
class item_range {
 public:
  using row = Rows::row;

  item_range(detail::table_ptr table, detail::selection criteria)
      : table_{std::move(table)}, criteria_{std::move(criteria)} {}

  /// Keeps the records that pass. DynamoDB still reads, and charges for, the others.
  template <class Tested>
  [[nodiscard]] Self where(const predicate<Tested>& test) const {
    static_assert(!std::is_void_v<typename Rows::record>,
                  "trestle: where needs a single record type");
    if constexpr (!std::is_void_v<typename Rows::record>) {
      const auto& term = detail::get_term_for<typename Rows::record>(test);
      return with(&detail::selection::filter,
                  detail::combine(detail::condition_op::all_of, criteria_.filter, term));
    } else {
      return {table_, criteria_};
    }
  }

  /// Yields tuples of these fields instead of records.
  template <auto... Members>
  [[nodiscard]] auto select(detail::field_path<Members>... /*fields*/) const {
    using rows = detail::projected_rows<typename Rows::record, Members...>;
    return with<typename Self::template with_rows<rows>>(&detail::selection::projection,
                                                         rows::fields());
  }

  /// Ends each reading after this many rows. A cursor does not carry the count.
  [[nodiscard]] Self limit(std::size_t rows) const { return with(&detail::selection::limit, rows); }

  /// Starts where a page's or an iterator's cursor points. A cursor that is malformed, or that
  /// came from another query, throws `error` when the range is read.
  [[nodiscard]] Self resume(std::optional<std::string> cursor) const {
    return with(&detail::selection::cursor, std::move(cursor));
  }

  [[nodiscard]] item_iterator<Rows> begin() const {
    return item_iterator<Rows>{detail::read(table_, criteria_, false)};
  }
  [[nodiscard]] std::default_sentinel_t end() const { return {}; }

  [[nodiscard]] std::vector<row> to_vector() const { return read_remaining_rows(begin()).items; }

  [[nodiscard]] std::optional<row> first() const {
    const auto iterator = limit(std::min<std::size_t>(criteria_.limit.value_or(1), 1)).begin();
    return iterator == end() ? std::nullopt : std::optional<row>{std::move(*iterator)};
  }

  /// The next `size` rows, or all that are left. With `max_requests`, a page under a selective
  /// filter may be short, or empty, and still have a cursor.
  [[nodiscard]] trestle::page<row> page(std::size_t size, std::optional<std::string> cursor = {},
                                        std::optional<std::size_t> max_requests = {}) const {
    detail::selection one_page = criteria_;
    one_page.limit = std::min(size, criteria_.limit.value_or(size));
    one_page.max_requests = max_requests;
    if (cursor) one_page.cursor = std::move(cursor);
    const item_iterator<Rows> iterator{detail::read(table_, std::move(one_page), true)};
    trestle::page<row> result = read_remaining_rows(iterator);
    result.next = iterator.cursor();
    return result;
  }

  /// How many rows there are, without decoding them.
  [[nodiscard]] std::size_t count() const { return detail::count(table_, criteria_); }

 protected:
  template <class Result = Self, class Setting, class Value>
  [[nodiscard]] Result with(Setting detail::selection::* setting, Value&& value) const {
    detail::selection refined = criteria_;
    refined.*setting = std::forward<Value>(value);
    return {table_, std::move(refined)};
  }

 private:
  static trestle::page<row> read_remaining_rows(item_iterator<Rows> iterator) {
    trestle::page<row> all;
    for (; iterator != std::default_sentinel; ++iterator) all.items.push_back(std::move(*iterator));
    return all;
  }

  detail::table_ptr table_;
  detail::selection criteria_;
};

}  // namespace trestle
