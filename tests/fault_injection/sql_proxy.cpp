// Faults in MySQL's protocol.
#include <fmt/format.h>
#include <mysqld_error.h>

#include <array>

#include "core/url.hpp"
#include "proxies.hpp"
#include "support/tcp_relay.hpp"

namespace trestle::torture {
namespace {

std::string make_packet(char sequence, std::string_view body) {
  return std::string{static_cast<char>(body.size()), 0, 0, sequence}.append(body);
}

std::string make_error_packet(char sequence, unsigned error_number) {
  return make_packet(sequence, std::string{'\xff', static_cast<char>(error_number & 0xffU),
                                           static_cast<char>(error_number >> 8U)} +
                                   "#HY000injected");
}

/// The error with which a server refuses a statement, if `fault` is such a refusal.
std::optional<unsigned> get_server_error(fault_kind fault) {
  switch (fault) {
    case fault_kind::deadlock: return ER_LOCK_DEADLOCK;
    case fault_kind::lock_wait_timeout: return ER_LOCK_WAIT_TIMEOUT;
    case fault_kind::read_only: return ER_OPTION_PREVENTS_STATEMENT;
    case fault_kind::credentials_expired: return ER_MUST_CHANGE_PASSWORD;
    default: return std::nullopt;
  }
}

class connection_fault_filter {
  using enum fault_kind;

 public:
  explicit connection_fault_filter(fault_injector& injector) : injector_{&injector} {}

  bool operator()(testing::sender from, std::string& chunk) {
    if (!std::exchange(greeting_seen_, true)) return filter_greeting(chunk);
    return from == testing::sender::client ? filter_request(chunk) : filter_reply(chunk);
  }

 private:
  static constexpr char query_command = 3;

  bool filter_greeting(std::string& chunk) const {
    const auto fault =
        injector_->choose_fault(std::array{throttled, throttled, credentials_expired});
    if (!fault) return true;
    chunk = make_error_packet(0, fault == throttled ? ER_CON_COUNT_ERROR : ER_ACCESS_DENIED_ERROR);
    return false;
  }

  bool filter_request(std::string& chunk) {
    const bool is_query = chunk.size() > 4 && chunk[3] == 0 && chunk[4] == query_command;
    const bool was_in_transaction = in_transaction_;
    const bool commits = track_transaction(chunk);
    if (pending_fault_ && !(pending_fault_ == read_only && is_query)) return true;
    static constexpr std::array candidates{
        request_lost,      reply_dropped, reply_truncated,    stall, corrupt_packet, deadlock,
        lock_wait_timeout, read_only,     credentials_expired};
    // The last four are responses to statements, so they do not apply during the handshake.
    if (!pending_fault_)
      pending_fault_ = injector_->choose_fault(std::span{candidates}.first(is_query ? 9 : 5));
    if (!pending_fault_) return true;
    if (get_server_error(*pending_fault_)) {
      // Sends a statement with the error's side effect; `filter_reply` replaces its response.
      in_transaction_ = was_in_transaction && pending_fault_ != deadlock;
      chunk = make_packet(
          0, query_command + std::string{pending_fault_ == deadlock ? "ROLLBACK" : "DO 0"});
      return true;
    }
    if (commits) ++injector_->ambiguous_fault_count;
    if (pending_fault_ != request_lost) return true;
    chunk.clear();
    return false;
  }

  bool filter_reply(std::string& chunk) {
    if (!pending_fault_) return true;
    if (const auto error_number = get_server_error(*pending_fault_)) {
      chunk = make_error_packet(1, *error_number);
      if (pending_fault_ != read_only) pending_fault_.reset();
      return true;
    }
    if (pending_fault_ == corrupt_packet) {
      // The protocol has no checksum, so only corrupt framing can be detected.
      if (chunk.size() > 3) chunk[3] = static_cast<char>(chunk[3] ^ 0x40);
      return true;
    }
    chunk.resize(pending_fault_ == reply_truncated ? chunk.size() / 2 : 0);
    return pending_fault_ == stall;
  }

  /// Returns whether `statements` can commit a write.
  bool track_transaction(std::string_view statements) {
    const auto contains_keyword = [&](std::string_view keyword) {
      return statements.contains(keyword);
    };
    in_transaction_ = in_transaction_ || contains_keyword("BEGIN");
    const bool writes = contains_keyword("INSERT") || contains_keyword("UPDATE") ||
                        contains_keyword("DELETE") || contains_keyword("CREATE");
    const bool commits = in_transaction_ ? contains_keyword("COMMIT") : writes;
    if (contains_keyword("COMMIT") || contains_keyword("ROLLBACK")) in_transaction_ = false;
    return commits;
  }

  fault_injector* injector_;
  bool greeting_seen_ = false;
  bool in_transaction_ = false;
  /// The fault for the next reply. read_only persists, as on a demoted server.
  std::optional<fault_kind> pending_fault_;
};

}  // namespace

proxied_database open_through_sql_proxy(const std::string& database_url, fault_injector& injector) {
  const auto relay = std::make_shared<testing::tcp_relay>(*url{database_url}.port,
                                                          connection_fault_filter{injector});
  return {relay, open(fmt::format("{0}?timeout={1}s&connect_timeout={1}s",
                                  relay->reroute(database_url), proxied_timeout.count()))};
}

}  // namespace trestle::torture
