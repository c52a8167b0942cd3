#include "records/customer.hpp"
#include "records/samplers.hpp"

namespace bench {
namespace {

struct node {
  std::string text;
  std::vector<node> below = {};
};
constexpr auto describe(trestle::tag<node> /*type*/) {
  return trestle::schema{field<&node::text>("text"), field<&node::below>("below")};
}

struct document {
  std::int64_t id = 0;
  node root;
};
constexpr auto describe(trestle::tag<document> /*type*/) {
  using namespace trestle;
  return schema{field<&document::id>("id"), field<&document::root>("root"),
                primary("document", partition<&document::id>)};
}

node make_repeated_node(std::string_view text, std::size_t size) {
  node record;
  while (record.text.size() < size) record.text += text;
  return record;
}

node make_nested_node() {
  node record;
  for (int level = 0; level < 14; ++level) record = {"branch", {record, {"leaf"}, {"leaf"}}};
  return record;
}

/// Adds put_NAME and get_NAME, over 50 records that `make` gives.
template <class T, class Make>
void add_shape(samplers& all, const std::string& name, const trestle::table<T>& table, Make make) {
  table.create_if_missing();
  auto records = std::make_shared<std::vector<T>>();
  for (std::int64_t id = 0; id < 50; ++id) records->push_back(make(id, 0));
  table.put_many(*records);
  all["put_" + name] = [=] {
    // Each write differs from what is stored, since SQLite skips pages that have not changed.
    return measure_rate([&](std::int64_t call) { table.put(make(call % 50, 1 + call)); });
  };
  all["get_" + name] = [=] {
    return measure_rate([&](std::int64_t call) {
      require(table.get(key{(*records)[static_cast<std::size_t>(call % 50)]}).has_value());
    });
  };
}

}  // namespace

samplers make_shape_samplers(const std::string& url) {
  const auto db = trestle::open(url);
  samplers all;
  const std::map<std::string, node> roots{{"small", make_repeated_node("x", 50)},
                                          {"large", make_repeated_node("x", 350'000)},
                                          {"escaped", make_repeated_node("\"é\"\n\\\t", 100'000)},
                                          {"nested", make_nested_node()}};
  for (const auto& [name, root] : roots) {
    add_shape(all, name, db.table<document>(name),
              [root = root](std::int64_t id, std::int64_t round) {
                document record{id, root};
                record.root.text.insert(0, std::string(static_cast<std::size_t>(round % 7), 'y'));
                return record;
              });
  }
  add_shape(all, "java", db.table<customer>("java", trestle::layout::java),
            [](std::int64_t id, std::int64_t round) {
              customer record = make_customer(id);
              record.credits = round;
              return record;
            });
  return all;
}

}  // namespace bench
