// Random writes to records and to a std::map, after which every index must agree with the map.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>
#include <trestle/trestle.hpp>

#include "scenario.hpp"

namespace trestle::torture {
namespace {

struct card {
  std::string deck;
  int id = 0;
  std::optional<std::string> owner = {};
  std::optional<std::string> serial = {};
  std::string suit = {};
  int rank = 0;
  std::set<std::string> marks = {};
  std::optional<std::int64_t> expires_at = {};
  bool operator==(const card&) const = default;
};

constexpr auto describe(tag<card> /*type*/) {
  return schema{field<&card::deck>("deck"),
                field<&card::id>("id"),
                field<&card::owner>("owner"),
                field<&card::serial>("serial"),
                field<&card::suit>("suit"),
                field<&card::rank>("rank"),
                field<&card::marks>("marks"),
                field<&card::expires_at>("expires_at"),
                primary("card", partition<&card::deck>, range<&card::id>),
                lsi<1>("inOrder", range<&card::suit, &card::rank>),
                gsi<1>("byOwner", partition<&card::owner>, range<&card::rank>),
                gsi<2>("bySuit", shard<3, &card::id>, range<&card::suit>),
                gsi<3>("starred", shard<2, &card::suit>, range<&card::rank>,
                       only_if<&card::marks>(
                           [](const std::set<std::string>& marks) { return marks.contains("*"); })),
                unique<&card::serial>,
                expires<&card::expires_at>};
}

constexpr const char* deck = "deck";
constexpr std::int64_t past_time = 5;
constexpr std::int64_t future_time = 9'000'000'000;

class record_model {
 public:
  explicit record_model(scenario_context& context)
      : random_{context.random}, db_{open(context.url)}, cards_{db_.table<card>(context.name)} {
    cards_.create_if_missing();
  }

  void drop() const { cards_.drop(); }

  /// One write alone, or up to three in a transaction.
  void write() {
    transaction writes;
    transaction* const shared_transaction = random_.is_one_in(3) ? &writes : nullptr;
    std::map<int, card> next = model_;
    bool expected = true;
    bool applied = true;
    int id = random_.generate_int(12) - 6;
    for (int remaining_count = shared_transaction != nullptr ? random_.generate_int(3) : 0;
         remaining_count >= 0; --remaining_count, ++id) {
      const auto [allowed, accepted] = write_one(generate_card(id), next, shared_transaction);
      expected = expected && allowed;
      applied = accepted;
    }
    if (shared_transaction != nullptr) applied = static_cast<bool>(db_.commit(writes));
    std::set<std::string> serials;
    for (const auto& [ignored, record] : next) {
      if (record.serial && !serials.insert(*record.serial).second) expected = false;
    }
    require(applied == expected,
            expected ? "a write was wrongly refused" : "a write was wrongly accepted");
    std::erase_if(next, [](const auto& entry) { return entry.second.expires_at == past_time; });
    if (applied) model_ = std::move(next);
    const auto found = cards_.get(key<card>{deck, id - 1}, consistent);
    require(model_.contains(id - 1) ? found == model_.at(id - 1) : !found,
            "get differs from the model");
  }

  void run_random_query() {
    const card pivot = generate_card(random_.generate_int(12) - 6);
    const std::string suit = generate_word();
    switch (random_.generate_int(5)) {
      case 0:
        return compare_query(
            "a range of primary keys", cards_.query<card>(deck).after(pivot.id),
            [&](const card& row) { return row.id > pivot.id; },
            [](const card& a, const card& b) { return a.id < b.id; });
      case 1:
        return compare_query(
            "a range of the local index",
            cards_.query<card>(lsi<1>, deck).from(pivot.suit, pivot.rank).before(suit).descending(),
            [&](const card& row) {
              return get_local_index_key(row) >= get_local_index_key(pivot) && row.suit < suit;
            },
            [](const card& a, const card& b) {
              return get_local_index_key(a) > get_local_index_key(b);
            });
      case 2:
        return compare_query(
            "merged and filtered shards",
            cards_.query<card>(gsi<2>).in_key_order().where(field<&card::rank> != pivot.rank),
            [&](const card& row) { return row.rank != pivot.rank; },
            [](const card& a, const card& b) { return a.suit < b.suit; });
      case 3:
        return compare_query("a prefix", cards_.query<card>(gsi<2>).starts_with(suit),
                             [&](const card& row) { return row.suit.starts_with(suit); });
      default:
        return compare_query(
            "a range of the sparse index", cards_.query<card>(gsi<3>).to(pivot.rank).descending(),
            [&](const card& row) { return row.marks.contains("*") && row.rank <= pivot.rank; },
            [](const card& a, const card& b) { return a.rank > b.rank; });
    }
  }

  void compare_every_index() {
    const auto all = [](const card&) { return true; };
    compare_query("a scan", cards_.scan<card>().parallel(3), all);
    compare_query("the local index", cards_.query<card>(lsi<1>, deck), all);
    compare_query("the sharded index", cards_.query<card>(gsi<2>), all);
    compare_query("the sparse index", cards_.query<card>(gsi<3>),
                  [](const card& row) { return row.marks.contains("*"); });
    for (const std::string owner : words) {
      compare_query("the index of an optional field", cards_.query<card>(gsi<1>, owner),
                    [&](const card& row) { return row.owner == owner; });
    }
  }

 private:
  static constexpr std::array words{"", "a", "a b", "a#", "ab", "é", "$", "b"};

