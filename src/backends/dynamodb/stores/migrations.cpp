#include "backends/dynamodb/stores/migrations.hpp"

#include <chrono>
#include <optional>
#include <ranges>
#include <utility>

#include "core/backoff.hpp"
#include "core/fail.hpp"
#include "core/random_id.hpp"
#include "protocol/requests.hpp"
#include "protocol/table_admin.hpp"
#include "protocol/table_schema_writer.hpp"
#include "runtime/sleep.hpp"
#include "trestle/detail/entity_info.hpp"

namespace trestle::dynamodb {
namespace {

using namespace std::chrono_literals;
using protocol::error_code;

/// Longer than the interval at which `table_admin` polls, since each poll renews the lock.
constexpr std::chrono::microseconds migration_lock_lease = 10s;

[[noreturn]] void throw_foreign_table(const table_session& session) {
  fail(errc::unsupported,
       "the table {} does not have the keys and index of a queue table; set queue_table to another "
       "name",
       session.get_table_name());
}

/// The transaction that produces `version`. Its first item stores the number and releases the lock.
std::vector<std::string> encode_migration(std::string_view table_name, const migration& step,
                                          std::int64_t version,
                                          std::optional<std::int64_t> lock_owner = {}) {
  item_write version_write{item_write::kind::put, make_format_key()};
  version_write.set_attribute("version", version);
  if (version == 1) {
    version_write.set_condition("attribute_not_exists(pk)");
  } else if (lock_owner) {
    version_write.set_condition("version = :previous AND lock_owner = :owner");
    version_write.bind_value(":previous", version - 1).bind_value(":owner", *lock_owner);
  } else {
    version_write.set_condition("version = :previous").bind_value(":previous", version - 1);
  }
  std::vector items{version_write.encode_transaction_item(table_name)};
  for (const item_write& write : step.writes) {
    items.push_back(write.encode_transaction_item(table_name));
  }
  return items;
}

/// One attempt to apply one migration.
class migration_attempt {
 public:
  migration_attempt(const table_session& session, const migration& step, std::int64_t version)
      : session_{session}, step_{step}, version_{version} {}

  /// Returns false if another process holds the lock or has changed the version.
  [[nodiscard]] bool try_apply() const {
    if (!try_lock()) return false;
    apply_schema();
    return try_commit();
  }

 private:
  /// Acquires or renews the lock. Version 1 has none, because the lock is an item of the table.
  [[nodiscard]] bool try_lock() const {
    if (version_ == 1) return true;
    const service_time now = session_.get_time();
    const ports::item_reply reply = session_.send_write(
        item_write{item_write::kind::update, make_format_key()}
            .set_attribute("lock_owner", lock_owner_)
            .set_attribute("lock_until", now + migration_lock_lease.count())
            .set_condition("version = :previous AND (attribute_not_exists(lock_owner) OR "
                           "lock_owner = :lock_owner OR lock_until < :now)")
            .bind_value(":previous", version_ - 1)
            .bind_value(":now", now));
    const error_code code = protocol::get_error_code(reply);
    if (code == error_code::conditional_check_failed || code == error_code::transaction_conflict) {
      return false;
    }
    std::ignore = session_.parse_reply(reply);
    return true;
  }

  /// Idempotent, so it is harmless to continue after losing the lock.
  void apply_schema() const {
    protocol::table_client client = session_.make_client();
    client.send = [this, send = std::move(client.send)](const auto& context, auto operation,
                                                        json::writer request) {
      std::ignore = try_lock();
      return send(context, operation, std::move(request));
    };
    protocol::table_admin admin{session_.get_context(), std::move(client)};
    table_description description = admin.create_if_missing(step_.schema);
    if (description.schema.keys != step_.schema.keys ||
        description.schema.find_index(job_index_name) == nullptr) {
      throw_foreign_table(session_);
    }
    admin.add_missing_indexes(step_.schema, std::move(description));
    admin.enable_ttl(step_.schema.ttl_attribute);
  }

