#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "trestle/schema.hpp"

// The Java classes that the vectors were recorded from. Strings have a default because Java reads
// an empty one as null, which is how the vectors then give it.
namespace trestle::testing::java {

enum class progress : std::uint8_t { fresh, paid, in_transit, cancelled };
constexpr auto describe(tag<progress> /*type*/) {
  return enumeration<progress>({{progress::fresh, "NEW"},
                                {progress::paid, "PAID"},
                                {progress::in_transit, "IN_TRANSIT"},
                                {progress::cancelled, "cancelled"}});
}

struct geo {
  double lat = {};
  double lon = {};
  bool operator==(const geo&) const = default;
};
constexpr auto describe(tag<geo> /*type*/) {
  return schema{field<&geo::lat>("lat"), field<&geo::lon>("lon")};
}

struct address {
  std::string street;
  std::optional<std::string> unit;
  std::int32_t zip = {};
  bool verified = {};
  progress status = {};
  std::optional<geo> location;
  std::vector<std::string> lines;
  bool operator==(const address&) const = default;
};
constexpr auto describe(tag<address> /*type*/) {
  return schema{field<&address::street>("street").or_default(),
                field<&address::unit>("unit"),
                field<&address::zip>("zip"),
                field<&address::verified>("verified"),
                field<&address::status>("status"),
                field<&address::location>("geo"),
                field<&address::lines>("lines")};
}

struct account {
  std::string account_id;
  std::string email;
  std::optional<std::string> api_key;
  bool operator==(const account&) const = default;
};
constexpr auto describe(tag<account> /*type*/) {
  return schema{field<&account::account_id>("accountId").or_default(),
                field<&account::email>("email").or_default(),
                field<&account::api_key>("apiKey"),
                primary("account", partition<&account::account_id>),
                gsi<1>("accountByApiKey", partition<&account::api_key>),
                gsi<2>("accountByEmail", partition<&account::email>)};
}

struct cat {
  std::string cat_id;
  bool operator==(const cat&) const = default;
};
constexpr auto describe(tag<cat> /*type*/) {
  return schema{field<&cat::cat_id>("catId").or_default(),
                primary("cat", shard<100, &cat::cat_id>("cat"), range<&cat::cat_id>)};
}

struct cat_gsi {
  std::string cat_id;
  bool operator==(const cat_gsi&) const = default;
};
constexpr auto describe(tag<cat_gsi> /*type*/) {
  return schema{field<&cat_gsi::cat_id>("catId").or_default(),
                primary("catPrimary", partition<&cat_gsi::cat_id>),
                gsi<1>("catSharded", shard<100, &cat_gsi::cat_id>("cat"), range<&cat_gsi::cat_id>)};
}

struct order {
  std::string tenant_id;
  std::int64_t customer_no = {};
  std::int64_t order_no = {};
  std::int32_t priority = {};
  double total = {};
  progress status = {};
  bool gift = {};
  uuid ref;
  std::optional<std::string> coupon;
  std::optional<std::int64_t> agent_no;
  bool operator==(const order&) const = default;
};
constexpr auto describe(tag<order> /*type*/) {
  return schema{field<&order::tenant_id>("tenantId").or_default(),
                field<&order::customer_no>("customerNo"),
                field<&order::order_no>("orderNo"),
                field<&order::priority>("priority"),
                field<&order::total>("total"),
                field<&order::status>("status"),
                field<&order::gift>("gift"),
                field<&order::ref>("ref"),
                field<&order::coupon>("coupon"),
                field<&order::agent_no>("agentNo"),
                primary("order", partition<&order::tenant_id, &order::customer_no>,
                        range<&order::order_no, &order::priority>),
                lsi<1>("orderByTotal", range<&order::total, &order::order_no>),
                lsi<2>("orderByCoupon", range<&order::coupon>),
                gsi<1>("orderByStatus", partition<&order::status, &order::gift>,
                       range<&order::priority, &order::ref>),
                gsi<2>("orderByAgent", partition<&order::tenant_id, &order::coupon>,
                       range<&order::agent_no, &order::status>)};
}

struct reading {
  uuid device_id;
  timestamp at;
  double value = {};
  std::optional<timestamp> acked_at;
  bool operator==(const reading&) const = default;
};
constexpr auto describe(tag<reading> /*type*/) {
  return schema{
      field<&reading::device_id>("deviceId"),
      field<&reading::at>("at"),
      field<&reading::value>("value"),
      field<&reading::acked_at>("ackedAt"),
      primary("reading", partition<&reading::device_id>, range<&reading::at>),
      gsi<1>("readingByTime", partition<&reading::at>, range<&reading::value, &reading::acked_at>)};
}

struct activity {
  std::string tenant_id;
  std::string user_id;
  std::int64_t seq = {};
  progress kind = {};
  uuid event_id;
  timestamp at;
  std::optional<std::string> payload;
  bool operator==(const activity&) const = default;
};
constexpr auto describe(tag<activity> /*type*/) {
  return schema{field<&activity::tenant_id>("tenantId").or_default(),
                field<&activity::user_id>("userId").or_default(),
                field<&activity::seq>("seq"),
                field<&activity::kind>("kind"),
                field<&activity::event_id>("eventId"),
                field<&activity::at>("at"),
                field<&activity::payload>("payload"),
                primary("event", partition<&activity::tenant_id>,
                        shard<16, &activity::user_id, &activity::seq>,
                        range<&activity::user_id, &activity::seq>),
                gsi<2>("eventByKind", partition<&activity::kind, &activity::tenant_id>,
                       shard<7, &activity::event_id>("ev"), range<&activity::event_id>)};
}

struct text {
  std::string a;
  std::string b;
  std::string c;
  std::string d;
  std::optional<std::string> owner;
  std::optional<std::string> body;
  bool operator==(const text&) const = default;
};
constexpr auto describe(tag<text> /*type*/) {
  return schema{
      field<&text::a>("a").or_default(),
      field<&text::b>("b").or_default(),
      field<&text::c>("c").or_default(),
      field<&text::d>("d").or_default(),
      field<&text::owner>("owner"),
      field<&text::body>("body"),
      primary("te:x\\t", partition<&text::a, &text::b>, range<&text::c, &text::d>),
      gsi<1>("textByOwner", shard<1000, &text::owner, &text::a>("s:h\\d"), range<&text::owner>)};
}

struct bag {
  std::int32_t id = {};
  std::set<std::string> tags;
  std::set<std::int64_t> nums;
  std::set<bytes> blobs;
  std::set<progress> states;
  std::set<uuid> refs;
  std::optional<std::vector<std::string>> names;
  std::optional<std::vector<double>> scores;
  std::optional<std::vector<timestamp>> times;
  std::optional<std::vector<bool>> flags;
  std::optional<std::map<std::string, std::string>> labels;
  std::optional<std::map<std::string, std::int64_t>> counters;
  std::optional<std::map<std::string, progress>> state_by_name;
  bool operator==(const bag&) const = default;
};
constexpr auto describe(tag<bag> /*type*/) {
  return schema{field<&bag::id>("id"),
                field<&bag::tags>("tags"),
                field<&bag::nums>("nums"),
                field<&bag::blobs>("blobs"),
                field<&bag::states>("states"),
                field<&bag::refs>("refs"),
                field<&bag::names>("names"),
                field<&bag::scores>("scores"),
                field<&bag::times>("times"),
                field<&bag::flags>("flags"),
                field<&bag::labels>("labels"),
                field<&bag::counters>("counters"),
                field<&bag::state_by_name>("stateByName"),
                primary("bag", partition<&bag::id>)};
}

struct scalars {
  std::int64_t id = {};
  std::int8_t b = {};
  std::int16_t s = {};
  float f = {};
  std::optional<double> d;
  std::optional<bool> flag;
  decimal amount;
  decimal big;
  std::optional<bytes> data;
  std::optional<std::chrono::sys_time<std::chrono::milliseconds>> day;
  std::optional<timestamp> at;
  std::int64_t visits = {};
  std::string nick;
  std::optional<std::int64_t> ttl_in_epoch_sec;
  bool operator==(const scalars&) const = default;
};
constexpr auto describe(tag<scalars> /*type*/) {
  return schema{field<&scalars::id>("id"),
                field<&scalars::b>("b"),
                field<&scalars::s>("s"),
                field<&scalars::f>("f"),
                field<&scalars::d>("d"),
                field<&scalars::flag>("flag"),
                field<&scalars::amount>("amount"),
                field<&scalars::big>("big"),
                field<&scalars::data>("data"),
                field<&scalars::day>("day"),
                field<&scalars::at>("at"),
                field<&scalars::visits>("visits").or_default(),
                field<&scalars::nick>("nick").or_default(),
                field<&scalars::ttl_in_epoch_sec>("ttlInEpochSec"),
                primary("scalars", partition<&scalars::id>),
                gsi<1>("scalarsByAmount", partition<&scalars::amount>,
                       range<&scalars::f, &scalars::data, &scalars::big>)};
}

struct doc {
  std::string doc_id;
  geo origin;
  std::optional<address> home;
  std::optional<std::vector<address>> history;
  std::optional<std::map<std::string, geo>> places;
  bool operator==(const doc&) const = default;
};
constexpr auto describe(tag<doc> /*type*/) {
  return schema{field<&doc::doc_id>("docId").or_default(),
                field<&doc::origin>("origin"),
                field<&doc::home>("home"),
                field<&doc::history>("history"),
                field<&doc::places>("places"),
                primary("doc", partition<&doc::doc_id>),
                gsi<2>("docByOrigin", partition<&doc::origin>, range<&doc::doc_id>)};
}

}  // namespace trestle::testing::java
