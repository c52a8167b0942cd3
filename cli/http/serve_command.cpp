#include <cstdint>
#include <cstdio>
#include <latch>
#include <memory>
#include <stop_token>
#include <string>
#include <tuple>

#include "command_groups.hpp"
#include "core/fail.hpp"
#include "core/loopback.hpp"
#include "core/url.hpp"
#include "http/dynamodb_route.hpp"
#include "http/http_server.hpp"
#include "io/interruption.hpp"

namespace trestle::cli {
namespace {

struct serve_arguments {
  std::string host = "127.0.0.1";
  std::uint16_t port = 8000;
  bool allow_other_users = false;
  bool allow_remote = false;
};

exit_code serve_database(const global_options& options, const serve_arguments& arguments) {
  // Most clients try both addresses of "localhost", but some only this one.
  const std::string host = arguments.host == "localhost" ? "127.0.0.1" : arguments.host;
  const bool is_loopback = is_loopback_host(host);
  if (!is_loopback && !arguments.allow_remote) {
    reject_input(
        "--host {} is not a loopback address, and the server has no authentication; add "
        "--allow-remote to serve everyone who can reach it",
        quote_excerpt(host));
  }
  if (url{options.get_url()}.scheme == "dynamodb") {
    reject_input(
        "serve needs a sqlite: or mysql:// URL; on DynamoDB every client would act with your "
        "credentials");
  }
  const std::stop_token stop = install_interrupt_handler();
  const database db = options.open_database();
  std::ignore = db.request("ListTables", R"({"Limit":1})");  // Fails if `db` is unusable.
  const http_server server{
      {.host = host,
       .port = arguments.port,
       // A remote client has no local uid.
       .policy = {.allows_any_user = arguments.allow_other_users || !is_loopback,
                  .allows_any_host = arguments.allow_remote},
       .routes = {make_dynamodb_route(db), make_health_route()},
       .format_error = format_dynamodb_error}};
  fmt::print("listening on http://{}:{}\n", host.contains(':') ? '[' + host + ']' : host,
             server.get_port());
  std::fflush(stdout);
  std::latch stopped{1};
  const std::stop_callback on_stop{stop, [&] { stopped.count_down(); }};
  stopped.wait();
  return exit_code::success;
}

}  // namespace

void declare_serve_command(command& root, const global_options& options) {
  const auto arguments = std::make_shared<serve_arguments>();
  root.add_subcommand("serve", "Serve DynamoDB's HTTP protocol, for the AWS CLI and SDKs",
                      "trestle serve --url sqlite:app.db --port 8000",
                      bind_action(serve_database, options, arguments))
      .add_option("--port", arguments->port, "The port; 0 picks a free one (8000)")
      .add_option("--host", arguments->host, "The address to listen on (127.0.0.1)")
      .add_flag("--allow-other-users", arguments->allow_other_users,
                "Serve every local user, not only yourself and root")
      .add_flag("--allow-remote", arguments->allow_remote,
                "Allow a --host other than loopback, which serves everyone who can reach it");
}

}  // namespace trestle::cli
