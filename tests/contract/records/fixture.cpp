#include "contract/records/fixture.hpp"

#include <fmt/format.h>

#include <map>

#include "json/document.hpp"
#include "support/test_thread.hpp"

namespace trestle::testing {

records::records()
    : url{get_shared_database(GetParam()).url()},
      db{open(url, {.observer = [count = request_count](const event& /*request*/) { ++*count; }})},
      shop{db.get_backend(), make_unique_name("shop"), layout::native},
      names_{shop.name()} {
  shop.create_if_missing();
}

records::~records() {
  for (const std::string& name : names_) db.table<account>(name).drop();
}

std::string records::format_stored_item(std::string_view pk, std::string_view sk) const {
  const json::document reply{db.request(
      "GetItem",
      fmt::format(
          R"({{"TableName":"{}","ConsistentRead":true,"Key":{{"pk":{{"S":"{}"}},"sk":{{"S":"{}"}}}}}})",
          shop.name(), pk, sk))};
  std::map<std::string_view, std::string> sorted;
  if (const auto item = reply.root().find("Item")) {
    for (const auto [name, value] : item->members()) sorted[name] = value.text();
  }
  std::string text;
  for (const auto& [name, value] : sorted) text += fmt::format("{}={} ", name, value);
  return text;
}

void records::put_item(std::string_view json) const {
  (void)db.request("PutItem", fmt::format(R"({{"TableName":"{}","Item":{}}})", shop.name(), json));
}

std::size_t records::count_items() const {
  const json::document reply{db.request(
      "Scan",
      fmt::format(R"({{"TableName":"{}","Select":"COUNT","ConsistentRead":true}})", shop.name()))};
  return static_cast<std::size_t>(reply.root()["Count"].integer());
}

void run_on_threads(int thread_count, detail::function_ref<void(int)> work) {
  std::vector<test_thread> threads;
  threads.reserve(static_cast<std::size_t>(thread_count));
  for (int index = 0; index < thread_count; ++index) threads.emplace_back([=] { work(index); });
}

INSTANTIATE_TEST_SUITE_P(backends, records, ::testing::ValuesIn(get_all_backends()),
                         get_backend_suffix);

}  // namespace trestle::testing
