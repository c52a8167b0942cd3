// Calls through a fault proxy. Each has records and a queue of its own, so that its result can be
// checked against how often it was applied, as read without the proxy.
#include <fmt/format.h>

#include <array>
#include <trestle/trestle.hpp>
#include <vector>

#include "proxies.hpp"

namespace trestle::torture {
namespace {

/// Written by single requests.
struct counter {
  int id = 0;
  int count = 0;
};
constexpr auto describe(tag<counter> /*type*/) {
  return schema{field<&counter::id>("id"), field<&counter::count>("count"),
                primary("counter", partition<&counter::id>)};
}

/// Its index, unique value and version require reads and transactions.
struct ranked {
  int id = 0;
  int count = 0;
  std::string alias = {};
  std::int64_t revision = 0;
};
constexpr auto describe(tag<ranked> /*type*/) {
  return schema{field<&ranked::id>("id"),
                field<&ranked::count>("count"),
                field<&ranked::alias>("alias"),
                field<&ranked::revision>("revision"),
                primary("ranked", partition<&ranked::id>),
                gsi<1>("byCount", partition<&ranked::count>),
                unique<&ranked::alias>,
                version<&ranked::revision>};
}

/// The handles that one call uses, proxied or direct.
struct call_target {
  database db;
  table<counter, ranked> records;
  /// A call may use the ten ids from this one.
  int id;

