#pragma once

#include <cstdint>
#include <string>
#include <trestle/trestle.hpp>

// A shop that gives its customers a point for each unit that they spend.
namespace shop {

using trestle::field, trestle::partition, trestle::primary, trestle::range, trestle::schema;

struct account {
  std::int64_t id = 0;
  std::int64_t points = 0;
};

constexpr auto describe(trestle::tag<account> /*type*/) {
  return schema{field<&account::id>("id"), field<&account::points>("points"),
                primary("account", partition<&account::id>)};
}

struct order {
  std::int64_t account_id = 0;
  std::string number;
  std::int64_t amount = 0;
  /// A count rather than a flag, so that an audit would show an order that was credited twice.
  std::int64_t times_credited = 0;
};

constexpr auto describe(trestle::tag<order> /*type*/) {
  return schema{field<&order::account_id>("accountId"), field<&order::number>("number"),
                field<&order::amount>("amount"), field<&order::times_credited>("timesCredited"),
                primary("order", partition<&order::account_id>, range<&order::number>)};
}

/// The job that an order leaves for the workers.
struct receipt {
  std::int64_t account_id = 0;
  std::string order_number;
  std::int64_t amount = 0;
};

constexpr auto describe(trestle::tag<receipt> /*type*/) {
  return schema{field<&receipt::account_id>("accountId"), field<&receipt::order_number>("order"),
                field<&receipt::amount>("amount")};
}

struct store {
  /// `name` is that of both the table and the queue.
  store(const std::string& url, const std::string& name)
      : db{trestle::open(url)},
        records{db.table<account, order>(name)},
        receipts{db.queue<receipt>(name, {.lease = std::chrono::seconds{1}, .max_attempts = 100})} {
  }

  trestle::database db;
  trestle::table<account, order> records;
  trestle::queue<receipt> receipts;
};

}  // namespace shop
