// Sends SIGKILL and SIGSTOP to clients and servers under load.
#include <fmt/format.h>

#include <array>
#include <csignal>
#include <thread>

#include "audit.hpp"
#include "child_process.hpp"
#include "core/url.hpp"
#include "shop/model.hpp"
#include "waiter.hpp"

namespace trestle::torture {
namespace {

constexpr int sigkill_status = 128 + SIGKILL;

struct child_slot {
  std::string_view role;
  std::optional<testing::process> child = {};
};

/// The pause usually exceeds the lease duration.
void suspend_briefly(const auto& target, std::string_view target_name, scenario_context& context) {
  target.signal(SIGSTOP);
  std::this_thread::sleep_for(context.random.generate_duration(800ms));
  target.signal(SIGCONT);
  context.statistics.record_fault(fmt::format("SIGSTOP: {}", target_name));
}

void kill_child(child_slot& target, scenario_context& context) {
  target.child->kill();
  if (target.child->wait() == sigkill_status) {
    context.statistics.record_fault(fmt::format("SIGKILL: {}", target.role));
  } else {
    require(target.child->wait() <= 1,
            fmt::format("a {} process crashed without SIGKILL", target.role));
  }
}

void run_workload_with_crashes(process_launcher& launcher, scenario_context& context) {
  std::array<child_slot, 4> slots{{{"producer"}, {"producer"}, {"consumer"}, {"consumer"}}};
  const auto restart_and_wait_for_progress = [&] {
    for (auto& [role, child] : slots) {
      if (!child ||
          (!child->is_running() && (child->wait() <= 1 || child->wait() == sigkill_status))) {
        child.emplace(launcher.start(role));
      }
    }
    const auto initial_size = launcher.get_history_size();
    std::ignore =
        testing::wait_until([&] { return launcher.get_history_size() > initial_size; }, 2s);
    std::this_thread::sleep_for(context.random.generate_duration(100ms));
  };
  for (int fault_index = 0; fault_index < 16; ++fault_index) {
    restart_and_wait_for_progress();
    child_slot& target = context.random.pick_element(slots);
    if (context.server != nullptr && fault_index == 5) {
      suspend_briefly(*context.server, "server", context);
    } else if (context.server != nullptr && fault_index == 10) {
      context.server->kill();
      context.statistics.record_fault("SIGKILL: server");
      context.server->start();
    } else if (context.random.is_one_in(4) && target.child->is_running()) {
      suspend_briefly(*target.child, target.role, context);
    } else {
      kill_child(target, context);
    }
  }
  for (child_slot& target : slots) kill_child(target, context);
}

/// Uses the files in the state that the last crash left.
void check_read_only_file(process_launcher& launcher, scenario_context& context) {
  namespace fs = std::filesystem;
  const fs::path directory = fs::path{url{context.url}.path}.parent_path();
  const auto set_permissions = [&](fs::perms file_permissions, fs::perms directory_permissions) {
    for (const auto& file : fs::directory_iterator{directory})
      fs::permissions(file, file_permissions);
    fs::permissions(directory, directory_permissions);
  };
  set_permissions(fs::perms{0444}, fs::perms{0555});
  context.statistics.record_fault("SQLite: read-only file");
  testing::process writer = launcher.start("read_only_writer");
  writer.wait();
  set_permissions(fs::perms{0600}, fs::perms{0700});
  launcher.expect_exit(writer, 0, "a push to a read-only file did not throw access_denied");
}

void wait_for_waiter_count(const condition& condition_variable, std::size_t expected_count) {
  require(testing::wait_until([&] { return condition_variable.waiters() == expected_count; }),
          fmt::format("waiters() did not reach {}", expected_count));
}

}  // namespace

void check_crash_recovery(scenario_context& context) {
  {
    const shop::store store{context.url, context.name};
    store.records.create_if_missing();
    for (std::int64_t id = 1; id <= account_count; ++id) store.records.put(shop::account{id});
    store.receipts.clear();
  }
  process_launcher launcher{context};
  run_workload_with_crashes(launcher, context);
  if (context.kind == backend::sqlite) check_read_only_file(launcher, context);
  testing::process drainer = launcher.start("drainer");
  launcher.expect_exit(drainer, 0, "the queue could not be drained");
  audit_history(context, launcher.read_history());
}

void check_notification_recovery(scenario_context& context) {
  using enum waiter::wait_status;
  process_launcher launcher{context};
  const database db = open(testing::add_url_parameters(
      context.url, context.kind == backend::dynamodb ? "poll_interval=200ms" : "recheck=200ms"));
  const auto crash_before_notification = [&](std::string_view role) {
    testing::process child = launcher.start(role);
    launcher.expect_exit(child, sigkill_status,
                         fmt::format("the {} process did not reach publish()", role));
    context.statistics.record_fault(
        fmt::format("SIGKILL: {}, between commit and notification", role));
  };

  const auto jobs = db.queue<std::string>(context.name);
  const waiter consumer{[&](const std::stop_token& stop) {
    const auto taken = jobs.take(stop);
    return taken && taken->ack();
  }};

  // The first waiter is killed or suspended, so it cannot consume the notification.
  const condition condition_variable = db.condition(context.name);
  const testing::process first_waiter = launcher.start("waiter");
  wait_for_waiter_count(condition_variable, 1);
  // This write ensures that the waiter has released SQLite's lock before SIGSTOP.
  jobs.push("never due", {.delay = 1h});
  const bool suspend = context.random.is_one_in(2);
  first_waiter.signal(suspend ? SIGSTOP : SIGKILL);
  context.statistics.record_fault(suspend ? "SIGSTOP: waiter" : "SIGKILL: waiter");
  const waiter second_waiter{
      [&](const std::stop_token& stop) { return condition_variable.wait(stop); }};
  wait_for_waiter_count(condition_variable, 2);

  crash_before_notification("notifier");
  crash_before_notification("pusher");
  require(second_waiter.wait_for_status(woken),
          "a notification was lost after its notifier and the first waiter crashed");
  require(consumer.wait_for_status(woken), "a consumer stayed blocked after its producer crashed");
  context.statistics.record_check("notifications delivered after their sender crashed", 2);
}

}  // namespace trestle::torture
