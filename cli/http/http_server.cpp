#include "http/http_server.hpp"

#include <fmt/format.h>
#include <microhttpd.h>
#include <netdb.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <exception>
#include <memory>
#include <new>
#include <optional>
#include <system_error>
#include <utility>

#include "core/fail.hpp"
#include "http/request_body.hpp"

namespace trestle::cli {
namespace {

/// Half of the usual limit on open files, which leaves enough for the database.
constexpr unsigned max_connection_count = 512;
constexpr unsigned idle_timeout_seconds = 30;
/// The request line and the headers must fit into it.
constexpr std::size_t connection_buffer_size = std::size_t{64} << 10;

struct connection_state {
  /// Set by the first request, so that later ones skip the lookup.
  bool is_peer_authorized = false;
};

void track_connection(void* /*server*/, MHD_Connection* /*connection*/, void** state,
                      MHD_ConnectionNotificationCode event) {
  if (event == MHD_CONNECTION_NOTIFY_STARTED) {
    *state = new (std::nothrow) connection_state;
  } else {
    delete static_cast<connection_state*>(std::exchange(*state, nullptr));
  }
}

std::optional<http_error> authorize_peer(const access_policy& policy, MHD_Connection* connection) {
  auto* const state = static_cast<connection_state*>(
      MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context);
  if (state == nullptr) throw std::bad_alloc{};
  if (state->is_peer_authorized) return std::nullopt;
  auto refusal = check_peer(
      policy, MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd);
  state->is_peer_authorized = !refusal;
  return refusal;
}

}  // namespace

/// One request, from the arrival of its headers until its response has been sent.
class http_server::request_state {
 public:
  request_state(http_server& server, MHD_Connection* connection)
      : server_{server}, connection_{connection} {
    server_.add_to_counter(server_.active_request_count_, 1);
  }
  request_state(const request_state&) = delete;
  request_state& operator=(const request_state&) = delete;
  ~request_state() { server_.add_to_counter(server_.active_request_count_, -1); }

  /// Called with the headers, with each chunk of the body, and once more at its end.
  static MHD_Result handle_event(void* server, MHD_Connection* connection, const char* path,
                                 const char* method, const char* /*version*/, const char* chunk,
                                 std::size_t* chunk_size, void** state) noexcept {
    try {
      if (*state == nullptr) {
        auto* const created = new request_state{*static_cast<http_server*>(server), connection};
        *state = created;
        // libmicrohttpd closes a connection whose response is queued before its body is read.
        const auto refusal = created->select_route(method, path);
        return refusal ? created->send_error(*refusal) : MHD_YES;
      }
      auto& self = *static_cast<request_state*>(*state);
      if (*chunk_size == 0) return self.dispatch_request();
      return self.body_.append_chunk({chunk, std::exchange(*chunk_size, 0)}) ? MHD_YES : MHD_NO;
    } catch (const std::exception&) {
      return MHD_NO;  // Closes the connection.
    }
  }

  static void handle_completion(void* /*server*/, MHD_Connection* /*connection*/, void** state,
                                MHD_RequestTerminationCode /*cause*/) {
    delete static_cast<request_state*>(std::exchange(*state, nullptr));
  }

 private:
  std::optional<std::string_view> find_header(const char* name) const {
    const char* const value = MHD_lookup_connection_value(connection_, MHD_HEADER_KIND, name);
    return value == nullptr ? std::nullopt : std::optional<std::string_view>{value};
  }

  /// Sets `route_`, or returns why the request is refused.
  std::optional<http_error> select_route(std::string_view method, std::string_view path) {
    const http_server_settings& settings = server_.settings_;
    if (auto refusal = authorize_peer(settings.policy, connection_)) return refusal;
    if (auto refusal = check_origin(settings.policy, request_)) return refusal;
    const auto route = std::ranges::find_if(settings.routes, [&](const http_route& candidate) {
      return candidate.method == method && candidate.path == path;
    });
    if (route == settings.routes.end()) {
      return http_error{
          404, fmt::format("No route matches {} {}", quote_excerpt(method), quote_excerpt(path))};
    }
    const std::string_view content_type = find_header("Content-Type").value_or("");
    const auto matches = [&](std::string_view type) { return content_type.starts_with(type); };
    if (!route->content_types.empty() && std::ranges::none_of(route->content_types, matches)) {
      return http_error{415, fmt::format("The Content-Type must be {}", route->content_types[0])};
    }
    const std::string length{find_header("Content-Length").value_or("")};
    if (std::strtoull(length.c_str(), nullptr, 10) > max_body_size) return make_body_size_error();
    route_ = &*route;
    return std::nullopt;
  }

