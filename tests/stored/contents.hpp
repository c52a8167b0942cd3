#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "trestle/database.hpp"
#include "trestle/table.hpp"

// What the stored databases hold. Old ones are never written again, so these declarations represent
// a user's program: change nothing that they store.
namespace trestle::testing::stored {

/// The expiry time of everything that must not expire.
inline constexpr timestamp far_future = std::chrono::sys_days{std::chrono::year{2100} / 1 / 1};
inline constexpr timestamp leap_day = std::chrono::sys_days{std::chrono::year{2024} / 2 / 29};

struct member {
  std::string id;
  std::optional<std::string> email = {};
  std::int64_t revision = 0;
  std::optional<timestamp> ends = {};
};
constexpr auto describe(tag<member> /*type*/) {
  return schema{field<&member::id>("id"),
                field<&member::email>("email"),
                field<&member::revision>("revision"),
                field<&member::ends>("ends"),
                primary("member", partition<&member::id>),
                unique<&member::email>,
                version<&member::revision>,
                expires<&member::ends>};
}

struct address {
  std::string city = {};
  bool operator==(const address&) const = default;
};
constexpr auto describe(tag<address> /*type*/) { return schema{field<&address::city>("city")}; }

struct sale {
  std::string buyer;
  std::int64_t number = 0;
  timestamp at = {};
  decimal total = {};
  bool paid = false;
  double weight = 0;
  bytes receipt = {};
  address to = {};
  std::set<std::string> tags = {};
  std::map<std::string, std::vector<int>> counts = {};
  bool operator==(const sale&) const = default;
};
constexpr auto describe(tag<sale> /*type*/) {
  return schema{field<&sale::buyer>("buyer"),
                field<&sale::number>("number"),
                field<&sale::at>("at"),
                field<&sale::total>("total"),
                field<&sale::paid>("paid"),
                field<&sale::weight>("weight"),
                field<&sale::receipt>("receipt"),
                field<&sale::to>("to"),
                field<&sale::tags>("tags"),
                field<&sale::counts>("counts"),
                primary("sale", partition<&sale::buyer>, range<&sale::number>),
                lsi<1>("saleByTime", range<&sale::at>),
                gsi<1>("saleByTotal", shard<3, &sale::number>, range<&sale::total>)};
}

using record_table = table<member, sale>;

inline std::vector<sale> make_sales() {
  return {{"Zoë #1:",
           -17,
           leap_day + std::chrono::nanoseconds{5},
           decimal{"-0.25"},
           true,
           0.1,
           {std::byte{0}, std::byte{0xff}},
           {"Oslo"},
           {"gift", "rush"},
           {{"tea", {1, 2}}}},
          {"Zoë #1:", 4, leap_day, decimal{"12.5"}},
          {std::string(300, 'k'), 5, leap_day, decimal{7}}};  // SQL stores a digest of this key.
}

inline std::string make_large_payload() { return std::string(20'000, 'x'); }

/// Fills the tables `prefix` + "native" and "java", and the queue "orders".
void write_contents(const database& db, const std::string& prefix);

}  // namespace trestle::testing::stored
