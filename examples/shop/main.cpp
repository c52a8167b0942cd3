// Orders and their receipts are committed together, and so are a receipt's credit and its ack.
// Kill any of these commands at any moment: each order that exists is credited exactly once.
#include <iostream>
#include <random>
#include <stdexcept>
#include <vector>

#include "model.hpp"

namespace shop {
namespace {

using trestle::key;

constexpr const char* usage = R"(usage: shop URL NAME open        create the table and the accounts
       shop URL NAME buy COUNT   place orders, and print the number of each
       shop URL NAME work        credit orders until killed
       shop URL NAME drain       credit orders until none is left
       shop URL NAME audit       check that every order has been credited once
)";

constexpr std::int64_t accounts = 10;

void open_accounts(const store& shop) {
  shop.records.create_if_missing();
  for (std::int64_t id = 1; id <= accounts; ++id) std::ignore = shop.records.insert(account{id});
}

void buy(const store& shop, unsigned long count) {
  std::random_device random;
  for (; count > 0; --count) {
    const order placed{.account_id = 1 + random() % accounts,
                       .number = trestle::uuid::random().to_string(),
                       .amount = 1 + random() % 100};
    trestle::transaction tx;
    shop.records.insert(tx, placed);
    shop.receipts.push(tx, {placed.account_id, placed.number, placed.amount});
    if (!shop.db.commit(tx)) throw std::runtime_error{"there is already an order " + placed.number};
    std::cout << placed.number << '\n' << std::flush;
  }
}

void credit(const store& shop, trestle::job<receipt>& job) {
  const receipt& due = job.value;
  trestle::transaction tx;
  job.ack(tx);
  shop.records.update(tx, key<account>{due.account_id},
                      field<&account::points>.increment(due.amount));
  shop.records.update(tx, key<order>{due.account_id, due.order_number},
                      field<&order::times_credited>.increment(1));
  const auto result = shop.db.commit(tx);
  // With the lease lost, the job is another worker's, and nothing has been written.
  if (!result && result.reasons.front() != trestle::refusal::lease_lost) {
    throw trestle::permanent_failure{"the order or its account does not exist"};
  }
}

trestle::worker start_work(const store& shop) {
  return shop.receipts.work([&shop](trestle::job<receipt>& job) { credit(shop, job); },
                            {.threads = 4});
}

/// For a shop at rest.
bool audit(const store& shop) {
  std::int64_t orders = 0;
  std::int64_t wrong_orders = 0;
  std::int64_t wrong_accounts = 0;
  for (std::int64_t id = 1; id <= accounts; ++id) {
    std::int64_t spent = 0;
    for (const order& placed : shop.records.query<order>(id).consistent()) {
      ++orders;
      spent += placed.amount;
      if (placed.times_credited != 1) ++wrong_orders;
    }
    const auto owner = shop.records.get(key<account>{id}, trestle::consistent);
    if (!owner || owner->points != spent) ++wrong_accounts;
  }
  const std::int64_t dead = shop.receipts.stats().dead;
  std::cout << orders << " orders, " << wrong_orders << " not credited exactly once, "
            << wrong_accounts << " wrong balances, " << dead << " dead receipts\n";
  return wrong_orders + wrong_accounts + dead == 0;
}

int run(const std::vector<std::string>& words) {
  const auto is = [&](const char* command, std::size_t arguments = 0) {
    return words.size() == 3 + arguments && words[2] == command;
  };
  const auto is_count = [](const std::string& word) {
    return !word.empty() && word.size() < 10 && word.find_first_not_of("0123456789") == word.npos;
  };
  const auto shop = [&] { return store{words[0], words[1]}; };
  if (is("audit")) return audit(shop()) ? 0 : 1;
  if (is("open")) {
    open_accounts(shop());
  } else if (is("buy", 1) && is_count(words[3])) {
    buy(shop(), std::stoul(words[3]));
  } else if (is("work")) {
    start_work(shop()).run_until({});
  } else if (is("drain")) {
    start_work(shop()).drain();
  } else {
    std::cerr << usage;
    return 2;
  }
  return 0;
}

}  // namespace
}  // namespace shop

int main(int argc, char** argv) try {
  return shop::run({argv + 1, argv + argc});
} catch (const std::exception& fault) {
  std::cerr << "shop: " << fault.what() << '\n';
  return 1;
}
