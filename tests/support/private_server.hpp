#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "support/backends.hpp"
#include "support/process.hpp"
#include "support/temporary_directory.hpp"

namespace trestle::testing {

/// A MariaDB or MySQL server of one test's own, on loopback, which it may kill and restart.
/// Start it on a thread that outlives it.
class private_server {
 public:
  /// Starts it with an empty database. `flags` go to the server.
  explicit private_server(backend kind, arguments flags = {});

  [[nodiscard]] std::string url(std::string_view parameters = {}) const {
    return add_url_parameters(url_at("127.0.0.1:" + std::to_string(port_)), parameters);
  }
  /// The same account and database, through another spelling of the host and port.
  [[nodiscard]] std::string url_at(std::string_view host_and_port) const;
  [[nodiscard]] std::uint16_t port() const { return port_; }
  [[nodiscard]] std::string socket() const { return directory_.path() / "socket"; }

  [[nodiscard]] std::filesystem::path get_data_directory() const {
    return directory_.path() / "data";
  }

  /// Sends SIGKILL.
  void kill() { process_.reset(); }
  /// Starts it again on the same data and port, and returns once it listens.
  void start();
  /// Sends it a signal, such as SIGSTOP.
  void signal(int number) const { process_->signal(number); }

 private:
  temporary_directory directory_;
  std::uint16_t port_;
  std::string account_;
  arguments command_;
  std::optional<process> process_;
};

}  // namespace trestle::testing
