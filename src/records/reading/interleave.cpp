#include <list>
#include <utility>

#include "records/reading/item_source.hpp"
#include "records/reading/page_stream.hpp"

namespace trestle::records {
namespace {

class interleaved_source final : public item_source {
 public:
  interleaved_source(const read_plan& plan, resume_position start, request_budget budget)
      : plan_{plan},
        budget_{budget},
        max_open_count_{plan.get_table().backend->items->get_concurrency()},
        // A limited read may be satisfied by its first streams.
        open_limit_{budget.should_prefetch() ? max_open_count_
                                             : std::min<std::size_t>(max_open_count_, 4)},
        next_stream_{start.next_stream} {
    for (stream_position& open : start.open_streams)
      open_streams_.emplace_back(plan, open.stream, std::move(open.position));
  }

  std::optional<json::value> read_next_item() override {
    while (true) {
      while (open_streams_.size() < open_limit_ && next_stream_ < plan_.get_end_stream()) {
        open_streams_.emplace_back(plan_, next_stream_++, key_position{});
      }
      if (open_streams_.empty()) return std::nullopt;
      page_stream& front = open_streams_.front();
      if (front.has_item()) {
        // A caller that takes a second item is likely to read on.
        if (front.get_taken_count() == 1 && should_prefetch() && front.can_request_page())
          start_request(front, true);
        return front.take_item();
      }
      if (front.is_exhausted()) {
        open_streams_.pop_front();
        open_limit_ = std::min(open_limit_ * 2, max_open_count_);
      } else if (!advance_stream(front)) {
        return std::nullopt;
      }
    }
  }

  [[nodiscard]] std::optional<resume_position> get_resume_position() const override {
    resume_position remainder{.next_stream = next_stream_};
    for (const page_stream& stream : open_streams_) {
      if (!stream.is_exhausted())
        remainder.open_streams.push_back({stream.get_id(), stream.get_position()});
    }
    while (!remainder.open_streams.empty() && remainder.open_streams.back().position.empty() &&
           remainder.open_streams.back().stream + 1 == remainder.next_stream) {
      remainder.open_streams.pop_back();
      --remainder.next_stream;
    }
    if (remainder.open_streams.empty() && remainder.next_stream >= plan_.get_end_stream())
      return std::nullopt;
    return remainder;
  }

 private:
  [[nodiscard]] bool should_prefetch() const {
    return budget_.should_prefetch() && max_open_count_ > 1;
  }

  void start_request(page_stream& stream, bool in_background) {
    budget_.count_request();
    if (in_background) {
      stream.prefetch_page(budget_.get_limit());
    } else {
      stream.request_page(budget_.get_limit());
    }
  }

  /// Call it when the page of `front` is consumed. Returns false if no request is allowed.
  bool advance_stream(page_stream& front) {
    const bool had_items = front.get_taken_count() > 0;
    front.skip_to_page_end();
    // Round-robin keeps a request in flight for every stream. A limited read stays with one stream
    // instead, which keeps its cursor short.
    if (had_items && should_prefetch() && open_streams_.size() > 1) {
      open_streams_.splice(open_streams_.end(), open_streams_, open_streams_.begin());
      return true;
    }
    if (front.can_request_page()) {
      if (!budget_.allows_request()) return false;
      start_request(front, false);
    }
    for (page_stream& other : open_streams_) {
      if (max_open_count_ > 1 && other.can_request_page() && budget_.allows_request())
        start_request(other, true);
    }
    front.receive_page();
    if (!front.get_page_end().empty()) budget_.double_limit();
    if (!front.has_item() && !front.is_exhausted() && should_prefetch()) {
      open_streams_.splice(open_streams_.end(), open_streams_, open_streams_.begin());
    }
    return true;
  }

  const read_plan& plan_;
  request_budget budget_;
  std::size_t max_open_count_;
  std::size_t open_limit_;
  std::size_t next_stream_;
  std::list<page_stream> open_streams_;
};

}  // namespace

std::unique_ptr<item_source> make_interleaved_source(const read_plan& plan, resume_position start,
                                                     request_budget budget) {
  return std::make_unique<interleaved_source>(plan, std::move(start), budget);
}

}  // namespace trestle::records
