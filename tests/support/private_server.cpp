#include "support/private_server.hpp"

#include <fmt/format.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <fstream>
#include <random>
#include <sstream>
#include <stdexcept>

#include "core/url.hpp"

namespace trestle::testing {
namespace {

/// Below the ephemeral range of clients, one of which could otherwise take the port
/// while the server is down.
std::uint16_t find_free_port() {
  std::random_device random;
  while (true) {
    const auto port = std::uniform_int_distribution<std::uint16_t>{15'000, 30'000}(random);
    sockaddr_in address{};
    address.sin_family = AF_INET;
    address.sin_port = htons(port);
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    const int probe = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    const bool is_free = bind(probe, reinterpret_cast<sockaddr*>(&address), sizeof address) == 0;
    close(probe);
    if (is_free) return port;
  }
}

std::string read_log(const std::filesystem::path& file) {
  std::ostringstream text;
  text << std::ifstream{file}.rdbuf();
  return text.str();
}

}  // namespace

private_server::private_server(backend kind, arguments flags)
    : port_{find_free_port()}, command_{std::move(flags)} {
  const auto get_variable = [&](std::string_view suffix) {
    return get_server_variable(
        fmt::format("TRESTLE_{}_{}", kind == backend::mariadb ? "MARIADB" : "MYSQL", suffix)
            .c_str());
  };
  const trestle::url shared_url{get_variable("URL")};
  account_ = fmt::format("{}:{}", shared_url.user, shared_url.password);
  const std::filesystem::path template_directory = get_variable("TEMPLATE");
  const std::filesystem::path data = directory_.path() / "data";
  std::filesystem::copy(template_directory / "data", data,
                        std::filesystem::copy_options::recursive);
  command_.insert(
      command_.begin(),
      {get_variable("PROGRAM"), "--defaults-file=" + (template_directory / "server.cnf").string(),
       "--datadir=" + data.string(), "--tmpdir=" + directory_.path().string(),
       fmt::format("--port={}", port_), "--socket=" + socket()});
  start();
}

std::string private_server::url_at(std::string_view host_and_port) const {
  return fmt::format("mysql://{}@{}/trestle", account_, host_and_port);
}

void private_server::start() {
  kill();
  const std::filesystem::path log = directory_.path() / "log";
  std::filesystem::remove(log);
  process_.emplace(command_, log);
  const auto is_ready = [&] { return read_log(log).contains("ready for connections"); };
  if (!wait_until([&] { return is_ready() || !process_->is_running(); }) || !is_ready()) {
    throw std::runtime_error{"a private server did not start:\n" + read_log(log)};
  }
}

}  // namespace trestle::testing
