#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "trestle/database.hpp"
#include "trestle/table.hpp"

// The types that the record tests store.
namespace trestle::testing {

inline constexpr auto by_email = gsi<1>;
inline constexpr auto by_api_key = gsi<2>;
inline constexpr auto by_city = gsi<3>;
inline constexpr auto big_open = gsi<1>;
inline constexpr auto by_price = gsi<1>;
inline constexpr auto by_change = gsi<1>;
inline constexpr auto by_state = lsi<1>;

struct address {
  std::string city = {};
  std::string postcode = {};
  bool operator==(const address&) const = default;
};
constexpr auto describe(tag<address> /*type*/) {
  return schema{field<&address::city>("city"), field<&address::postcode>("zip")};
}

struct account {
  std::string id;
  std::string email = {};
  std::optional<std::string> api_key = {};
  std::int64_t credits = 0;
  std::uint8_t strikes = 0;
  address home = {};
  std::map<std::string, std::int64_t> quotas = {};
  std::set<std::string> tags = {};
  std::map<std::string, std::set<int>> groups = {};
  std::vector<std::string> notes = {};
  bool operator==(const account&) const = default;
};
constexpr auto describe(tag<account> /*type*/) {
  return schema{field<&account::id>("accountId"),
                field<&account::email>("email"),
                field<&account::api_key>("apiKey"),
                field<&account::credits>("credits"),
                field<&account::strikes>("strikes"),
                field<&account::home>("home"),
                field<&account::quotas>("quotas"),
                field<&account::tags>("tags"),
                field<&account::groups>("groups"),
                field<&account::notes>("notes"),
                primary("account", partition<&account::id>),
                by_email("accountByEmail", partition<&account::email>),
                by_api_key("accountByApiKey", partition<&account::api_key>),
                by_city("accountByHome", partition<&account::home>, range<&account::credits>)};
}

struct order {
  std::string account_id;
  std::int64_t number = 0;
  std::string state = "open";
  timestamp placed = {};
  decimal total = {};
  std::vector<address> stops = {};
  bool operator==(const order&) const = default;
};
constexpr auto describe(tag<order> /*type*/) {
  return schema{field<&order::account_id>("accountId"),
                field<&order::number>("number"),
                field<&order::state>("state"),
                field<&order::placed>("placed"),
                field<&order::total>("total"),
                field<&order::stops>("stops"),
                primary("order", partition<&order::account_id>, range<&order::number>),
                by_state("orderByState", range<&order::state, &order::placed>),
                big_open("bigOpenOrder", partition<&order::account_id>, range<&order::number>,
                         only_if<&order::state, &order::total>(
                             [](const std::string& state, const decimal& total) {
                               return state == "open" && total >= 100;
                             }))};
}

/// Its prefix starts with another type's.
struct order_item {
  std::string account_id;
  std::int64_t number = 0;
  bool operator==(const order_item&) const = default;
};
constexpr auto describe(tag<order_item> /*type*/) {
  return schema{
      field<&order_item::account_id>("accountId"), field<&order_item::number>("number"),
      primary("orderItem", partition<&order_item::account_id>, range<&order_item::number>)};
}

struct product {
  std::string sku;
  double price = 0;
  std::string text = {};
  bool operator==(const product&) const = default;
};
constexpr auto describe(tag<product> /*type*/) {
  return schema{field<&product::sku>("sku"), field<&product::price>("price"),
                field<&product::text>("text"),
                primary("product", shard<16, &product::sku>, range<&product::sku>),
                by_price("productByPrice", shard<5, &product::sku>, range<&product::price>)};
}

struct user {
  std::string id;
  std::optional<std::string> email = {};
  std::int64_t points = 0;
  std::int64_t revision = 0;
  timestamp created = {};
  timestamp changed = {};
  bool operator==(const user&) const = default;
};
constexpr auto describe(tag<user> /*type*/) {
  return schema{field<&user::id>("id"),
                field<&user::email>("email"),
                field<&user::points>("points"),
                field<&user::revision>("revision"),
                field<&user::created>("created"),
                field<&user::changed>("changed"),
                primary("user", partition<&user::id>),
                by_change("userByChange", shard<1, &user::id>, range<&user::changed>),
                unique<&user::email>,
                version<&user::revision>,
                created_at<&user::created>,
                updated_at<&user::changed>};
}

struct session {
  std::string owner;
  int number = 0;
  std::optional<timestamp> ends = {};
  std::optional<std::string> token = {};
  int hits = 0;
  bool operator==(const session&) const = default;
};
constexpr auto describe(tag<session> /*type*/) {
  return schema{field<&session::owner>("owner"),
                field<&session::number>("number"),
                field<&session::ends>("ends"),
                field<&session::token>("token"),
                field<&session::hits>("hits"),
                primary("session", partition<&session::owner>, range<&session::number>),
                unique<&session::token>,
                expires<&session::ends>};
}

using shop_table = table<account, order, order_item, product, user, session>;

/// One member of each row of a range, in order.
template <class Range, class Row, class Value>
std::vector<Value> column(const Range& rows, Value Row::* member) {
  std::vector<Value> values;
  for (const Row& row : rows) values.insert(values.end(), row.*member);
  return values;
}

}  // namespace trestle::testing
