#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <string>
#include <vector>

#include "support/temporary_directory.hpp"
#include "support/test_thread.hpp"
#include "trestle/database.hpp"
#include "trestle/table.hpp"

namespace trestle::testing {
namespace {

struct page_counter {
  std::string page;
  std::int64_t view_count = 0;
};

constexpr auto describe(tag<page_counter> /*type*/) {
  return schema{field<&page_counter::page>("page"), field<&page_counter::view_count>("view_count"),
                primary("counter", shard<4, &page_counter::page>, range<&page_counter::page>)};
}

TEST(dynamodb_fork, a_table_handle_works_in_the_child) {
  const database db = open(get_server_variable("TRESTLE_DYNAMODB_URL"));
  const auto counters = db.table<page_counter>(make_unique_name("fork"));
  counters.create_if_missing();
  std::vector<page_counter> records;
  records.reserve(60);
  for (int index = 0; index < 60; ++index) records.push_back({std::to_string(index)});
  counters.put_many(records);  // Starts threads and connections that the child does not have.

  const pid_t child = fork();
  if (child == 0) {
    report_exceptions([&] {
      counters.put_many(records);
      const auto increment = [](page_counter& record) { ++record.view_count; };
      EXPECT_TRUE(counters.modify(key{records[0]}, increment));
      EXPECT_EQ(counters.query<page_counter>().to_vector().size(), records.size());
    });
    _exit(HasFailure() ? 1 : 0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_EQ(counters.get(key{records[0]})->view_count, 1);
  counters.drop();
}

}  // namespace
}  // namespace trestle::testing
