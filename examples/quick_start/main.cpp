#include <iostream>
#include <trestle/trestle.hpp>

using trestle::field, trestle::key;

struct account {
  std::string id;
  std::string email;
  std::int64_t credits = 0;
};

inline constexpr auto by_email = trestle::gsi<1>;

constexpr auto describe(trestle::tag<account> /*type*/) {
  using namespace trestle;
  return schema{field<&account::id>("id"), field<&account::email>("email"),
                field<&account::credits>("credits"), primary("account", partition<&account::id>),
                by_email("accountByEmail", partition<&account::email>)};
}

int main(int argc, char** argv) try {
  auto db = trestle::open(argc > 1 ? argv[1] : "sqlite:app.db");  // Or mysql:// or dynamodb://.
  auto shop = db.table<account>("shop");
  shop.create_if_missing();
  shop.put(account{"8426", "ada@example.com", 20});

  // Charge an account and queue its receipt: both happen, or neither.
  constexpr auto credits = field<&account::credits>;
  auto receipts = db.queue<std::string>("receipts");
  trestle::transaction tx;
  shop.update_if(tx, key<account>{"8426"}, credits >= 5, credits.increment(-5));
  receipts.push(tx, "ada@example.com");
  if (!db.commit(tx)) std::cout << "not enough credits\n";

  while (auto job = receipts.try_take()) {
    for (const account& found : shop.query<account>(by_email, job->value)) {
      std::cout << "receipt for " << found.email << ": " << found.credits << " credits left\n";
    }
    if (!job->ack()) std::cout << "too slow: the job will be delivered again\n";
  }
} catch (const std::exception& fault) {
  std::cerr << fault.what() << '\n';
  return 1;
}
