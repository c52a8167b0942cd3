#include "queues/queue_context.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <exception>
#include <utility>

#include "core/fail.hpp"
#include "ports/notifier.hpp"
#include "ports/transaction_limits.hpp"

namespace trestle::queues {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t max_identity_size = 64;

std::string make_default_identity() {
  std::array<char, 256> host{};
  if (gethostname(host.data(), host.size() - 1) != 0) host = {};
  return fmt::format("{:.53}:{}", host.data(), getpid());
}

void check_options(std::string_view name, const queue_options& options) {
  const auto require = [&](bool is_valid, std::string_view parameter, std::int64_t value,
                           std::string_view unit, std::string_view range) {
    if (is_valid) return;
    fail(errc::invalid_argument, "queue {}: {} is {}{}, and must be {}", quote_excerpt(name),
         parameter, value, unit, range);
  };
  require(options.lease >= 100ms && options.lease <= std::chrono::days{365}, "lease",
          options.lease.count(), " ms", "from 100 ms to 365 days");
  require(options.max_attempts >= 1, "max_attempts", options.max_attempts, "", "at least 1");
  require(options.shards >= 1 && options.shards <= 256, "shards", options.shards, "",
          "from 1 to 256");
  for (const auto& [parameter, period] : {std::pair{"retry_delay", options.retry_delay},
                                          {"max_retry_delay", options.max_retry_delay},
                                          {"keep_finished", options.keep_finished}}) {
    require(period >= 0ms, parameter, period.count(), " ms", "at least 0");
  }
  if (options.identity.contains('\0')) {
    fail(errc::invalid_argument, "queue {}: identity {} must not contain a NUL",
         quote_excerpt(name), quote_excerpt(options.identity));
  }
}

}  // namespace

std::string get_exception_message() {
  try {
    throw;
  } catch (const error& exception) {
    return std::string{exception.cause()};
  } catch (const std::exception& exception) {
    return exception.what();
  } catch (...) {
    return "an exception that is not a std::exception";
  }
}

queue_context::queue_context(std::shared_ptr<const ports::backend> database, std::string name,
                             queue_options settings)
    : backend{std::move(database)},
      store{*backend->jobs},
      limits{store.get_properties()},
      queue{std::move(name), settings.shards},
      channel{ports::get_channel(queue)},
      options{std::move(settings)} {
  if (queue.name.empty()) fail(errc::invalid_argument, "a queue's name must not be empty");
  check_size("name", queue.name, max_name_size);
  check_size("identity", options.identity, max_identity_size);
  check_options(queue.name, options);
  for (auto* period : {&options.retry_delay, &options.max_retry_delay, &options.keep_finished}) {
    *period = std::min(*period, max_period);
  }
  if (options.identity.empty()) options.identity = make_default_identity();
}

void queue_context::check_size(std::string_view parameter, std::string_view text,
                               std::size_t max_size) const {
  if (text.size() <= max_size) return;
  fail(errc::invalid_argument, "queue {}: the {} has {} bytes, and the limit is {}",
       quote_excerpt(queue.name), parameter, text.size(), max_size);
}

bool queue_context::set_status(job_id id, std::string_view status) const {
  check_size("status", status, ports::max_job_text_size);
  return send_request("queue.set_status", &ports::job_store::set_status, id, status);
}

std::int64_t queue_context::redrive_jobs(std::optional<job_id> id,
                                         const batch_observer& progress) const {
  try {
    const auto job_count = send_request("queue.redrive", &ports::job_store::redrive, id, progress);
    if (job_count > 0) notify_consumers();
    return job_count;
  } catch (...) {
    notify_consumers();  // Earlier batches may have been committed.
    throw;
  }
}

void queue_context::report_notice(std::string_view message) const noexcept {
  trestle::report_notice(backend->options, queue.name,
                         fmt::format("queue {}: {}", quote_excerpt(queue.name), message));
}

void queue_context::report_failure(std::string_view action) const noexcept {
  report_notice(fmt::format("could not {}: {}", action, get_exception_message()));
}

void queue_context::notify_consumers() const noexcept { backend->notifier->publish(channel); }

}  // namespace trestle::queues
