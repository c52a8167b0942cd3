#include "child_process.hpp"

#include <fmt/format.h>
#include <sqlite3.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <thread>

#include "ports/backend.hpp"
#include "ports/notifier.hpp"
#include "shop/model.hpp"

namespace trestle::torture {
namespace {

using testing::print_line;

/// While this is 0, writes fail with ENOSPC. -1 disables the fault.
std::atomic<int> writes_until_full = -1;

ssize_t write_unless_full(int file, const void* data, std::size_t size, off_t offset) {
  if (writes_until_full == 1) print_line("fault full disk");
  if (writes_until_full > 0) --writes_until_full;
  if (writes_until_full != 0) return pwrite(file, data, size, offset);
  errno = ENOSPC;
  return -1;
}

/// Kills its process after a commit, instead of publishing the notification.
class crashing_notifier final : public ports::notifier {
 public:
  std::unique_ptr<subscription> subscribe(std::string_view /*channel*/,
                                          std::function<void()> /*callback*/) override {
    return std::make_unique<subscription>();
  }
  void publish(std::string_view /*channel*/) noexcept override { std::raise(SIGKILL); }
  [[nodiscard]] std::chrono::milliseconds get_recheck_interval() const noexcept override {
    return 1s;
  }
};

database crash_on_publish(const database& db) {
  auto modified_backend = std::make_shared<ports::backend>(*db.get_backend());
  modified_backend->notifier = std::make_shared<crashing_notifier>();
  return database{modified_backend};
}

class shop_client {
 public:
  shop_client(const testing::arguments& arguments, std::chrono::milliseconds lease)
      : db_{open(arguments.at(1))},
        records_{db_.table<shop::account, shop::order>(arguments.at(2))},
        jobs_{db_.queue<shop::receipt>(
            arguments.at(2),
            {.lease = lease, .max_attempts = 1000, .retry_delay = 10ms, .max_retry_delay = 50ms})},
        child_number_{arguments.at(3)},
        random_{std::stoull(arguments.at(4))} {}

  void enable_disk_full_faults() {
    sqlite3_vfs* const vfs = sqlite3_vfs_find(nullptr);
    for (const char* call : {"pwrite", "pwrite64"}) {
      vfs->xSetSystemCall(vfs, call, reinterpret_cast<sqlite3_syscall_ptr>(write_unless_full));
    }
    writes_until_full = 1 + random_.generate_int(100);
  }

  /// Produces a bounded number of jobs, however long the process runs.
  void produce() {
    for (int count = 0; count < 40; ++count) {
      const std::string name = fmt::format("{}-{}", child_number_, count);
      try {
        random_.is_one_in(2) ? commit_order("order-" + name) : push("note-" + name);
      } catch (const error& exception) {
        require_injected_error(exception);
        if (exception.code() != errc::outcome_unknown) print_line("failed " + last_job_name_);
      }
      std::this_thread::sleep_for(random_.generate_duration(20ms));
    }
  }

  void consume(bool until_empty) {
    const auto deadline = steady_clock::now() + 10min;
    while (steady_clock::now() < deadline) {
      try {
        const auto taken = jobs_.take_batch(random_.is_one_in(4) ? 3 : 1, 100ms);
        for (const auto& job : taken) process_job(job);
        if (!until_empty || !taken.empty()) continue;
        const queue_stats remaining = jobs_.stats();
        if (remaining.ready + remaining.delayed + remaining.leased == 0) return;
      } catch (const error& exception) {
        require_injected_error(exception);
      }
    }
  }

  void push(const std::string& name) {
    last_job_name_ = name;
    jobs_.push({.order_number = name});
    print_line("pushed " + name);
  }

 private:
  void commit_order(const std::string& name) {
    last_job_name_ = name;
    const shop::order order{1 + random_.generate_int(account_count), name,
                            1 + random_.generate_int(100)};
    transaction writes;
    records_.insert(writes, order);
    jobs_.push(writes, {order.account_id, name, order.amount});
    print_line(fmt::format("{} {}", db_.commit(writes) ? "committed" : "falsely refused", name));
  }

  void process_job(const job<shop::receipt>& taken) {
    const auto& [account, name, amount] = taken.value;
    print_line(fmt::format("took {} {} {}", name, taken.id(), taken.fence()));
    // Makes it likely that a signal arrives while the job is leased.
    std::this_thread::sleep_for(random_.generate_duration(8ms));
    if (account == 0) {
      if (taken.ack()) print_line("acked " + name);
      return;
    }
    transaction writes;
    taken.ack(writes);
    records_.update(writes, key<shop::account>{account},
                    field<&shop::account::points>.increment(amount));
    records_.update(writes, key<shop::order>{account, name},
                    field<&shop::order::times_credited>.increment(1));
    const commit_result result = db_.commit(writes);
    if (result) return print_line("acked " + name);
    require(result.reasons.front() == refusal::lease_lost,
            "no order record exists for job " + name);
  }

  /// Throws unless an injected fault explains `exception`.
  void require_injected_error(const error& exception) {
    const errc code = exception.code();
    const bool has_disk_faults = writes_until_full >= 0;
    require(code == errc::unavailable || code == errc::contention ||
                code == errc::outcome_unknown || (code == errc::storage && has_disk_faults),
            exception.what());
    if (writes_until_full == 0) writes_until_full = 1 + random_.generate_int(200);
  }

  database db_;
  table<shop::account, shop::order> records_;
  queue<shop::receipt> jobs_;
  std::string child_number_;
  random_generator random_;
  std::string last_job_name_;
};

void write_to_read_only_file(const testing::arguments& arguments) {
  constexpr uid_t nobody = 65534;  // File permissions do not apply to root.
  require(geteuid() != 0 || setuid(nobody) == 0, "setuid to uid 65534 failed");
  try {
    shop_client{arguments, 1s}.push("note-forbidden");
  } catch (const error& exception) {
    require(exception.code() == errc::access_denied, exception.what());
    return print_line("failed note-forbidden");
  }
  require(false, "a push to a read-only file succeeded");
}

void run_role(const testing::arguments& arguments) {
  const std::string& role = arguments.at(0);
  if (role == "read_only_writer") return write_to_read_only_file(arguments);
  if (role == "drainer") return shop_client{arguments, 1h}.consume(true);
  if (role == "waiter") return open(arguments.at(1)).condition(arguments.at(2)).wait();
  if (role == "notifier") {
    return crash_on_publish(open(arguments.at(1))).condition(arguments.at(2)).notify_one();
  }
  if (role == "pusher") {
    crash_on_publish(open(arguments.at(1))).queue<std::string>(arguments.at(2)).push("job");
    return;
  }
  shop_client client{arguments, 300ms};
  if (arguments[1].starts_with("sqlite:")) client.enable_disk_full_faults();
  role == "producer" ? client.produce() : client.consume(false);
}

}  // namespace

void run_child_process(const testing::arguments& arguments) {
  try {
    run_role(arguments);
  } catch (const std::exception& exception) {
    print_line(fmt::format("exception in {}: {}", arguments.at(0), exception.what()));
    std::_Exit(1);
  }
  std::_Exit(0);
}

}  // namespace trestle::torture
