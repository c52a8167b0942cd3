#include <atomic>
#include <future>
#include <random>

#include "records/customer.hpp"
#include "records/samplers.hpp"

namespace bench {
namespace {

constexpr auto credits = field<&customer::credits>;

/// Customers that are made as they are read.
struct customers {
  struct iterator {
    customer operator*() const { return make_customer(number); }
    void operator++() { ++number; }
    bool operator==(const iterator&) const = default;
    std::int64_t number;
  };
  [[nodiscard]] iterator begin() const { return {first}; }
  [[nodiscard]] iterator end() const { return {first + count}; }

  std::int64_t first;
  std::int64_t count;
};

class workload {
 public:
  workload(const std::string& url, std::int64_t size)
      : db_{trestle::open(url)}, size_{size}, next_number_{size} {
    table_.create_if_missing();
    if (!table_.get(make_key(size - 1))) table_.put_many(customers{0, size});
  }

  void get() { require(table_.get(make_key(get_random_number())).has_value()); }
  void put() { table_.put(make_customer(next_number_++)); }
  void query() {
    require(table_.query<customer>(get_tenant(get_random_number())).to_vector().size() ==
            partition_size);
  }
  void set_key() {
    require(
        table_.update(make_key(get_random_number()), credits.set(get_random_number())).has_value());
  }
  void increment_key() {
    require(table_.update(make_key(get_random_number()), credits.increment(1)).has_value());
  }
  void modify() {
    require(bool{
        table_.modify(make_key(get_random_number()), [](customer& record) { ++record.visits; })});
  }
  void transaction() {
    trestle::transaction tx;
    table_.insert(tx, make_customer(next_number_++));
    table_.update(tx, make_key(get_random_number()), field<&customer::visits>.increment(1));
    require(bool{db_.commit(tx)});
  }

  // Each of these handles many records, and returns how many.
  std::size_t put_many() {
    constexpr std::int64_t count = 2000;
    table_.put_many(customers{next_number_.fetch_add(count), count});
    return count;
  }
  std::size_t get_many() {
    std::vector<key<customer>> keys;
    while (keys.size() < 5000) keys.push_back(make_key(get_random_number()));
    table_.get_many(keys, [](const auto& found) { require(found.has_value()); });
    return keys.size();
  }
  std::size_t scan() {
    std::size_t record_count = 0;
    for (const customer& each : table_.scan<customer>()) record_count += each.active ? 1 : 0;
    require(record_count >= static_cast<std::size_t>(size_));
    return record_count;
  }
  std::size_t reindex() { return table_.reindex<customer>().examined; }

 private:
  [[nodiscard]] std::int64_t get_random_number() const {
    thread_local std::mt19937_64 random{std::random_device{}()};
    return std::uniform_int_distribution<std::int64_t>{0, size_ - 1}(random);
  }

  trestle::database db_;
  trestle::table<customer> table_ = db_.table<customer>("bench");
  std::int64_t size_;
  std::atomic<std::int64_t> next_number_;
};

double measure_rate_on_threads(int threads, const std::function<void()>& call) {
  std::atomic<std::int64_t> calls = 0;
  const double seconds = measure_seconds([&] {
    std::vector<std::future<double>> futures(static_cast<std::size_t>(threads));
    for (auto& thread : futures) {
      thread = std::async(std::launch::async, [&] {
        return measure_rate([&](std::int64_t /*call*/) {
          call();
          ++calls;
        });
      });
    }
    for (auto& thread : futures) thread.get();
  });
  return static_cast<double>(calls) / seconds;
}

}  // namespace

samplers make_stored_samplers(const std::string& url, std::int64_t size) {
  const auto work = std::make_shared<workload>(url, size);
  const auto each = [work](void (workload::*call)(), int threads = 1) {
    return [=] { return measure_rate_on_threads(threads, [&] { ((*work).*call)(); }); };
  };
  const auto bulk = [work](std::size_t (workload::*call)()) {
    return [=] {
      std::size_t records = 0;
      const double seconds = measure_seconds([&] { records = ((*work).*call)(); });
      return static_cast<double>(records) / seconds;
    };
  };
  return {{"get", each(&workload::get)},
          {"get_64", each(&workload::get, 64)},
          {"put", each(&workload::put)},
          {"put_64", each(&workload::put, 64)},
          {"query", each(&workload::query)},
          {"set_key", each(&workload::set_key)},
          {"increment_key", each(&workload::increment_key)},
          {"modify", each(&workload::modify)},
          {"transaction", each(&workload::transaction)},
          {"put_many", bulk(&workload::put_many)},
          {"get_many", bulk(&workload::get_many)},
          {"scan", bulk(&workload::scan)},
          {"reindex", bulk(&workload::reindex)}};
}

}  // namespace bench
