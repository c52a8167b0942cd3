#include "backends/dynamodb/stores/queue_directory.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

#include "backends/dynamodb/stores/shard_writes.hpp"
#include "core/fail.hpp"
#include "core/random_id.hpp"

namespace trestle::dynamodb {
namespace {

constexpr std::chrono::seconds shard_count_lifetime{10};
constexpr std::size_t max_cached_queue_count = 10'000;

int parse_shard_count(json::value directory_item) {
  const std::int64_t shard_count = read_integer(directory_item, "shards");
  if (shard_count < 1 || shard_count > id_stride) {
    fail(errc::invalid_data, "queue {} is stored with {} shards; expected 1 to {}",
         quote_excerpt(read_bytes(directory_item, "queue_name")), shard_count, id_stride);
  }
  return static_cast<int>(shard_count);
}

int read_shard_count(const table_session& session, const std::string& queue, queue_hints& hints) {
  const json::document response = session.parse_reply(session.send_get(make_directory_key(queue)));
  const auto item = response.root().find("Item");
  const int shard_count = item ? parse_shard_count(*item) : 0;
  if (shard_count > hints.shard_count) hints.shard_count = shard_count;
  hints.shard_count_expiry = make_deadline(shard_count_lifetime);
  return shard_count;
}

}  // namespace

// The random start makes processes begin at different shards.
queue_hints::queue_hints()
    : push_sequence{static_cast<std::size_t>(generate_random_id())},
      claim_sequence{push_sequence.load()} {}

std::shared_ptr<queue_hints> queue_directory::get_hints(const std::string& queue) {
  const std::scoped_lock lock{mutex_};
  if (hints_.size() > max_cached_queue_count) hints_.clear();
  std::shared_ptr<queue_hints>& hints = hints_[queue];
  if (!hints) hints = std::make_shared<queue_hints>();
  return hints;
}

std::vector<std::string> queue_directory::read_partitions(const table_session& session,
                                                          const ports::queue_id& queue) {
  const int shard_count = read_shard_count(session, queue.name, *get_hints(queue.name));
  std::vector<std::string> partitions;
  partitions.reserve(static_cast<std::size_t>(shard_count));
  for (int index = 0; index < shard_count; ++index) {
    partitions.push_back(make_shard_partition(queue.name, index));
  }
  return partitions;
}

void queue_directory::visit_shards(
    const table_session& session, const ports::queue_id& queue,
    detail::function_ref<void(const table_session&, const std::string&)> visit) {
  const std::vector<std::string> partitions = read_partitions(session, queue);
  session.run_parallel(partitions.size(), [&](const table_session& task, std::size_t index) {
    visit(task, partitions[index]);
  });
}

job_id queue_directory::reserve_ids(const table_session& session, const ports::queue_id& queue,
                                    std::size_t count) {
  const auto hints = get_hints(queue.name);
  if (hints->shard_count < queue.shards) {
    apply_write(session, item_write{item_write::kind::update, make_directory_key(queue.name)}
                             .set_attribute("queue_name", queue.name)
                             .set_attribute("shards", queue.shards)
                             .set_condition("attribute_not_exists(pk) OR shards < :shards"));
    if (hints->shard_count < queue.shards) hints->shard_count = queue.shards;
  }
  const auto shard_index =
      static_cast<int>(hints->push_sequence++ % static_cast<std::size_t>(queue.shards));
  const auto increment = static_cast<std::int64_t>(count);
  // If this is applied twice, the ids only have a gap.
  const write_result result = apply_write(
      session, item_write{item_write::kind::update, make_counter_key(queue.name, shard_index)}
                   .increment_attribute("issued", increment)
                   .return_updated_item());
  const std::int64_t last_number = read_integer(result.response.root()["Attributes"], "issued");
  return (last_number - increment + 1) * id_stride + shard_index;
}

int get_cached_shard_count(const table_session& session, const ports::queue_id& queue,
                           queue_hints& hints) {
  if (steady_clock::now() >= hints.shard_count_expiry.load()) {
    read_shard_count(session, queue.name, hints);
  }
  return std::max(queue.shards, hints.shard_count.load());
}

std::vector<ports::queue_id> read_queue_list(const table_session& session) {
  std::vector<ports::queue_id> queues;
  std::string start_key;
  while (true) {
    json::writer request = session.begin_request();
    request.write_members("ConsistentRead", true, "KeyConditionExpression", "pk = :pk");
    request.write_member("ExpressionAttributeValues",
                         json::object(":pk", attribute_value{directory_partition}));
    if (!start_key.empty()) request.write_member("ExclusiveStartKey", json::encoded{start_key});
    const json::document page =
        session.parse_reply(session.send_request(protocol::operation::query, std::move(request)));
    for (const json::value item : page.root()["Items"].elements()) {
      queues.push_back({read_bytes(item, "queue_name"), parse_shard_count(item)});
    }
    const auto last_key = page.root().find("LastEvaluatedKey");
    if (!last_key) return queues;
    start_key = last_key->text();
  }
}

}  // namespace trestle::dynamodb
