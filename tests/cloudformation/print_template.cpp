#include <iostream>

#include "support/shop_model.hpp"

int main() try {
  using namespace trestle::testing;
  std::cout
      << trestle::open("sqlite::memory:").table<account, order, session>("shop").cloudformation();
} catch (const std::exception& exception) {
  std::cerr << exception.what() << '\n';
  return 1;
}
