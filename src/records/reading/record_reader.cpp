#include "records/reading/record_reader.hpp"

#include <atomic>
#include <utility>

namespace trestle {
namespace records {
namespace {

std::size_t count_stream(const read_plan& plan, std::size_t stream) {
  std::size_t total = 0;
  key_position start;
  while (true) {
    const json::document page =
        protocol::parse_reply(plan.fetch_page(stream, start, {}), plan.get_table().name);
    total += static_cast<std::size_t>(page.root()["Count"].integer());
    const auto last_key = page.root().find("LastEvaluatedKey");
    if (!last_key) return total;
    start = plan.get_position(*last_key);
  }
}

}  // namespace

record_reader::record_reader(read_plan plan, bool as_page)
    : plan_{std::move(plan)}, remaining_row_count_{plan_.get_criteria().limit.value_or(SIZE_MAX)} {
  const auto& cursor = plan_.get_criteria().cursor;
  resume_position start = cursor ? decode_cursor(plan_, *cursor)
                                 : resume_position{.next_stream = plan_.get_first_stream()};
  source_ = (plan_.is_merged() ? make_merged_source : make_interleaved_source)(
      plan_, std::move(start), {plan_.get_criteria(), as_page});
}

bool record_reader::next() {
  while (remaining_row_count_ > 0 && (item_ = source_->read_next_item())) {
    if (const auto type = plan_.match_item(*item_)) {
      alternative_ = *type;
      --remaining_row_count_;
      return true;
    }
  }
  return false;
}

std::optional<std::string> record_reader::cursor() const {
  const auto remainder = source_->get_resume_position();
  return remainder ? std::optional{encode_cursor(plan_, *remainder)} : std::nullopt;
}

}  // namespace records

std::unique_ptr<detail::item_reader> detail::read(const table_ptr& table, selection criteria,
                                                  bool as_page) {
  return std::make_unique<records::record_reader>(
      records::read_plan{{}, table, std::move(criteria), records::read_plan::purpose::rows},
      as_page);
}

std::size_t detail::count(const table_ptr& table, selection criteria) {
  records::read_plan plan{{}, table, std::move(criteria), records::read_plan::purpose::count};
  std::atomic<std::size_t> total = 0;
  if (plan.is_exact()) {
    records::run_requests_in_parallel(
        *table->backend, plan.get_end_stream() - plan.get_first_stream(), [&](std::size_t index) {
          total += records::count_stream(plan, plan.get_first_stream() + index);
        });
  } else {
    for (records::record_reader reader{std::move(plan), false}; reader.next();) ++total;
  }
  return total;
}

}  // namespace trestle
