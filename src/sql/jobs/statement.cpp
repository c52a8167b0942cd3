#include "sql/jobs/statement.hpp"

#include <utility>

#include "sql/scalar.hpp"

namespace trestle::sql::jobs {

statement::statement(const job_driver& driver, std::optional<std::int64_t> time)
    : driver_{driver}, time_{time} {
  text_.reserve(512);
  values_.reserve(12);
}

statement& statement::operator<<(std::string_view text) {
  text_ += text;
  return *this;
}

statement& statement::operator<<(std::int64_t value) {
  values_.emplace_back(value);
  return *this << "?";
}

statement& statement::operator<<(storage_state value) {
  text_ += static_cast<char>('0' + std::to_underlying(value));
  return *this;
}

statement& statement::operator<<(bound value) {
  values_.emplace_back(value.bytes);
  return *this << "?";
}

statement& statement::operator<<(bound_or_null value) {
  values_.push_back(value.to_parameter());
  return *this << "?";
}

statement& statement::operator<<(now value) {
  if (!time_) time_ = driver_.get_storage().get_local_time();
  if (time_) return *this << *time_ + value.offset.count();
  *this << driver_.get_dialect().current_time;
  return value.offset.count() == 0 ? *this : *this << " + " << value.offset.count();
}

statement& statement::bind_copy(std::string bytes) {
  return *this << bound{owned_values_.emplace_front(std::move(bytes))};
}

statement& statement::where(std::string_view queue, storage_state state) {
  return *this << " WHERE queue = " << bound{queue} << " AND lane = " << state;
}

statement& statement::where(std::string_view queue, storage_state state,
                            std::span<const job_position> positions) {
  driver_.append_positions(where(queue, state) << " AND ", positions, false);
  return *this;
}

statement& statement::where_leased(std::string_view queue,
                                   std::span<const job_position> positions) {
  driver_.append_positions(where(queue, storage_state::ready) << " AND ", positions, true);
  return *this;
}

void statement::for_each_row(session& reader, detail::function_ref<void(const row&)> visit) const {
  reader.query(text_, values_, [&](const row& result) {
    visit(result);
    return true;
  });
}

std::optional<std::int64_t> statement::query_integer(session& reader) const {
  return sql::query_integer(reader, text_, values_);
}

}  // namespace trestle::sql::jobs
