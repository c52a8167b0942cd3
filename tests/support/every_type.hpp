#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <stdexcept>
#include <string>
#include <unordered_map>
#include <vector>

#include "trestle/schema.hpp"

// One record with a field of every kind.
namespace trestle::testing {

enum class colour : std::int8_t { red = -1, green, blue };
constexpr auto describe(tag<colour> /*type*/) {
  return enumeration<colour>(
      {{colour::red, "red"}, {colour::green, "green"}, {colour::blue, "blue"}});
}

struct tree {
  std::string label;
  std::vector<tree> children = {};
  bool operator==(const tree&) const = default;
};
constexpr auto describe(tag<tree> /*type*/) {
  return schema{field<&tree::label>("label"), field<&tree::children>("children")};
}

/// A user's type, stored as a number.
struct percent {
  int value = 0;
  bool operator==(const percent&) const = default;
};

/// A user's container template, stored as a list.
template <class T>
struct pile {
  std::deque<T> items;
  bool operator==(const pile&) const = default;
};

struct every_type {
  std::string id;
  std::string text = {};
  bool flag = false;
  std::int8_t tiny = 0;
  std::int64_t wide = 0;
  std::uint64_t natural = 0;
  float single = 0;
  double real = 0;
  decimal exact = {};
  colour shade = colour::green;
  timestamp at = {};
  std::chrono::sys_days day = {};
  uuid reference = {};
  bytes blob = {};
  std::optional<std::string> nickname = "initial";
  std::optional<std::set<int>> maybe_set = {};
  std::set<std::string> words = {"initial"};
  std::set<colour> shades = {};
  std::set<bytes> blobs = {};
  std::set<std::vector<int>> rows = {};
  std::vector<bool> bits = {};
  std::vector<std::optional<double>> gaps = {};
  std::map<std::string, std::set<std::int64_t>> groups = {};
  std::unordered_map<int, std::vector<std::string>> by_number = {};
  tree root = {};
  percent share = {};
  pile<percent> shares = {};
  int transient = 7;
  bool operator==(const every_type&) const = default;
};

}  // namespace trestle::testing

template <>
struct trestle::converter<trestle::testing::percent> {
  static int store(testing::percent share) { return share.value; }
  static testing::percent load(int value) {
    if (value > 100) throw std::out_of_range{"more than the whole"};
    return {value};
  }
};

template <class T>
struct trestle::converter<trestle::testing::pile<T>> {
  static std::vector<T> store(const testing::pile<T>& all) {
    return {all.items.begin(), all.items.end()};
  }
  static testing::pile<T> load(std::vector<T> all) { return {{all.begin(), all.end()}}; }
};

namespace trestle::testing {

constexpr auto describe(tag<every_type> /*type*/) {
  using self = every_type;
  return schema{field<&self::id>("id"),
                field<&self::text>("text"),
                field<&self::flag>("flag"),
                field<&self::tiny>("tiny"),
                field<&self::wide>("wide"),
                field<&self::natural>("natural"),
                field<&self::single>("single"),
                field<&self::real>("real"),
                field<&self::exact>("exact"),
                field<&self::shade>("shade"),
                field<&self::at>("at"),
                field<&self::day>("day"),
                field<&self::reference>("reference"),
                field<&self::blob>("blob"),
                field<&self::nickname>("nickname"),
                field<&self::maybe_set>("maybeSet"),
                field<&self::words>("words"),
                field<&self::shades>("shades"),
                field<&self::blobs>("blobs"),
                field<&self::rows>("rows"),
                field<&self::bits>("bits"),
                field<&self::gaps>("gaps"),
                field<&self::groups>("groups"),
                field<&self::by_number>("byNumber"),
                field<&self::root>("root"),
                field<&self::share>("share"),
                field<&self::shares>("shares"),
                not_stored<&self::transient>,
                primary("every", partition<&self::id>)};
}

/// Extreme and awkward values.
inline every_type full_record() {
  using namespace std::chrono;
  return {.id = "full",
          .text = std::string{"q\"\\\n\0 é🐈", 12},
          .flag = true,
          .tiny = -128,
          .wide = INT64_MIN,
          .natural = UINT64_MAX,
          .single = 0.1F,
          .real = -1.2345678901234567e-100,
          .exact = decimal{"1234567890123456789012345678.9012345678"},
          .shade = colour::red,
          .at = timestamp{nanoseconds{-1}},
          .day = sys_days{year{9999} / 12 / 31},
          .reference = uuid::parse("123e4567-e89b-42d3-a456-426614174000"),
          .blob = {std::byte{0}, std::byte{0xff}},
          .nickname = "",
          .maybe_set = std::set<int>{},
          .words = {"", "b"},
          .shades = {colour::red, colour::blue},
          .blobs = {{std::byte{1}}},
          .rows = {{}, {1, 2}},
          .bits = {true, false},
          .gaps = {std::nullopt, 1.5},
          .groups = {{"a.b c", {-1, 2}}, {"none", {}}},
          .by_number = {{-3, {"", "x"}}},
          .root = {"trunk", {{"leaf"}}},
          .share = {40},
          .shares = {{{1}, {2}}}};
}

/// Every field empty, including those whose initial value is not.
inline every_type empty_record() { return {.id = "", .nickname = std::nullopt, .words = {}}; }

}  // namespace trestle::testing
