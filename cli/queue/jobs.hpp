#pragma once

#include <string>

#include "io/report.hpp"
#include "queue/commands.hpp"
#include "trestle/queue.hpp"

namespace trestle::cli {

/// Payloads are bytes, whatever type a program gave them.
using raw_queue = queue<std::string>;
using raw_job = job<std::string>;

[[nodiscard]] inline raw_queue open_queue(const database& db, const queue_arguments& arguments) {
  return db.queue<std::string>(arguments.name, arguments.settings);
}

/// Every field of `job`.
[[nodiscard]] row make_job_row(const job_record& job);

}  // namespace trestle::cli
