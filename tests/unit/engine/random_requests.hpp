#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <random>
#include <string>
#include <string_view>

namespace trestle::testing {

struct random_request {
  std::string operation;
  /// Single-quoted, as `client` takes them.
  std::string members;
};

/// Requests on one table with a random schema. They use few keys, names and values, so that they
/// often access the same items; about one in three is invalid.
class random_requests {
 public:
  random_requests(std::uint32_t seed, std::string table);

  [[nodiscard]] std::string make_table_definition();
  [[nodiscard]] random_request make_request();

 private:
  std::size_t pick_index(std::size_t bound) { return random_() % bound; }
  bool has_chance_one_in(std::size_t denominator) { return pick_index(denominator) == 0; }
  std::string pick_one(std::initializer_list<std::string_view> choices);
  std::string make_list(std::size_t max_count, std::string (random_requests::*make_element)());
  std::string make_optional_member(std::string_view member,
                                   std::initializer_list<std::string_view> choices);

  std::string make_scalar(std::string_view type);
  std::string make_content(std::string_view type, int depth);
  std::string make_value(int depth = 0);
  std::string make_key_value(char attribute);
  std::string make_key();
  std::string make_item();

  std::string make_path();
  std::string bind_value(std::string value);
  std::string make_operand();
  std::string make_comparison();
  std::string make_condition(int depth = 0);
  std::string make_assignment();
  std::string make_update();
  std::string make_key_condition(char partition, char sort);
  std::string make_expression(std::string_view parameter, std::string text);
  std::string make_projection();
  std::string make_placeholders();

  std::string make_write(std::string_view kind);
  std::string make_get();
  std::string make_page(bool is_query);
  std::string make_batch_element();
  std::string make_transaction_write();
  std::string make_transaction_get();

  std::mt19937 random_;
  std::string table_;
  /// Of the keys: p and s of the table, g and r of its global index, and q of its local one.
  std::map<char, std::string> key_types_;
  bool has_sort_key_;
  std::map<std::string, std::string> names_;
  std::map<std::string, std::string> values_;
};

}  // namespace trestle::testing
