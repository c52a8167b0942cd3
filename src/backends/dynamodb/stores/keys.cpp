#include "backends/dynamodb/stores/keys.hpp"

#include <fmt/format.h>

#include <limits>
#include <utility>

namespace trestle::dynamodb {
namespace {

std::string escape_name(std::string_view name) {
  std::string escaped;
  for (const char character : name) {
    if (character > ' ' && character <= '~' && character != '%' && character != '/') {
      escaped += character;
    } else {
      escaped += fmt::format("%{:02X}", static_cast<unsigned char>(character));
    }
  }
  return escaped;
}

std::string format_sort_key(storage_state state, std::int64_t rank, job_id id) {
  return fmt::format("{}{:016}{:019}", static_cast<char>(state), rank, id);
}

}  // namespace

void item_key::write_members(json::writer& out) const {
  out.write_members("pk", json::object("S", partition), "sk", json::object("S", sort));
}

void item_key::operator()(json::writer& out) const {
  write_members(out.begin_object());
  out.end_object();
}

item_key make_format_key() { return {"trestle", "format"}; }

item_key make_directory_key(std::string_view queue) {
  return {std::string{directory_partition}, escape_name(queue)};
}

std::string make_shard_partition(std::string_view queue, int shard_index) {
  return fmt::format("jobs/{}/{}", escape_name(queue), shard_index);
}

item_key make_counter_key(std::string_view queue, int shard_index) {
  return {make_shard_partition(queue, shard_index), "counter"};
}

item_key make_job_key(std::string_view queue, job_id id) {
  return make_job_key_in_shard(make_shard_partition(queue, static_cast<int>(id % id_stride)), id);
}

item_key make_job_key_in_shard(std::string partition, job_id id) {
  return {std::move(partition), fmt::format("{:019}", id)};
}

item_key make_deduplication_key(std::string_view queue, std::string_view key) {
  return {fmt::format("key/{}/{}", escape_name(queue), escape_name(key)), "key"};
}

item_key make_waiter_list_key(std::string_view condition) {
  return {"condition/" + escape_name(condition), "line"};
}

std::string get_lower_bound(storage_state state) { return {static_cast<char>(state)}; }

std::string get_upper_bound(storage_state state) { return get_lower_bound(state) + '~'; }

std::string make_timed_sort_key(service_time time, job_id id) {
  constexpr service_time max_rank = 9'999'999'999'999'999;
  return format_sort_key(storage_state::timed, max_rank - time, id);
}

std::string make_ready_sort_key(std::int32_t priority, job_id id) {
  return format_sort_key(storage_state::ready,
                         std::int64_t{std::numeric_limits<std::int32_t>::max()} - priority, id);
}

std::string make_dead_sort_key(job_id id) { return format_sort_key(storage_state::dead, 0, id); }

std::string make_finished_sort_key(service_time expiry_time, job_id id) {
  return format_sort_key(storage_state::finished, expiry_time, id);
}

// Sort keys are unique and of equal length.
std::string get_successor(std::string sort_key) { return std::move(sort_key) + '0'; }

}  // namespace trestle::dynamodb
