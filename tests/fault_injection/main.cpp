// Runs every scenario on every backend: once, or repeatedly for --minutes.
#include <fmt/format.h>
#include <getopt.h>

#include <array>
#include <charconv>
#include <csignal>
#include <cstdlib>
#include <future>
#include <optional>
#include <vector>

#include "backends/dynamodb/transport/http_url.hpp"
#include "child_process.hpp"
#include "core/loopback.hpp"
#include "core/url.hpp"
#include "scenario.hpp"

namespace trestle::torture {
namespace {

constexpr const char* usage =
    "usage: torture [--seed N] [--minutes M] [--only SCENARIO]\n"
    "Without --minutes, each scenario runs once. It needs the servers of `./dev up`.\n"
    "Scenarios: records, queue, condition, network, crash_recovery, notification_recovery";

struct scenario {
  std::string_view name;
  void (*run)(scenario_context&);
};
constexpr auto scenarios =
    std::to_array<scenario>({{"records", check_record_model},
                             {"queue", check_queue_model},
                             {"condition", check_condition_model},
                             {"network", check_network_faults},
                             {"crash_recovery", check_crash_recovery},
                             {"notification_recovery", check_notification_recovery}});

struct run_options {
  std::uint64_t seed = std::random_device{}();
  std::uint16_t minutes = 0;
  std::string_view scenario_name;
  steady_clock::time_point start = steady_clock::now();

  [[nodiscard]] steady_clock::time_point get_deadline() const { return start + 1min * minutes; }
};

bool parse_number(std::string_view text, auto& number) {
  const auto [end, error_code] = std::from_chars(text.begin(), text.end(), number);
  return error_code == std::errc{} && end == text.end();
}

std::optional<run_options> parse_arguments(int argc, char** argv) {
  constexpr auto flags = std::to_array<option>({{"seed", required_argument, nullptr, 's'},
                                                {"minutes", required_argument, nullptr, 'm'},
                                                {"only", required_argument, nullptr, 'o'},
                                                {}});
  run_options settings;
  for (int flag = 0; (flag = getopt_long(argc, argv, "", flags.data(), nullptr)) != -1;) {
    const bool valid = (flag == 's' && parse_number(optarg, settings.seed)) ||
                       (flag == 'm' && parse_number(optarg, settings.minutes)) ||
                       (flag == 'o' && std::ranges::count(scenarios, optarg, &scenario::name) == 1);
    if (!valid) return std::nullopt;
    if (flag == 'o') settings.scenario_name = optarg;
  }
  return optind == argc ? std::optional{settings} : std::nullopt;
}

/// The other tests accept a real DynamoDB, but faults are only injected in front of a local one.
bool is_dynamodb_on_loopback() {
  const auto endpoint =
      url{testing::get_server_variable("TRESTLE_DYNAMODB_URL")}.take_parameter("endpoint");
  return endpoint && is_loopback_host(dynamodb::http_url::parse(*endpoint, "endpoint").host);
}

void run_scenario(const scenario& selected, scenario_context& context, int iteration) {
  try {
    selected.run(context);
  } catch (const std::exception& exception) {
    context.statistics.report_violation(fmt::format("{}, {}, iteration {}: {}",
                                                    testing::get_backend_name(context.kind),
                                                    selected.name, iteration, exception.what()));
  }
}

void run_backend(backend kind, const run_options& settings, run_statistics& statistics) {
  if (kind == backend::dynamodb && !is_dynamodb_on_loopback()) {
    return testing::print_line("DynamoDB is skipped: its endpoint is not on loopback");
  }
  std::optional<testing::private_server> server;
  if (kind == backend::mariadb || kind == backend::mysql) server.emplace(kind);
  random_generator seeds{settings.seed * 4 + static_cast<std::uint64_t>(kind)};
  for (int iteration = 1; iteration == 1 || steady_clock::now() < settings.get_deadline();
       ++iteration) {
    std::optional<testing::temporary_database> temporary;
    const std::string database_url = server ? server->url() : temporary.emplace(kind).url();
    for (const scenario& selected : scenarios) {
      scenario_context context{.kind = kind,
                               .url = database_url,
                               .name = testing::make_unique_name(selected.name),
                               .server = server ? &*server : nullptr,
                               .deadline_tolerance = settings.minutes == 0 ? 60s : 10s,
                               .random = random_generator{seeds.generate_seed()},
                               .statistics = statistics};
      if (iteration > 1 && steady_clock::now() >= settings.get_deadline()) return;
      if (settings.scenario_name.empty() || settings.scenario_name == selected.name)
        run_scenario(selected, context, iteration);
    }
  }
}

int run_all_backends(const run_options& settings) {
  testing::print_line(fmt::format("seed={}", settings.seed));
  run_statistics statistics;
  std::vector<std::pair<backend, std::future<void>>> runs;
  for (const backend kind : testing::get_all_backends()) {
    runs.emplace_back(kind, std::async(std::launch::async, run_backend, kind, std::cref(settings),
                                       std::ref(statistics)));
  }
  for (auto& [kind, run] : runs) {
    if (run.wait_until(settings.get_deadline() + 10min) == std::future_status::timeout) {
      statistics.report_violation(
          fmt::format("{}: a call never returned", testing::get_backend_name(kind)));
      statistics.print_summary();
      std::_Exit(1);
    }
    try {
      run.get();
    } catch (const std::exception& exception) {
      statistics.report_violation(
          fmt::format("{} cannot run: {}", testing::get_backend_name(kind), exception.what()));
    }
  }
  return statistics.print_summary() ? 0 : 1;
}

}  // namespace
}  // namespace trestle::torture

int main(int argc, char** argv) try {
  using namespace trestle::torture;
  std::signal(SIGPIPE, SIG_IGN);
  if (argc > 1 && argv[1] == child_process_flag) run_child_process({argv + 2, argv + argc});
  if (const auto settings = parse_arguments(argc, argv)) return run_all_backends(*settings);
  std::fprintf(stderr, "%s\n", usage);
  return 2;
} catch (const std::exception& exception) {
  std::fprintf(stderr, "torture: %s\n", exception.what());
  return 1;
}
