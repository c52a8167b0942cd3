// For `cold_start`: a whole program that reads one record.
#include <cstdio>

#include "records/customer.hpp"

int main(int argc, char** argv) try {
  bench::require(argc == 2);
  const auto found = trestle::open(argv[1]).table<bench::customer>("bench").get(bench::make_key(0));
  std::puts(found.value().email.c_str());
} catch (const std::exception& exception) {
  std::fprintf(stderr, "%s\n", exception.what());
  return 1;
}
