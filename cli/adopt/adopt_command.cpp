#include <openssl/sha.h>

#include <array>
#include <map>

#include "adopt/java_queue.hpp"
#include "io/console.hpp"
#include "io/interruption.hpp"
#include "json/text.hpp"
#include "queue/jobs.hpp"
#include "trestle/table.hpp"

namespace trestle::cli {
namespace {

/// Committed with each adopted job, and outlives it. docs/command.md specifies it.
struct adoption {
  std::string digest;
  std::string source;
  std::int64_t id = 0;
};

constexpr auto describe(tag<adoption> /*type*/) {
  return schema{field<&adoption::digest>("digest"), field<&adoption::source>("source"),
                field<&adoption::id>("id"), primary("adoptionV1", partition<&adoption::digest>)};
}

/// The id alone is not unique: TRUNCATE resets it, and other servers use the same ids.
std::string compute_digest(const std::string& source, const pending_row& row) {
  const std::string text = fmt::format("{1}{0}{2}{0}{3}{0}{4}{0}{5}", '\0', source, row.id,
                                       row.queue, row.inserted, row.payload);
  std::array<unsigned char, SHA256_DIGEST_LENGTH> hash{};
  SHA256(reinterpret_cast<const unsigned char*>(text.data()), text.size(), hash.data());
  return json::to_base64({reinterpret_cast<const char*>(hash.data()), hash.size()});
}

class row_adopter {
 public:
  row_adopter(const database& db, const queue_arguments& arguments, std::string source)
      : db_{db},
        arguments_{arguments},
        source_{std::move(source)},
        ledger_{db.table<adoption>(arguments.ledger_table)} {
    ledger_.create_if_missing();
  }

  void adopt_rows(std::vector<pending_row> rows) {
    while (!rows.empty()) {
      const commit_result result = db_.commit(make_transaction(rows));
      if (result) break;
      skipped_count += std::ssize(result.refused);
      for (std::size_t index = result.refused.size(); index-- > 0;) {
        rows.erase(rows.begin() + static_cast<std::ptrdiff_t>(result.refused[index]));
      }
    }
    adopted_count += std::ssize(rows);
  }

  std::int64_t adopted_count = 0;
  std::int64_t skipped_count = 0;

 private:
  const raw_queue& get_queue(const std::string& name) {
    if (const auto cached = queues_.find(name); cached != queues_.end()) return cached->second;
    return queues_.emplace(name, db_.queue<std::string>(name, arguments_.settings)).first->second;
  }

  /// Only the inserts can be refused, and their indexes are those of their rows.
  transaction make_transaction(const std::vector<pending_row>& rows) {
    transaction writes;
    for (const pending_row& row : rows) {
      ledger_.insert(writes, adoption{compute_digest(source_, row), source_, row.id});
    }
    for (const pending_row& row : rows) {
      try {
        get_queue(row.queue).push(writes, row.payload, row.options);
      } catch (const error& failure) {
        reject_input("row {}: {}", row.id, failure.cause());
      }
    }
    return writes;
  }

  database db_;
  const queue_arguments& arguments_;
  std::string source_;
  table<adoption> ledger_;
  std::map<std::string, raw_queue> queues_;
};

}  // namespace

exit_code adopt_jobs(const global_options& options, const queue_arguments& arguments) {
  java_queue source{arguments.source_url.empty() ? options.get_url() : arguments.source_url,
                    arguments.source_table, arguments.name};
  row_adopter target{options.open_database(), arguments, source.get_name()};
  const std::int64_t total = progress_meter::is_visible() ? source.count_rows() : 0;
  install_interrupt_handler();
  try {
    progress_meter meter{"row"};
    for (auto rows = source.read_next_rows(); !rows.empty(); rows = source.read_next_rows()) {
      check_interruption();
      target.adopt_rows(std::move(rows));
      meter.update_with_total(target.adopted_count + target.skipped_count, total);
    }
  } catch (...) {
    rethrow_with_context(fmt::format("adopted {} so far, and can be run again",
                                     format_count(target.adopted_count, "job")));
  }
  print_summary(options,
                fmt::format("adopted {}; {} had been adopted before",
                            format_count(target.adopted_count, "job"), target.skipped_count),
                {{"adopted", target.adopted_count}, {"skipped", target.skipped_count}});
  return exit_code::success;
}

}  // namespace trestle::cli