  static std::pair<std::string, int> get_local_index_key(const card& row) {
    return {row.suit, row.rank};
  }

  std::string generate_word() { return random_.pick_element(words); }
  std::optional<std::string> generate_optional_word() {
    return random_.is_one_in(2) ? std::optional{generate_word()} : std::nullopt;
  }

  card generate_card(int id) {
    card record{deck,
                id,
                generate_optional_word(),
                generate_optional_word(),
                generate_word(),
                random_.generate_int(7) - 3};
    if (random_.is_one_in(2)) record.marks = {"*"};
    if (random_.is_one_in(3)) record.expires_at = random_.is_one_in(4) ? past_time : future_time;
    return record;
  }

  /// Copies random fields from `source` to `row`, and returns the equivalent changes.
  std::vector<change<card>> generate_changes(card& row, const card& source) {
    std::vector<change<card>> changes;
    const auto maybe_set = [&]<auto Member>() {
      if (!random_.is_one_in(4)) return false;
      changes.push_back(field<Member>.set(source.*Member));
      row.*Member = source.*Member;
      return true;
    };
    maybe_set.operator()<&card::serial>();
    maybe_set.operator()<&card::suit>();
    maybe_set.operator()<&card::expires_at>();
    if (!maybe_set.operator()<&card::owner>() && random_.is_one_in(4)) {
      changes.push_back(field<&card::owner>.set_if_absent(source.suit));
      if (!row.owner) row.owner = source.suit;
    }
    if (!maybe_set.operator()<&card::rank>() && random_.is_one_in(2)) {
      changes.push_back(field<&card::rank>.increment(source.rank));
      row.rank += source.rank;
    }
    if (random_.is_one_in(3)) {
      constexpr auto marks = field<&card::marks>;
      changes.push_back(source.marks.empty() ? marks.remove("*") : marks.add("*"));
      row.marks = source.marks;
    }
    return changes;
  }

  /// Whether the model allows the write, ignoring unique values, and whether the table accepted it.
  std::pair<bool, bool> write_one(const card& candidate, std::map<int, card>& next,
                                  transaction* tx) {
    const key<card> id{deck, candidate.id};
    const auto [entry, is_new] = next.try_emplace(candidate.id, candidate);
    card& row = entry->second;
    const auto send = [&](auto call) {
      if (tx == nullptr) return static_cast<bool>(call());
      call(*tx);
      return true;
    };
    constexpr auto rank = field<&card::rank>;
    switch (random_.generate_int(tx == nullptr ? 7 : 6)) {
      case 0:
        row = candidate;
        return {true, send([&](auto&... in) { return cards_.put(in..., candidate); })};
      case 1: return {is_new, send([&](auto&... in) { return cards_.insert(in..., candidate); })};
      case 2:
        next.erase(entry);
        return {true, send([&](auto&... in) { return cards_.erase(in..., id); })};
      case 3: {
        const card old = std::exchange(row, candidate);
        row.suit = old.suit;
        row.rank = old.rank + 1;
        return {true, send([&](auto&... in) {
                  return cards_.upsert(in..., candidate, keep(field<&card::suit>),
                                       rank.increment(1));
                })};
      }
      case 4: {
        const bool condition_passes = !is_new && (row.rank >= 0 || row.marks.empty());
        const auto predicate = rank >= 0 || field<&card::marks>.size() == 0;
        const auto changes = generate_changes(row, candidate);
        return {condition_passes,
                send([&](auto&... in) { return cards_.update_if(in..., id, predicate, changes); })};
      }
      case 5: {
        const auto changes = generate_changes(row, candidate);
        return {!is_new, send([&](auto&... in) { return cards_.update(in..., id, changes); })};
      }
      default:
        generate_changes(row, candidate);
        return {!is_new, static_cast<bool>(cards_.modify(id, [&](card& old) { old = row; }))};
    }
  }

  /// Reads `rows` in small pages.
  template <class Rows>
  void compare_query(std::string_view description, const Rows& rows,
                     const std::function<bool(const card&)>& is_selected,
                     bool (*precedes)(const card&, const card&) = nullptr) {
    std::vector<card> found;
    std::optional<std::string> cursor;
    const auto size = static_cast<std::size_t>(random_.generate_int(6)) + 2;
    int page_count = 0;
    do {
      auto read = rows.page(size, cursor);
      found.insert(found.end(), read.items.begin(), read.items.end());
      cursor = std::move(read.next);
      require(++page_count < 100, fmt::format("the pages of {} never end", description));
    } while (cursor);
    require(precedes == nullptr || std::ranges::is_sorted(found, precedes),
            fmt::format("{} is out of order", description));
    std::ranges::sort(found, {}, &card::id);
    std::vector<card> expected;
    for (const auto& [id, row] : model_) {
      if (is_selected(row)) expected.push_back(row);
    }
    require(found == expected && rows.count() == expected.size(),
            fmt::format("{} differs from the model", description));
  }

  random_generator& random_;
  database db_;
  table<card> cards_;
  std::map<int, card> model_;
};

}  // namespace

void check_record_model(scenario_context& context) {
  constexpr int steps = 120;
  record_model records{context};
  for (int step = 0; step < steps; ++step) {
    records.write();
    if (step % 3 == 0) records.run_random_query();
  }
  records.compare_every_index();
  records.drop();
  context.statistics.record_check("record writes against the model", steps);
}

}  // namespace trestle::torture
