#pragma once

#include <gtest/gtest.h>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "ports/backend.hpp"
#include "ports/item_service.hpp"
#include "support/backends.hpp"

namespace trestle::testing {

/// Converts single quotes, which need no escapes in a C++ string, to the double quotes of JSON.
[[nodiscard]] std::string to_double_quotes(std::string_view single_quoted);

/// One handle on a database. Requests are the single-quoted members of a JSON object.
class client {
 public:
  explicit client(const std::string& url, const options& settings = {});

  [[nodiscard]] ports::item_reply send(std::string_view operation, std::string_view members) const;
  /// The reply, single-quoted. An error reply fails the test.
  std::string call(std::string_view operation, std::string_view members) const;
  /// "Type: body" of the error reply, single-quoted; or "accepted".
  [[nodiscard]] std::string get_error(std::string_view operation, std::string_view members) const;
  /// One attribute's text from each item of every page of a Query or Scan.
  [[nodiscard]] std::vector<std::string> collect_attribute(std::string_view operation,
                                                           std::string_view members,
                                                           std::string_view attribute) const;

  [[nodiscard]] const ports::backend& get_backend() const { return *backend_; }

 private:
  std::shared_ptr<const ports::backend> backend_;
};

/// The table "things": keys p (S) and s (N), and a global index "by_g" on g (S) and r (B).
class engine : public ::testing::TestWithParam<backend> {
 protected:
  engine();

  void put_item(std::string_view partition, std::string_view sort,
                std::string_view extra_members = {}) const;
  [[nodiscard]] std::size_t count_items(std::string_view extra_members = {}) const;

  temporary_database storage{GetParam()};
  client db{storage.url()};
};

[[nodiscard]] std::string make_key_attributes(std::string_view partition, std::string_view sort);
/// The TableName and Key members for an item of "things".
[[nodiscard]] std::string make_key_members(std::string_view partition, std::string_view sort);
[[nodiscard]] std::string make_things_definition();

/// Puts the items "0", "1" and so on, each with the attribute `h`. `count_items` is a multiple
/// of 25.
void load_items(const client& db, int count, const std::string& extra_members = {});

inline constexpr const char* add_index_on_h = R"('TableName':'things',
    'AttributeDefinitions':[{'AttributeName':'h','AttributeType':'S'}],
    'GlobalSecondaryIndexUpdates':[{'Create':{'IndexName':'by_h',
      'KeySchema':[{'AttributeName':'h','KeyType':'HASH'}],
      'Projection':{'ProjectionType':'KEYS_ONLY'}}}])";

}  // namespace trestle::testing
