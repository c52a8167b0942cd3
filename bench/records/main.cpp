// The benchmark subject for the rows about records; see rows.py.
#include "records/customer.hpp"
#include "records/samplers.hpp"

namespace {

/// A record as it is stored, for the canned server to repeat.
void print_item() {
  const auto db = trestle::open("sqlite::memory:");
  const auto table = db.table<bench::customer>("bench");
  table.create_if_missing();
  table.put(bench::make_customer(0));
  fmt::print("{}\n", db.request("Scan", R"({"TableName":"bench"})"));
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  if (arguments.at(0) == "item") print_item();
  if (arguments.at(0) == "client")
    bench::serve_samples(bench::make_client_samplers(arguments.at(1)));
  if (arguments.at(0) == "shapes")
    bench::serve_samples(bench::make_shape_samplers(arguments.at(1)));
  if (arguments.at(0) == "stored")
    bench::serve_samples(bench::make_stored_samplers(arguments.at(1), std::stoll(arguments.at(2))));
} catch (const std::exception& exception) {
  std::fprintf(stderr, "%s\n", exception.what());
  return 1;
}