  /// Comes last, so that a crash at any earlier point leaves the migration pending.
  [[nodiscard]] bool try_commit() const {
    using protocol::cancellation_code;
    const ports::item_reply reply = session_.send_transaction(
        encode_migration(session_.get_table_name(), step_, version_, lock_owner_));
    const error_code code = protocol::get_error_code(reply);
    if (code == error_code::resource_not_found) return false;  // A new table is not yet visible.
    if (code != error_code::transaction_canceled) {
      std::ignore = session_.parse_reply(reply);
      return true;
    }
    const json::document response{reply.body};
    std::size_t index = 0;
    for (const json::value reason : response.root()["CancellationReasons"].elements()) {
      const std::string_view name = reason["Code"].string();
      const cancellation_code cause = protocol::parse_cancellation_code(name);
      if (cause == cancellation_code::transaction_conflict ||
          (index == 0 && cause == cancellation_code::conditional_check_failed)) {
        return false;
      }
      if (cause != cancellation_code::none) {
        fail(errc::invalid_data, "migration {} of the table {} failed at transaction item {}: {}",
             version_, session_.get_table_name(), index, name);
      }
      ++index;
    }
    return false;
  }

  const table_session& session_;
  const migration& step_;
  std::int64_t version_;
  std::int64_t lock_owner_ = generate_random_id();
};

}  // namespace

std::vector<migration> make_queue_table_migrations() {
  // The index is local because only a local index allows consistent reads.
  index_schema job_index{
      .name = std::string{job_index_name},
      .is_global = false,
      .keys = {{{"pk"}}, {{"place"}}},
      .projection = projection_type::include,
      .included_attributes = {"id", "priority", "attempts", "fence", "lease_until", "due_at",
                              "finished_at", "dedup_key"}};
  return {{.schema = {.keys = {{{"pk"}}, {{"sk"}}},
                      .indexes = {std::move(job_index)},
                      .ttl_attribute = std::string{detail::ttl_attribute}}}};
}

std::int64_t read_table_version(const table_session& session, std::int64_t latest_version) {
  const ports::item_reply reply = session.send_get(make_format_key());
  const error_code code = protocol::get_error_code(reply);
  if (code == error_code::resource_not_found) return 0;
  if (code == error_code::validation) throw_foreign_table(session);
  const json::document response = session.parse_reply(reply);
  const auto item = response.root().find("Item");
  if (!item) return 0;
  const std::int64_t version = read_integer(*item, "version");
  if (version < 1 || version > latest_version) {
    fail(errc::unsupported,
         "the table {} has format {}, but this release of trestle supports formats up to {}; "
         "upgrade trestle",
         session.get_table_name(), version, latest_version);
  }
  return version;
}

void apply_migrations(const table_session& session, std::span<const migration> migrations) {
  const std::int64_t latest_version = std::ssize(migrations);
  std::int64_t version = read_table_version(session, latest_version);
  // Creating a table takes longer than a typical deadline.
  ports::call_context context = session.get_context();
  context.deadline = no_deadline;
  const table_session untimed_session = session.with_context(context);
  for (int wait_count = 0; version < latest_version;
       version = read_table_version(untimed_session, latest_version)) {
    const migration& step = migrations[static_cast<std::size_t>(version)];
    if (!migration_attempt{untimed_session, step, version + 1}.try_apply() &&
        !sleep_for(context, get_backoff(wait_count++, 20ms, 1s))) {
      fail(errc::unavailable, "a stop was requested while waiting for migration {} of the table {}",
           version + 1, session.get_table_name());
    }
  }
}

std::string format_migrations(std::string_view table_name, std::span<const migration> migrations) {
  json::writer metadata;
  metadata.begin_object().begin_array("TrestleMigrations");
  for (const auto& [index, step] : std::views::enumerate(migrations)) {
    const std::vector items = encode_migration(table_name, step, index + 1);
    metadata.write_value(
        json::object("Version", index + 1, "TransactItems", items | json::as_encoded));
  }
  metadata.end_array().end_object();
  return protocol::make_cloudformation_template(table_name, migrations.back().schema,
                                                metadata.get_text()) +
         '\n';
}

}  // namespace trestle::dynamodb
