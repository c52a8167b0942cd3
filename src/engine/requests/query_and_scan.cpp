#include "engine/requests/key_conditions.hpp"
#include "engine/requests/page_reader.hpp"

namespace trestle::engine {
namespace {

class query final : public command {
 public:
  explicit query(parameter_reader& parameters)
      : is_descending_{!parameters.take_boolean("ScanIndexForward").value_or(true)},
        legacy_{parameters.has_member("KeyConditionExpression")
                    ? std::nullopt
                    : parameters.take_member("KeyConditions")},
        page_{parameters, true},
        conditions_{page_.expressions.key_condition, legacy_} {}

  ports::item_reply execute(request_context& context) const override {
    page_reader reader{page_, context};
    const key_encoder encoder = reader.get_key_encoder();
    ports::row_range range = conditions_.get_range(encoder);
    check_filter(encoder.get_keys());
    const auto start = reader.encode_start_key();
    if (start && !contains_key(range, *start)) {
      if (!contains_key(conditions_.get_range_in_partition(encoder, *page_.start), *start)) {
        refuse("The provided starting key does not match the range key predicate");
      }
      refuse("The provided starting key is outside query boundaries based on provided conditions");
    }
    return reader.read_page(std::move(range), start, is_descending_);
  }

 private:
  void check_filter(const key_schema& keys) const {
    const auto& filter = page_.expressions.condition;
    for (const key_attribute& part : get_key_parts(keys)) {
      if (filter && filter->references_attribute(part.name)) {
        refuse(
            "Filter Expression can only contain non-primary key attributes: Primary key attribute: "
            "{}",
            part.name);
      }
    }
  }

  bool is_descending_;
  std::optional<json::value> legacy_;
  page_request page_;
  key_conditions conditions_;
};

class scan final : public command {
 public:
  explicit scan(parameter_reader& parameters)
      : segment_{parameters.take_integer("Segment", 0, max_segment_count - 1)},
        segment_count_{parameters.take_integer("TotalSegments", 1, max_segment_count)},
        page_{parameters, false} {
    if (segment_ && !segment_count_) {
      refuse(
          "The TotalSegments parameter is required but was not present in the request when Segment "
          "parameter is present");
    }
    if (segment_count_ && !segment_) {
      refuse(
          "The Segment parameter is required but was not present in the request when parameter "
          "TotalSegments is present");
    }
    if (segment_count_ && *segment_ >= *segment_count_) {
      refuse(
          "The Segment parameter is zero-based and must be less than parameter TotalSegments: "
          "Segment: {} is not less than TotalSegments: {}",
          *segment_, *segment_count_);
    }
  }

  ports::item_reply execute(request_context& context) const override {
    page_reader reader{page_, context};
    ports::row_range range = reader.get_key_encoder().get_segment_range(segment_.value_or(0),
                                                                        segment_count_.value_or(1));
    const auto start = reader.encode_start_key();
    if (start && !contains_key(range, *start)) {
      refuse(
          "The provided starting key is invalid: Invalid ExclusiveStartKey. Please use "
          "ExclusiveStartKey with correct Segment. TotalSegments: {} Segment: {}",
          segment_count_.value_or(1), segment_.value_or(0));
    }
    return reader.read_page(std::move(range), start, false);
  }

 private:
  static constexpr std::int64_t max_segment_count = 1'000'000;

  std::optional<std::int64_t> segment_;
  std::optional<std::int64_t> segment_count_;
  page_request page_;
};

}  // namespace

command_ptr parse_query(parameter_reader& parameters) {
  return std::make_unique<query>(parameters);
}
command_ptr parse_scan(parameter_reader& parameters) { return std::make_unique<scan>(parameters); }

}  // namespace trestle::engine
