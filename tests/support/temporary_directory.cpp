#include "support/temporary_directory.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <stdexcept>

#include "trestle/uuid.hpp"

namespace trestle::testing {

temporary_directory::temporary_directory()
    : path_{std::filesystem::temp_directory_path() / make_unique_name("trestle")} {
  std::filesystem::create_directory(path_);
}

temporary_directory::~temporary_directory() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string make_unique_name(std::string_view prefix) {
  return fmt::format("{}_{}", prefix, uuid::random().to_string().substr(24));
}

std::string get_server_variable(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr) {
    throw std::runtime_error{
        fmt::format("{} is not set: use ./dev test, or eval \"$(./dev up)\" first", name)};
  }
  return value;
}

}  // namespace trestle::testing
