#include "protocol/expressions/path.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <utility>

namespace trestle::expressions {
namespace {

const value* find_child(const value& parent, const step& next) {
  if (!next.is_index()) return parent.find(next.name);
  const bool present = parent.type == kind::list && next.index < parent.elements.size();
  return present ? &parent.elements[next.index] : nullptr;
}

/// `item_paths` are sorted, and their first `depth` steps all lead to `source`.
std::optional<value> select_paths(const value& source, std::span<const path* const> item_paths,
                                  std::size_t depth) {
  if (item_paths.front()->size() == depth) return source;
  value result{.type = source.type};
  while (!item_paths.empty()) {
    const step& next = (*item_paths.front())[depth];
    const auto others = std::ranges::find_if(
        item_paths, [&](const path* item_path) { return (*item_path)[depth] != next; });
    const value* const found = find_child(source, next);
    if (auto part =
            found ? select_paths(*found, {item_paths.begin(), others}, depth + 1) : std::nullopt) {
      if (next.is_index()) {
        result.elements.push_back(std::move(*part));
      } else {
        result.members.push_back({std::string{next.name}, std::move(*part)});
      }
    }
    item_paths = {others, item_paths.end()};
  }
  if (result.elements.empty() && result.members.empty()) return std::nullopt;
  return result;
}

}  // namespace

const value* find_path(const value& item, std::span<const step> item_path) {
  const value* at = &item;
  for (const step& next : item_path) {
    at = find_child(*at, next);
    if (at == nullptr) break;
  }
  return at;
}

value* find_path(value& item, std::span<const step> item_path) {
  return const_cast<value*>(find_path(std::as_const(item), item_path));
}

value project_paths(const value& item, std::span<const path> item_paths) {
  if (item_paths.empty()) return {};
  std::vector<const path*> sorted;
  sorted.reserve(item_paths.size());
  for (const path& item_path : item_paths) sorted.push_back(&item_path);
  std::ranges::sort(sorted, [](const path* left, const path* right) { return *left < *right; });
  return select_paths(item, sorted, 0).value_or(value{});
}

std::string format_path(const path& item_path) {
  std::string text;
  for (const step& next : item_path) {
    text += text.empty() ? "[" : ", ";
    text += next.is_index() ? fmt::format("[{}]", next.index) : std::string{next.name};
  }
  return text + ']';
}

}  // namespace trestle::expressions
