// Wrong on purpose. A comment gives the start of the one error that the code below it must cause.
#include <expected>
#include <generator>
#include <map>
#include <trestle/trestle.hpp>

using namespace trestle;

enum class mood { glad };
constexpr auto describe(tag<mood>) { return enumeration<mood>({{mood::glad, "glad"}}); }

struct order {
  std::string account;
  int number;
  int total;
  mood feeling;
  std::int64_t revision;
  int cache;
};
constexpr auto describe(tag<order>) {
  return schema{field<&order::account>("account"),
                field<&order::number>("number"),
                field<&order::total>("total"),
                field<&order::feeling>("feeling"),
                field<&order::revision>("revision"),
                not_stored<&order::cache>,
                version<&order::revision>,
                primary("order", partition<&order::account>, range<&order::number>),
                gsi<1>("orderByTotal", partition<&order::total>)};
}

/// Each misdeclaration gets a type of its own.
template <int Case, class Value = int>
struct thing {
  int id;
  Value value;
};
template <class T>
constexpr auto declare(auto... more) {
  return schema{field<&T::id>("id"), more...};
}
template <class T>
constexpr auto keyed(auto... more) {
  return declare<T>(field<&T::value>("value"), primary("thing", partition<&T::id>), more...);
}

using good = thing<0>;
constexpr auto describe(tag<good>) { return keyed<good>(); }

void uses(const table<order>& shop, const key<order>& id) {
  // trestle: a key takes its partition fields, then its range fields
  shop.get(key<order>{17, "a"});
  // trestle: a key takes its partition fields, then its range fields
  shop.get(key<order>{"a"});
  // trestle: a key takes its partition fields, then its range fields
  shop.get(key<order>{"a", 1.5});
  // trestle: these values are not the key's next fields
  shop.query<order>(17);
  // trestle: these values are not the key's next fields
  shop.query<order>("a").from("b");
  // trestle: a query needs a value for every partition field
  shop.query<order>();
  // trestle: this type does not declare that index
  shop.query<order>(gsi<2>, "a");
  // trestle: a global index cannot be read consistently
  shop.query<order>(gsi<1>, 5).consistent();
  // trestle: starts_with needs the next range field to be a string
  shop.query<order>("a").starts_with("1");
  // trestle: this type is not one of the table's entities
  shop.put(good{});
  // trestle: this member is not declared as a field
  shop.update(id, field<&order::cache>.set(1));
  // trestle: a primary key field cannot be changed
  shop.update(id, field<&order::number>.set(1));
  // trestle: version, created_at and updated_at fields are set by the library
  shop.update(id, field<&order::revision>.set(1));
  // trestle: this value does not have the field's type
  shop.update(id, field<&order::total>.set("many"));
  // trestle: only an optional, a set or an element can be unset
  shop.update(id, field<&order::total>.unset());
  // trestle: only a number can be incremented
  shop.update(id, field<&order::feeling>.increment(1));
  // trestle: this change is to another record type
  shop.update(id, field<&good::value>.set(1));
  // trestle: this condition tests another record type
  shop.erase_if(id, field<&good::value> == 1);
  // trestle: only strings, numbers, times, UUIDs and bytes have an order
  shop.erase_if(id, field<&order::feeling> < mood::glad);
  // trestle: the function given to modify must return void or bool
  shop.modify(id, [](order& held) { return held.total -= 5; });
  // trestle: only a global index that no type declares can be dropped
  shop.drop_index(gsi<1>);
}

enum class grade { poor };
template <>
struct trestle::converter<grade> {
  static std::string store(grade) { return "poor"; }
  static grade load(std::string) { return grade::poor; }
};

struct reaction {
  mood feeling;
  int strength;
};
constexpr auto describe(tag<reaction>) {
  return schema{field<&reaction::feeling>("feeling"), field<&reaction::strength>("strength")};
}

template <class Value>
using ranged = thing<13, Value>;
template <class Value>
constexpr auto describe(tag<ranged<Value>>) {
  return keyed<ranged<Value>>(lsi<1>("byValue", range<&ranged<Value>::value>));
}

