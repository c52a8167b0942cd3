#pragma once

#include <gmock/gmock.h>

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "mock_server.hpp"
#include "ports/item_service.hpp"
#include "support/fails.hpp"
#include "support/temporary_directory.hpp"
#include "support/test_thread.hpp"
#include "trestle/options.hpp"

namespace trestle::testing {

/// A test with an empty home directory, no proxy, and no AWS variable but the one that disables
/// instance metadata. `server` stands in for the service.
class aws_environment : public ::testing::Test {
 public:
  aws_environment();
  ~aws_environment() override;

 protected:
  /// An empty value removes the variable.
  void set_variable(const std::string& name, const std::string& value);
  void set_keys(const std::string& id = "FROMENVIRONMENT");
  /// Writes a file below the home directory, and returns its absolute path.
  std::string write_file(const std::string& name, std::string_view text) const;

  /// `parameters` each start with &.
  [[nodiscard]] std::shared_ptr<ports::item_service> open_client(const std::string& parameters = "",
                                                                 options settings = {}) const;
  [[nodiscard]] static std::shared_ptr<ports::item_service> open_client_at(
      const std::string& endpoint, const std::string& parameters = "", options settings = {});

  /// The message of the `error` that `call` throws.
  [[nodiscard]] static std::string get_error_message(detail::function_ref<void()> call);

  temporary_directory home;
  mock_server server;

 private:
  std::map<std::string, std::string> original_values_;
};

inline const ports::item_request read_request{"GetItem", R"({"n":1})", true};
inline const ports::item_request put_request{"PutItem", R"({"n":2})", true};
inline const ports::item_request increment_request{"UpdateItem", R"({"n":3})", false};

/// An error in DynamoDB's form.
[[nodiscard]] mock_response make_error_response(std::string_view code,
                                                std::string_view message = "no", int status = 400);

/// Sends `request`, and returns its number of retries.
[[nodiscard]] std::int64_t count_retries(ports::item_service& items,
                                         const ports::item_request& request);

/// The access key id that signed a request.
[[nodiscard]] std::string get_access_key_id(const recorded_request& request);

}  // namespace trestle::testing
