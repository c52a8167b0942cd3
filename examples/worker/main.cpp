// Queues some receipts and sends them on four threads:  worker URL
#include <atomic>
#include <chrono>
#include <cstdint>
#include <iostream>
#include <stdexcept>
#include <string>
#include <trestle/trestle.hpp>

using namespace std::chrono_literals;

struct receipt {
  std::string to;
  std::int64_t order = 0;
};

constexpr auto describe(trestle::tag<receipt>) {
  using trestle::field;
  return trestle::schema{field<&receipt::to>("to"), field<&receipt::order>("order")};
}

int main(int argc, char** argv) try {
  if (argc != 2) {
    std::cerr << "usage: worker URL\n";
    return 2;
  }
  const auto db = trestle::open(argv[1]);
  const auto receipts = db.queue<receipt>("example-receipts", {.retry_delay = 50ms});

  receipts.push({"ada@example.com", 1});
  receipts.push({"grace@example.com", 2}, {.priority = 5});
  receipts.push({"alan@example.com", 3}, {.delay = 200ms});

  std::atomic<int> sent = 0;
  const auto send = [&](trestle::job<receipt>& job) {
    // Throwing retries the job, and returning acknowledges it.
    if (job.value.order == 1 && job.attempt() == 1) throw std::runtime_error{"mailbox busy"};
    job.set_status("sent to " + job.value.to);
    ++sent;
  };
  receipts.work(send, {.threads = 4}).drain();  // A service calls run_until(stop_token) instead.

  std::cout << "sent " << sent << " receipts\n";
  return 0;
} catch (const std::exception& fault) {
  std::cerr << fault.what() << '\n';
  return 1;
}
