#include "records/reading/page_stream.hpp"

#include <utility>

#include "runtime/runtime.hpp"

namespace trestle::records {

page_stream::page_stream(const read_plan& plan, std::size_t id, key_position start,
                         std::string from_sort_key)
    : plan_{&plan},
      id_{id},
      from_sort_key_{std::move(from_sort_key)},
      skipped_until_{start},
      page_end_{std::move(start)} {}

void page_stream::request_page(std::optional<std::size_t> limit) {
  requested_limit_ = limit;
  is_page_requested_ = true;
}

void page_stream::prefetch_page(std::optional<std::size_t> limit) {
  runtime& threads = *plan_->get_table().backend->runtime;
  if (!threads.is_inherited()) {
    prefetch_.emplace(
        threads.get_request_executor(),
        std::packaged_task<ports::item_reply()>{
            [plan = plan_, id = id_, start = page_end_, limit, from_sort_key = from_sort_key_] {
              return plan->fetch_page(id, start, limit, from_sort_key);
            }});
  }
  request_page(limit);
}

void page_stream::receive_page() {
  skip_to_page_end();
  // After an exception, the page can be requested again.
  is_page_requested_ = false;
  auto prefetch = std::move(prefetch_);
  prefetch_.reset();
  page_ = protocol::parse_reply(
      prefetch ? prefetch->get_result()
               : plan_->fetch_page(id_, page_end_, requested_limit_, from_sort_key_),
      plan_->get_table().name);
  const auto items = page_.root()["Items"].elements();
  next_ = items.begin();
  end_ = items.end();
  const auto last_key = page_.root().find("LastEvaluatedKey");
  has_more_pages_ = last_key.has_value();
  if (last_key) page_end_ = plan_->get_position(*last_key);
}

json::value page_stream::take_item() {
  last_taken_ = *next_;
  ++next_;
  ++taken_count_;
  return *last_taken_;
}

void page_stream::skip_to_page_end() {
  skipped_until_ = page_end_;
  last_taken_.reset();
  taken_count_ = 0;
}

key_position page_stream::get_position() const {
  return last_taken_ ? plan_->get_position(*last_taken_) : skipped_until_;
}

}  // namespace trestle::records
