#include "mock_server.hpp"

#include <httplib.h>

#include <future>
#include <mutex>
#include <thread>

#include "backends/dynamodb/transport/http_url.hpp"

namespace trestle::testing {
namespace {

using namespace std::chrono_literals;

/// The port at one end of an IPv4 socket, or 0.
int get_socket_port(int socket, decltype(&getsockname) end) {
  sockaddr_in name{};
  socklen_t size = sizeof name;
  const bool named = end(socket, reinterpret_cast<sockaddr*>(&name), &size) == 0;
  return named && name.sin_family == AF_INET ? ntohs(name.sin_port) : 0;
}

/// The sockets that a server on `port` has accepted, which cpp-httplib does not expose.
std::vector<int> find_accepted_sockets(int port) {
  std::vector<int> found;
  for (int socket = 0; socket < 1024; ++socket) {
    if (get_socket_port(socket, getsockname) == port && get_socket_port(socket, getpeername) != 0) {
      found.push_back(socket);
    }
  }
  return found;
}

recorded_request record_request(const httplib::Request& request) {
  recorded_request recorded{request.method, request.path,       {}, {},
                            request.body,   request.remote_port};
  for (const auto& [name, value] : request.headers)
    recorded.headers[dynamodb::to_lower_case(name)] = value;
  recorded.form.insert(request.params.begin(), request.params.end());
  return recorded;
}

}  // namespace

struct mock_server::state {
  std::unique_ptr<httplib::Server> server;
  std::string scheme = "http";
  int port = 0;
  std::thread listener;
  std::promise<void> stop;
  std::shared_future<void> stopped = stop.get_future();

  std::mutex mutex;
  std::function<mock_response(const recorded_request&)> handler = [](auto&) {
    return mock_response{};
  };
  std::vector<recorded_request> recorded;

  void handle_request(const httplib::Request& request, httplib::Response& response) {
    const recorded_request latest = record_request(request);
    std::unique_lock lock{mutex};
    recorded.push_back(latest);
    const auto current_handler = handler;
    lock.unlock();
    const mock_response reply = current_handler(latest);

    response.status = reply.status;
    for (const auto& [name, value] : reply.headers) response.set_header(name, value);
    const std::string type = "application/x-amz-json-1.0";
    const std::string& body = reply.body;
    switch (reply.fault) {
      case connection_fault::none: response.set_content(body, type); break;
      case connection_fault::stall: stopped.wait(); break;
      case connection_fault::close: close_connection(latest.client_port); break;
      case connection_fault::truncate_body:
        response.set_content_provider(body.size(), type, [body](auto, auto, auto& sink) {
          sink.write(body.data(), body.size() / 2);
          return false;
        });
        break;
      case connection_fault::unbounded_body:
        response.set_chunked_content_provider(
            type, [body](auto, auto& sink) { return sink.write(body.data(), body.size()); });
        break;
    }
  }

  void close_connection(int client_port) const {
    for (const int socket : find_accepted_sockets(port)) {
      if (get_socket_port(socket, getpeername) == client_port) shutdown(socket, SHUT_RDWR);
    }
  }
};

mock_server::mock_server(const mock_options& options) : state_{std::make_unique<state>()} {
  if (options.certificate_file.empty()) {
    state_->server = std::make_unique<httplib::Server>();
  } else {
    state_->scheme = "https";
    state_->server = std::make_unique<httplib::SSLServer>(options.certificate_file.c_str(),
                                                          options.certificate_file.c_str());
  }
  httplib::Server& server = *state_->server;
  const auto serve = [this](const auto& request, auto& response) {
    state_->handle_request(request, response);
  };
  server.Get(".*", serve).Put(".*", serve).Post(".*", serve);
  server.set_keep_alive_max_count(10'000).set_keep_alive_timeout(options.idle_seconds);
  server.set_read_timeout(60).set_tcp_nodelay(true);
  // By default the port could be shared with another process's server.
  server.set_socket_options([](auto) {});
  server.new_task_queue = [threads = options.threads] { return new httplib::ThreadPool{threads}; };
  state_->port = server.bind_to_any_port("127.0.0.1");
  if (state_->port <= 0) throw std::runtime_error{"the mock server could not start"};
  state_->listener = std::thread{[&server] { server.listen_after_bind(); }};
  while (!server.is_running()) std::this_thread::sleep_for(1ms);
}

mock_server::~mock_server() {
  state_->server->stop();
  state_->stop.set_value();
  for (const int socket : find_accepted_sockets(state_->port)) shutdown(socket, SHUT_RDWR);
  state_->listener.join();
}

void mock_server::set_handler(std::function<mock_response(const recorded_request&)> handler) {
  const std::scoped_lock lock{state_->mutex};
  state_->handler = std::move(handler);
  state_->recorded.clear();
}

void mock_server::set_responses(std::vector<mock_response> responses) {
  set_handler([responses = std::move(responses),
               next = std::make_shared<std::atomic<std::size_t>>()](const recorded_request&) {
    return responses[std::min((*next)++, responses.size() - 1)];
  });
}

std::vector<recorded_request> mock_server::get_requests() const {
  const std::scoped_lock lock{state_->mutex};
  return state_->recorded;
}

std::string mock_server::get_url(const std::string& host) const {
  return state_->scheme + "://" + host + ':' + std::to_string(state_->port);
}

void mock_server::wait_for_idle_close() const {
  while (!find_accepted_sockets(state_->port).empty()) std::this_thread::sleep_for(20ms);
  std::this_thread::sleep_for(50ms);
}

closed_port::closed_port() : socket_{socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)} {
  sockaddr_in name{};
  name.sin_family = AF_INET;
  name.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  if (socket_ < 0 || bind(socket_, reinterpret_cast<sockaddr*>(&name), sizeof name) != 0) {
    throw std::runtime_error{"no port could be reserved"};
  }
}

closed_port::~closed_port() { close(socket_); }

void closed_port::start_listening() const { listen(socket_, 16); }

std::string closed_port::get_url(const std::string& scheme) const {
  return scheme + "://127.0.0.1:" + std::to_string(get_socket_port(socket_, getsockname));
}

}  // namespace trestle::testing