  MHD_Result dispatch_request() {
    if (route_ == nullptr) return MHD_NO;
    const auto body = body_.decode_body(find_header("Content-Encoding").value_or("identity"));
    if (!body) return send_error(body.error());
    request_.body = *body;
    return send_response(server_.call_handler(*route_, request_));
  }

  MHD_Result send_error(const http_error& refusal) {
    return send_response(server_.settings_.format_error(refusal));
  }

  MHD_Result send_response(http_response response) {
    response_body_ = std::move(response.body);
    const std::unique_ptr<MHD_Response, void (*)(MHD_Response*)> native{
        MHD_create_response_from_buffer(response_body_.size(), response_body_.data(),
                                        MHD_RESPMEM_PERSISTENT),
        MHD_destroy_response};
    if (!native) return MHD_NO;
    for (const auto& [name, value] : response.headers) {
      MHD_add_response_header(native.get(), name, value.c_str());
    }
    return MHD_queue_response(connection_, static_cast<unsigned>(response.status), native.get());
  }

  http_server& server_;
  MHD_Connection* connection_;
  const http_route* route_ = nullptr;
  http_request request_{[this](const char* name) { return find_header(name); }};
  request_body body_;
  std::string response_body_;
};

http_server::http_server(http_server_settings settings) : settings_{std::move(settings)} {
  const std::string& host = settings_.host;
  addrinfo hints{};
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* addresses = nullptr;
  if (const int status =
          getaddrinfo(host.c_str(), std::to_string(settings_.port).c_str(), &hints, &addresses)) {
    fail(errc::unavailable, "cannot listen on {}: {}", quote_excerpt(host), gai_strerror(status));
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> address{addresses, freeaddrinfo};
  unsigned flags = MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC;
  if (address->ai_family == AF_INET6) flags |= MHD_USE_DUAL_STACK;
  // clang-format off
  daemon_ = MHD_start_daemon(flags, settings_.port, nullptr, nullptr,
                             request_state::handle_event, this,
                             MHD_OPTION_NOTIFY_COMPLETED, request_state::handle_completion, nullptr,
                             MHD_OPTION_NOTIFY_CONNECTION, track_connection, nullptr,
                             MHD_OPTION_SOCK_ADDR, address->ai_addr,
                             MHD_OPTION_CONNECTION_LIMIT, max_connection_count,
                             MHD_OPTION_CONNECTION_TIMEOUT, idle_timeout_seconds,
                             MHD_OPTION_CONNECTION_MEMORY_LIMIT, connection_buffer_size,
                             MHD_OPTION_END);
  // clang-format on
  if (daemon_ == nullptr) {
    const std::string cause = std::generic_category().message(errno);
    fail(errc::unavailable, "cannot listen on {} port {}: {}", host, settings_.port, cause);
  }
}

http_server::~http_server() {
  std::unique_lock lock{mutex_};
  is_stopping_ = true;
  counter_changed_.wait(lock, [&] { return running_handler_count_ == 0; });
  counter_changed_.wait_for(lock, std::chrono::seconds{1},
                            [&] { return active_request_count_ == 0; });
  lock.unlock();
  MHD_stop_daemon(daemon_);
}

std::uint16_t http_server::get_port() const {
  return MHD_get_daemon_info(daemon_, MHD_DAEMON_INFO_BIND_PORT)->port;
}

http_response http_server::call_handler(const http_route& route, const http_request& request) {
  {
    const std::scoped_lock lock{mutex_};
    if (is_stopping_) return settings_.format_error({503, "The server is stopping"});
    ++running_handler_count_;
  }
  const auto end_call = [](http_server* server) {
    server->add_to_counter(server->running_handler_count_, -1);
  };
  const std::unique_ptr<http_server, decltype(end_call)> call_guard{this};
  return route.handle_request(request);
}

void http_server::add_to_counter(int& counter, int increment) {
  const std::scoped_lock lock{mutex_};
  counter += increment;
  if (is_stopping_) counter_changed_.notify_one();
}

}  // namespace trestle::cli
