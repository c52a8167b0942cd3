#pragma once

#include <gmock/gmock.h>

#include <atomic>
#include <memory>
#include <string>

#include "support/backends.hpp"
#include "support/fails.hpp"
#include "support/shop_model.hpp"

namespace trestle::testing {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::UnorderedElementsAre;

/// Calls `work` with each index below `thread_count`, each on its own thread.
void run_on_threads(int thread_count, detail::function_ref<void(int)> work);

/// A new table for each test, on each backend.
class records : public ::testing::TestWithParam<backend> {
 public:
  records();
  ~records() override;

 protected:
  /// The test's table, seen through other declarations.
  template <class... Entities>
  [[nodiscard]] table<Entities...> open_as() const {
    return db.table<Entities...>(shop.name());
  }

  /// Another table, not yet created, that is dropped with the test.
  template <class... Entities>
  [[nodiscard]] table<Entities...> make_other_table(layout format = layout::native) {
    return db.table<Entities...>(names_.emplace_back(make_unique_name("other")), format);
  }

  /// The stored item as "name=JSON " in order of name; empty if there is none.
  [[nodiscard]] std::string format_stored_item(std::string_view pk, std::string_view sk) const;
  void put_item(std::string_view json) const;
  [[nodiscard]] std::size_t count_items() const;

  /// The number of requests that `db` has made.
  std::shared_ptr<std::atomic<int>> request_count = std::make_shared<std::atomic<int>>(0);
  std::string url;
  database db;
  shop_table shop;

 private:
  std::vector<std::string> names_;
};

}  // namespace trestle::testing
