#include <queue>
#include <utility>

#include "records/reading/item_source.hpp"
#include "records/reading/page_stream.hpp"

namespace trestle::records {
namespace {

class merged_source final : public item_source {
 public:
  merged_source(const read_plan& plan, resume_position start, request_budget budget)
      : plan_{plan}, budget_{budget}, heads_{comes_later{plan.get_criteria().descending}} {
    if (!start.open_streams.empty()) resumed_ = std::move(start.open_streams.front());
    streams_.reserve(plan.get_end_stream());
    for (std::size_t id = 0; id < plan.get_end_stream(); ++id) {
      if (resumed_ && resumed_->stream != id) {
        streams_.emplace_back(plan, id, key_position{}, resumed_->position.front());
      } else {
        streams_.emplace_back(plan, id, resumed_ ? resumed_->position : key_position{});
      }
    }
  }

  std::optional<json::value> read_next_item() override {
    if (!std::exchange(is_started_, true)) read_first_pages();
    while (!heads_.empty()) {
      page_stream& stream = streams_[heads_.top().stream];
      const bool was_returned = resumed_ && stream.get_id() < resumed_->stream &&
                                heads_.top().key == resumed_->position.front();
      if (!was_returned) last_stream_ = &stream;
      if (stream.has_item()) {
        heads_.pop();
        prefetch_page(stream);
        const json::value item = stream.take_item();
        enqueue_stream(stream);
        if (!was_returned) return item;
        continue;
      }
      stream.skip_to_page_end();
      if (!was_returned && !budget_.allows_request()) break;
      heads_.pop();
      try {
        read_next_page(stream);
      } catch (...) {
        enqueue_stream(stream);  // So that the cursor still has this shard's remainder.
        throw;
      }
      enqueue_stream(stream);
    }
    return std::nullopt;
  }

  [[nodiscard]] std::optional<resume_position> get_resume_position() const override {
    if (is_started_ && heads_.empty()) return std::nullopt;
    resume_position remainder;
    if (last_stream_ != nullptr) {
      remainder.open_streams.push_back({last_stream_->get_id(), last_stream_->get_position()});
    } else if (resumed_) {
      remainder.open_streams.push_back(*resumed_);
    }
    return remainder;
  }

 private:
  /// A stream's next item; or, when its page is used up, the key where that page ended.
  struct head {
    std::string_view key;
    std::size_t stream;
  };
  struct comes_later {
    bool descending;
    bool operator()(const head& left, const head& right) const {
      const auto order = left.key <=> right.key;
      if (order == 0) return left.stream > right.stream;
      return descending ? order < 0 : order > 0;
    }
  };

  /// A page of every shard is held at once, so the more shards, the shorter the pages.
  [[nodiscard]] std::size_t get_page_size() const {
    constexpr std::size_t max_buffered_item_count = 8192;
    const std::size_t requested_count =
        std::min(budget_.get_limit().value_or(max_buffered_item_count), max_buffered_item_count);
    return std::min(requested_count, 2 * requested_count / streams_.size() + 4);
  }

  void enqueue_stream(const page_stream& stream) {
    if (stream.has_item()) {
      heads_.push(
          {get_string_attribute(stream.peek_item(), plan_.get_position_attributes().front()),
           stream.get_id()});
    } else if (!stream.is_exhausted()) {
      heads_.push({stream.get_page_end().front(), stream.get_id()});
    }
  }

  void read_first_pages() {
    for (page_stream& stream : streams_) {
      budget_.count_request();
      stream.request_page(get_page_size());
    }
    run_requests_in_parallel(*plan_.get_table().backend, streams_.size(),
                             [&](std::size_t id) { streams_[id].receive_page(); });
    for (const page_stream& stream : streams_) enqueue_stream(stream);
  }

  void prefetch_page(page_stream& stream) {
    if (budget_.should_prefetch() && stream.get_taken_count() > 0 && stream.can_request_page() &&
        prefetch_count_ + 1 < plan_.get_table().backend->items->get_concurrency()) {
      stream.prefetch_page(get_page_size());
      ++prefetch_count_;
    }
  }

  void read_next_page(page_stream& stream) {
    if (stream.is_page_requested()) {
      --prefetch_count_;
    } else {
      budget_.count_request();
      budget_.double_limit();
      stream.request_page(get_page_size());
    }
    stream.receive_page();
  }

  const read_plan& plan_;
  request_budget budget_;
  std::optional<stream_position> resumed_;
  std::vector<page_stream> streams_;
  std::priority_queue<head, std::vector<head>, comes_later> heads_;
  /// The stream whose position is that of the merge.
  const page_stream* last_stream_ = nullptr;
  /// The number of background requests in flight.
  std::size_t prefetch_count_ = 0;
  bool is_started_ = false;
};

}  // namespace

std::unique_ptr<item_source> make_merged_source(const read_plan& plan, resume_position start,
                                                request_budget budget) {
  return std::make_unique<merged_source>(plan, std::move(start), budget);
}

}  // namespace trestle::records