  [[nodiscard]] queue<std::string> get_queue() const {
    return db.queue<std::string>(fmt::format("{}-{}", records.name(), id), {.lease = 1h});
  }
  template <class T>
  [[nodiscard]] T make_record(int count) const {
    if constexpr (std::is_same_v<T, ranked>) return {id, count, fmt::format("{}/{}", id, count)};
    return {id, count};
  }
  template <class T>
  [[nodiscard]] int read_count(int offset = 0) const {
    const auto found = records.get(key<T>{id + offset}, consistent);
    return found ? found->count : 0;
  }
};

struct call_case {
  std::string name;
  void (*prepare)(const call_target&);
  /// Returns false for a refusal or a wrong result, which no injected fault justifies.
  bool (*execute)(const call_target&);
  /// How often it has been applied. Null for a read.
  int (*count_effects)(const call_target&);
  /// Whether a failure may leave part of it done.
  bool is_non_atomic = false;
};

void prepare_nothing(const call_target& /*target*/) {}

template <class T>
void store_zero(const call_target& target) {
  require(target.records.insert(target.make_record<T>(0)), "a new record was refused");
}

template <class T>
void add_record_cases(std::vector<call_case>& cases, std::string_view type) {
  static constexpr auto count = field<&T::count>;
  const auto add = [&](std::string_view call, auto prepare, bool (*execute)(const call_target&)) {
    cases.push_back({fmt::format("{} of a {} record", call, type), prepare, execute,
                     [](const call_target& target) { return target.read_count<T>(); }});
  };
  add("insert", prepare_nothing,
      [](const call_target& target) { return target.records.insert(target.make_record<T>(1)); });
  add("put_if", store_zero<T>, [](const call_target& target) {
    T next = target.make_record<T>(1);
    if constexpr (std::is_same_v<T, ranked>) next.revision = 1;
    return static_cast<bool>(target.records.put_if(next, count == 0));
  });
  add("increment", store_zero<T>, [](const call_target& target) {
    return target.records.update(key<T>{target.id}, count.increment(1)).value_or(T{}).count == 1;
  });
  add("update_if", store_zero<T>, [](const call_target& target) {
    return target.records.update_if(key<T>{target.id}, count == 0, count.set(1)).has_value();
  });
  add("upsert", prepare_nothing, [](const call_target& target) {
    return target.records.upsert(target.make_record<T>(0), count.increment(1))
               .value_or(T{})
               .count == 1;
  });
  add("modify", store_zero<T>, [](const call_target& target) {
    return static_cast<bool>(target.records.modify(key<T>{target.id}, [](T& row) { ++row.count; }));
  });
  add("erase_if", store_zero<T>, [](const call_target& target) {
    return static_cast<bool>(target.records.erase_if(key<T>{target.id}, count == 0));
  });
  cases.back().count_effects = [](const call_target& target) {
    return target.records.get(key<T>{target.id}, consistent) ? 0 : 1;
  };
}

void store_both(const call_target& target) {
  store_zero<counter>(target);
  store_zero<ranked>(target);
}

bool commit_three(const call_target& target, transaction writes) {
  target.records.update(writes, key<counter>{target.id}, field<&counter::count>.increment(1));
  target.records.update(writes, key<ranked>{target.id}, field<&ranked::count>.increment(1));
  target.get_queue().push(writes, "job");
  return static_cast<bool>(target.db.commit(writes));
}

bool commit_twice_with_token(const call_target& target) {
  const transaction writes{std::to_string(target.id)};
  try {
    if (!commit_three(target, writes)) return false;
  } catch (const outcome_unknown& /*retried_below*/) {  // NOLINT(bugprone-empty-catch)
  }
  return commit_three(target, writes);
}

int count_jobs(const call_target& target) { return static_cast<int>(target.get_queue().size()); }

int count_commits(const call_target& target) {
  // A commit that timed out may still be in flight, and be applied between two of the reads.
  const int before = target.read_count<counter>();
  const std::array others{target.read_count<ranked>(), count_jobs(target)};
  const int after = target.read_count<counter>();
  for (const int other : others) {
    require(before <= other && other <= after, "a transaction was applied in part");
  }
  return after;
}

constexpr int batch_size = 4;

bool put_batch(const call_target& target) {
  std::vector<counter> rows(batch_size, {.id = target.id, .count = 1});
  for (int offset = 0; counter& row : rows) row.id += offset++;
  target.records.put_many(rows);
  return true;
}

int count_batches(const call_target& target) {
  int stored = 0;
  for (int offset = 0; offset < batch_size; ++offset) stored += target.read_count<counter>(offset);
  return stored / batch_size;
}

bool get_batch(const call_target& target) {
  std::vector<key<counter>> keys;
  keys.reserve(batch_size);
  for (int offset = 0; offset < batch_size; ++offset) keys.emplace_back(target.id + offset);
  return std::ranges::count_if(target.records.get_many(keys, consistent), [](const auto& found) {
           return found && found->count == 1;
         }) == batch_size;
}

bool take_and_ack(const call_target& target) {
  // A broken connection's locks can hide the job for a moment.
  const auto taken = target.get_queue().take_for(proxied_timeout);
  if (!taken) throw error{errc::unavailable, "take_for found no job before its timeout"};
  return taken->value == "job" && taken->attempt() == 1 && taken->ack();
}

/// The queue had one job. cleanup() cannot count it, since the proxy's clock_skew fault can put its
/// finish time in the future.
int count_acks(const call_target& target) {
  const queue_stats stats = target.get_queue().stats();
  return 1 - static_cast<int>(stats.ready + stats.delayed + stats.leased + stats.dead);
}

std::vector<call_case> make_call_cases() {
  const auto store_batch = [](const call_target& target) { put_batch(target); };
  std::vector<call_case> cases{
      {"transaction", store_both,
       [](const call_target& target) { return commit_three(target, {}); }, count_commits},
      {"repeated transaction", store_both, commit_twice_with_token, count_commits, true},
      {"put_many", prepare_nothing, put_batch, count_batches, true},
      {"get_many", store_batch, get_batch, nullptr},
      {"get", store_batch,
       [](const call_target& target) { return target.read_count<counter>() == 1; }, nullptr},
      {"push", prepare_nothing,
       [](const call_target& target) { return !target.get_queue().push("job").duplicate; },
       count_jobs},
      {"push with a key", prepare_nothing,
       [](const call_target& target) {
         return !target.get_queue().push("job", {.key = "key"}).duplicate;
       },
       count_jobs},
      {"take and ack", [](const call_target& target) { target.get_queue().push("job"); },
       take_and_ack, count_acks}};
  add_record_cases<counter>(cases, "plain");
  add_record_cases<ranked>(cases, "versioned");
  return cases;
}

/// How many times a call may have been applied, given its result.
struct expected_effects {
  const call_case* call;
  int id;
  int min_count = 1;
  int max_count = 1;
  std::string result_text = "success";
};

expected_effects make_call(const call_case& call, const call_target& target,
                           const fault_injector& injector, const scenario_context& context) {
  expected_effects expectation{&call, target.id};
  const int fault_count = injector.fault_count;
  const int ambiguous_fault_count = injector.ambiguous_fault_count;
  const auto start = steady_clock::now();
  try {
    require(call.execute(target), call.name + " was falsely refused, or returned a wrong result");
    context.statistics.record_check("proxied calls that succeeded");
  } catch (const error& exception) {
    const bool is_unknown = exception.code() == errc::outcome_unknown;
    expectation = {&call, target.id, 0, is_unknown || call.is_non_atomic ? 1 : 0, exception.what()};
    // On a slow machine an attempt can time out by itself.
    const bool is_slow =
        steady_clock::now() - start > std::chrono::milliseconds{proxied_timeout} / 4;
    const bool expected = is_unknown || exception.code() == errc::unavailable ||
                          exception.code() == errc::contention ||
                          exception.code() == errc::access_denied;
    require(
        expected && (is_slow || injector.fault_count > fault_count),
        fmt::format("{} failed without an injected fault: {}", call.name, expectation.result_text));
    require(!is_unknown || (call.count_effects != nullptr &&
                            (is_slow || injector.ambiguous_fault_count > ambiguous_fault_count)),
            fmt::format("{} threw outcome_unknown although the outcome was observable: {}",
                        call.name, expectation.result_text));
    context.statistics.record_check(is_unknown ? "proxied calls of unknown outcome"
                                               : "proxied calls that failed");
  }
  // A call makes several requests, each with its own timeout, and up to two of them stall.
  require(steady_clock::now() - start < 3 * proxied_timeout + context.deadline_tolerance,
          call.name + " exceeded its deadline");
  return expectation;
}

}  // namespace

void check_network_faults(scenario_context& context) {
  if (context.kind == backend::sqlite) return;
  const database db = open(context.url);
  const auto records = db.table<counter, ranked>(context.name);
  records.create_if_missing();
  const std::vector<call_case> cases = make_call_cases();
  std::vector<expected_effects> expectations;
  {
    fault_injector injector{context};
    const proxied_database proxied = context.server != nullptr
                                         ? open_through_sql_proxy(context.url, injector)
                                         : open_through_dynamodb_proxy(context.url, injector);
    call_target proxied_target{proxied.db, proxied.db.table<counter, ranked>(context.name), 0};
    for (int pass = 0; pass < 3; ++pass) {
      for (const call_case& call : cases) {
        proxied_target.id += 10;
        call.prepare({db, records, proxied_target.id});
        expectations.push_back(make_call(call, proxied_target, injector, context));
      }
    }
  }
  for (const auto& [call, id, min_count, max_count, result_text] : expectations) {
    if (call->count_effects == nullptr) continue;
    const int effect_count = call->count_effects({db, records, id});
    require(
        min_count <= effect_count && effect_count <= max_count,
        fmt::format("{} was applied {} times after: {}", call->name, effect_count, result_text));
  }
  records.drop();
}

}  // namespace trestle::torture
