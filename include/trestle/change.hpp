#pragma once

#include <type_traits>
#include <utility>
#include <vector>

#include "trestle/detail/terms.hpp"

namespace trestle {

/// One action of an update to a `Record`, made from `field`. Wherever several are taken, a
/// `std::vector` of them may stand among them.
template <class Record>
struct [[nodiscard]] change {
  detail::action action;
};

namespace detail {

template <class Record, class Changed>
void collect_action(std::vector<action>& actions, change<Changed> one) {
  static_assert(std::is_base_of_v<Changed, Record>,
                "trestle: this change is to another record type");
  actions.push_back(std::move(one.action));
}

template <class Record, class Changed>
void collect_action(std::vector<action>& actions, const std::vector<change<Changed>>& several) {
  for (const change<Changed>& one : several) collect_action<Record>(actions, one);
}

template <class T>
inline constexpr bool is_change = false;
template <class Record>
inline constexpr bool is_change<change<Record>> = true;
template <class Record>
inline constexpr bool is_change<std::vector<change<Record>>> = true;

template <class T>
concept changes = is_change<std::remove_cvref_t<T>>;

template <class Record, class... Changes>
std::vector<action> collect_actions(Changes&&... all) {
  std::vector<action> actions;
  actions.reserve(sizeof...(all));
  (collect_action<Record>(actions, std::forward<Changes>(all)), ...);
  return actions;
}

}  // namespace detail
}  // namespace trestle
