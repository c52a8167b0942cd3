#include "engine/requests/multi_item.hpp"

#include "protocol/requests.hpp"

namespace trestle::engine {

void check_transaction_size(std::size_t bytes) {
  if (bytes > std::size_t{4} << 20) refuse("Transaction request cannot be larger than 4 MB");
}

void refuse_batch_duplicates() { refuse("Provided list of item keys contains duplicates"); }

void refuse_transaction_duplicates() {
  refuse("Transaction request cannot include multiple operations on one item");
}

std::vector<table_request> take_request_items(parameter_reader& parameters,
                                              std::string_view operation_name) {
  std::vector<table_request> tables;
  if (const auto all = parameters.take_member(parameters.require_member("RequestItems"))) {
    if (all->members().empty()) {
      refuse("The requestItems parameter is required for {}", operation_name);
    }
    for (const auto [label, content] : all->members()) {
      tables.push_back({label, parameters.take_table_name("RequestItems", label), content});
    }
  }
  parameters.finish();
  return tables;
}

void cancellation_reasons::set_condition_failed(std::size_t index, std::string_view item) {
  reasons_[index] = {protocol::cancellation_code::conditional_check_failed,
                     std::string{condition_failed_message}, std::string{item}};
  is_cancelled_ = true;
}

void cancellation_reasons::set_validation_error(std::size_t index, std::string_view message) {
  reasons_[index] = {protocol::cancellation_code::validation_error, std::string{message}};
  is_cancelled_ = true;
}

ports::item_reply cancellation_reasons::make_error_reply() const {
  std::string codes;
  json::writer members;
  members.begin_array("CancellationReasons");
  for (const auto& [code, message, item] : reasons_) {
    append_list_entry(codes, get_name(code));
    members.begin_object().write_member("Code", get_name(code));
    if (!message.empty()) members.write_member("Message", message);
    if (!item.empty()) members.write_member("Item", json::encoded{item});
    members.end_object();
  }
  return protocol::make_error_reply(
      error_code::transaction_canceled,
      fmt::format(
          "Transaction cancelled, please refer cancellation reasons for specific reasons [{}]",
          codes),
      members.end_array().get_text());
}

}  // namespace trestle::engine
