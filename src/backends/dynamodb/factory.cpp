#include "backends/dynamodb/factory.hpp"

#include <utility>

#include "backends/dynamodb/stores/committer.hpp"
#include "backends/dynamodb/stores/condition_store.hpp"
#include "backends/dynamodb/stores/job_store.hpp"
#include "backends/dynamodb/transport/client.hpp"
#include "backends/dynamodb/transport/credential_chain.hpp"
#include "backends/dynamodb/transport/endpoints.hpp"
#include "core/fail.hpp"
#include "runtime/local_notifier.hpp"

namespace trestle::dynamodb {
namespace {

constexpr int max_attempts_limit = 100;

void validate_url_components(const url& location) {
  if (!location.user.empty() || !location.password.empty()) {
    fail(errc::invalid_argument,
         "invalid URL: dynamodb:// takes no user or password; credentials come from the "
         "environment, a profile or options.credentials");
  }
  if (location.port || (!location.path.empty() && location.path != "/")) {
    fail(errc::invalid_argument,
         "invalid URL: write dynamodb://REGION, or for another server "
         "dynamodb://REGION?endpoint=http://HOST:PORT");
  }
}

client_options parse_client_options(url& location, const options& settings) {
  validate_url_components(location);
  client_options client;
  const auto endpoint = location.take_parameter("endpoint");
  const auto profile = location.take_parameter("profile");
  client.timeout = location.take_period("timeout", client.timeout);
  // A transaction's token expires after that, so a later retry would be applied again.
  if (client.timeout > std::chrono::minutes{10}) {
    fail(errc::invalid_argument, "invalid URL: timeout is {}ms, but must be at most 10min",
         client.timeout.count());
  }
  client.http.connect_timeout =
      location.take_period("connect_timeout", client.http.connect_timeout);
  const auto max_attempts = location.take_integer("max_attempts", 1, max_attempts_limit);
  if (const auto concurrency = location.take_integer("concurrency", 1, 256)) {
    client.concurrency = static_cast<std::size_t>(*concurrency);
  }
  location.reject_unknown_parameters();

  aws_config config{profile};
  client.region =
      find_region(config, location.host.empty() ? std::nullopt : std::optional{location.host});
  client.endpoint = find_endpoint(config, "dynamodb", client.region, endpoint);
  client.http.ca_bundle = config.expand_home(config.get_string("AWS_CA_BUNDLE").value_or(""));
  client.max_attempts = max_attempts ? static_cast<int>(*max_attempts)
                                     : config.get_integer("AWS_MAX_ATTEMPTS", max_attempts_limit)
                                           .value_or(client.max_attempts);
  client.credentials = settings.credentials
                           ? wrap_credential_provider(settings.credentials)
                           : make_credential_chain(std::move(config), client.region, client.http);
  return client;
}

}  // namespace

void attach_queue_stores(ports::backend& backend, std::string table_name,
                         std::vector<migration> migrations) {
  const auto table = std::make_shared<queue_table>(
      table_resources{std::move(table_name), backend.items, backend.runtime,
                      backend.options.batch_stall_timeout},
      std::move(migrations));
  const auto directory = std::make_shared<queue_directory>();
  backend.jobs = std::make_shared<job_store>(table, directory);
  backend.conditions = make_condition_store(table);
  backend.committer = make_committer(table, directory, backend.notifier);
}

void initialize_backend(url& location, ports::backend& backend) {
  std::string table_name = location.take_parameter("queue_table").value_or("trestle_queues");
  const auto poll_interval = location.take_period("poll_interval", std::chrono::seconds{1});
  backend.items = make_client(backend.runtime, parse_client_options(location, backend.options));
  backend.notifier = std::make_shared<local_notifier>(poll_interval);
  attach_queue_stores(backend, std::move(table_name));
}

}  // namespace trestle::dynamodb