template <class Value>
auto query_by_value(const database& db) {
  return db.table<ranged<Value>>("name").template query<ranged<Value>>(lsi<1>, 1);
}

void use_unordered_values(const database& db) {
  // trestle: an enum cannot be a range bound
  query_by_value<mood>(db).from(mood::glad);
  // trestle: an enum cannot be a range bound
  query_by_value<std::optional<mood>>(db).to(mood::glad);
  // trestle: an enum cannot be a range bound
  query_by_value<reaction>(db).after(reaction{});
  // trestle: an enum cannot be a range bound
  query_by_value<grade>(db).before(grade::poor);
  // trestle: only strings, numbers, times, UUIDs and bytes have an order
  field<&ranged<grade>::value> >= grade::poor;
}

void use_handlers(const queue<std::string>& jobs) {
  // trestle: a handler returns void or std::expected<void, E>
  auto first = jobs.work([](const std::string&) { return false; });
  // trestle: a handler returns void or std::expected<void, E>
  auto second = jobs.work([](const std::string& text) { return std::unexpected{text}; });
  // trestle: a handler returns void or std::expected<void, E>
  auto third = jobs.work([](const std::string&) -> std::generator<int> { co_return; });
}

// trestle: two types in this table have the same prefix on one index
using twin = thing<1>;
constexpr auto describe(tag<twin>) { return keyed<twin>(); }

// trestle: a member is missing from describe()
using forgetful = thing<2>;
constexpr auto describe(tag<forgetful>) {
  return declare<forgetful>(primary("a", partition<&forgetful::id>));
}

// trestle: a key uses a member that is not declared as a field
using hidden = thing<3>;
constexpr auto describe(tag<hidden>) {
  return declare<hidden>(not_stored<&hidden::value>, primary("a", partition<&hidden::value>));
}

// trestle: a primary key cannot be optional
using vague = thing<4, std::optional<int>>;
constexpr auto describe(tag<vague>) {
  return declare<vague>(field<&vague::value>("value"), primary("a", partition<&vague::value>));
}

// trestle: a container cannot be part of a key
using listed = thing<5, std::vector<int>>;
constexpr auto describe(tag<listed>) {
  return keyed<listed>(gsi<1>("b", partition<&listed::value>));
}

// trestle: each field needs a stored name of its own
using echo = thing<6>;
constexpr auto describe(tag<echo>) {
  return declare<echo>(field<&echo::value>("id"), primary("a", partition<&echo::id>));
}

// trestle: the names pk, sk, gsipkN, gsiskN and lsiskN are reserved
using intruder = thing<7>;
constexpr auto describe(tag<intruder>) {
  return declare<intruder>(field<&intruder::value>("gsipk1"),
                           primary("a", partition<&intruder::id>));
}

// trestle: this type cannot be stored
using lossy = thing<8, std::multimap<int, int>>;
constexpr auto describe(tag<lossy>) { return keyed<lossy>(); }

// trestle: a primary key's shard fields must also be partition or range fields
using scattered = thing<9>;
constexpr auto describe(tag<scattered>) {
  return declare<scattered>(field<&scattered::value>("value"),
                            primary("a", shard<4, &scattered::value>, range<&scattered::id>));
}

// trestle: a version field must be a std::int64_t
using narrow = thing<10>;
constexpr auto describe(tag<narrow>) { return keyed<narrow>(version<&narrow::value>); }

// trestle: an expires field cannot have a default
using default_expiry = thing<12, timestamp>;
constexpr auto describe(tag<default_expiry>) {
  return declare<default_expiry>(field<&default_expiry::value>("value").or_default(),
                                 expires<&default_expiry::value>,
                                 primary("a", partition<&default_expiry::id>));
}

// trestle: each type in a table needs a describe() with a primary key
using keyless = thing<11>;
constexpr auto describe(tag<keyless>) { return declare<keyless>(field<&keyless::value>("value")); }

template <class... Entities>
void open_each(const database& db) {
  (db.table<Entities>("name"), ...);
}

void declarations(const database& db) {
  db.table<good, twin>("name");
  open_each<forgetful, hidden, vague, listed, echo, intruder, lossy, scattered, narrow,
            default_expiry, keyless>(db);
}
