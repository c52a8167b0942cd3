#include "aws_environment.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <fstream>

#include "backends/dynamodb/transport/http_url.hpp"
#include "json/writer.hpp"
#include "ports/backend.hpp"
#include "trestle/database.hpp"

namespace trestle::testing {
namespace {

void assign_variable(const std::string& name, const std::string& value) {
  if (value.empty()) {
    unsetenv(name.c_str());
  } else {
    setenv(name.c_str(), value.c_str(), 1);
  }
}

}  // namespace

aws_environment::aws_environment() {
  std::vector<std::string> names;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    names.emplace_back(text.substr(0, text.find('=')));
  }
  for (const std::string& name : names) {
    if (name.starts_with("AWS_") || dynamodb::to_lower_case(name).ends_with("_proxy"))
      set_variable(name, "");
  }
  set_variable("HOME", home.path());
  set_variable("AWS_EC2_METADATA_DISABLED", "true");
}

aws_environment::~aws_environment() {
  for (const auto& [name, value] : original_values_) assign_variable(name, value);
}

void aws_environment::set_variable(const std::string& name, const std::string& value) {
  const char* const before = std::getenv(name.c_str());
  original_values_.emplace(name, before != nullptr ? before : "");
  assign_variable(name, value);
}

void aws_environment::set_keys(const std::string& id) {
  set_variable("AWS_ACCESS_KEY_ID", id);
  set_variable("AWS_SECRET_ACCESS_KEY", "private-secret-key");
}

std::string aws_environment::write_file(const std::string& name, std::string_view text) const {
  const std::filesystem::path path = home.path() / name;
  create_directories(path.parent_path());
  std::ofstream{path, std::ios::binary} << text;
  return path;
}

std::shared_ptr<ports::item_service> aws_environment::open_client(const std::string& parameters,
                                                                  options settings) const {
  return open_client_at(server.get_url(), parameters, std::move(settings));
}

std::shared_ptr<ports::item_service> aws_environment::open_client_at(const std::string& endpoint,
                                                                     const std::string& parameters,
                                                                     options settings) {
  return trestle::open("dynamodb://eu-west-1?endpoint=" + endpoint + parameters,
                       std::move(settings))
      .get_backend()
      ->items;
}

std::string aws_environment::get_error_message(detail::function_ref<void()> call) {
  try {
    call();
  } catch (const error& thrown) {
    return thrown.what();
  }
  ADD_FAILURE() << "nothing was thrown";
  return {};
}

mock_response make_error_response(std::string_view code, std::string_view message, int status) {
  const std::string type = fmt::format("com.amazonaws.dynamodb#{}", code);
  return {.status = status, .body = json::encode(json::object("__type", type, "message", message))};
}

std::int64_t count_retries(ports::item_service& items, const ports::item_request& request) {
  ports::usage_meter meter;
  ports::item_request metered_request = request;
  metered_request.context.meter = &meter;
  EXPECT_EQ(items.call(metered_request).failure, "");
  return meter.retry_count;
}

std::string get_access_key_id(const recorded_request& request) {
  const std::string& header = request.headers.at("authorization");
  const std::size_t start = header.find('=') + 1;
  return header.substr(start, header.find('/') - start);
}

}  // namespace trestle::testing
