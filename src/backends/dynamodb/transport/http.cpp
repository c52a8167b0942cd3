#include "backends/dynamodb/transport/http.hpp"

#include <curl/curl.h>
#include <fcntl.h>
#include <poll.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <charconv>
#include <new>
#include <stop_token>
#include <utility>

#include "core/fail.hpp"
#include "core/loopback.hpp"
#include "json/document.hpp"

namespace trestle::dynamodb {
namespace {

/// Load balancers commonly close a connection after a minute, and a close that races with a request
/// cannot be distinguished from a lost response.
constexpr std::chrono::seconds max_idle_time{50};

template <class Value>
void set_option(CURL* handle, CURLoption option, Value value) {
  if (const CURLcode code = curl_easy_setopt(handle, option, value); code != CURLE_OK) {
    fail(errc::unsupported, "libcurl rejected option {}: {}", static_cast<int>(option),
         curl_easy_strerror(code));
  }
}

template <class Handle>
Handle* create_handle(Handle* (*initialize)()) {
  static const CURLcode global_status = curl_global_init(CURL_GLOBAL_DEFAULT);
  Handle* const handle = global_status == CURLE_OK ? initialize() : nullptr;
  if (handle == nullptr) fail(errc::unavailable, "libcurl failed to initialise");
  return handle;
}

void check_multi_status(CURLMcode code) {
  if (code != CURLM_OK) fail(errc::unavailable, "libcurl failed: {}", curl_multi_strerror(code));
}

/// Set once the system's CA bundle has verified a server that its CA directory could not.
constinit std::atomic<bool> needs_system_bundle = false;

/// The system's CA directory is read one file at a time, on demand, whereas its bundle is parsed
/// whole for each connection. So this disables the bundle, and returns its path if it did.
const char* configure_trust(CURL* handle, const std::string& ca_bundle) {
  set_option(handle, CURLOPT_SSLVERSION, long{CURL_SSLVERSION_TLSv1_2});
  if (!ca_bundle.empty()) {
    set_option(handle, CURLOPT_CAINFO, ca_bundle.c_str());
    curl_easy_setopt(handle, CURLOPT_CAPATH, nullptr);  // Some TLS libraries lack this option.
    return nullptr;
  }
  const char* directory = nullptr;
  const char* bundle = nullptr;
  curl_easy_getinfo(handle, CURLINFO_CAPATH, &directory);
  curl_easy_getinfo(handle, CURLINFO_CAINFO, &bundle);
  if (directory == nullptr || needs_system_bundle) return nullptr;
  set_option(handle, CURLOPT_CAINFO, nullptr);
  return bundle;
}

/// The value in a header line, if the line starts with `name`, which includes the colon.
std::optional<std::string_view> find_header_value(std::string_view line, std::string_view name) {
  if (line.size() < name.size() || curl_strnequal(&line.front(), &name.front(), name.size()) == 0) {
    return std::nullopt;
  }
  return line.substr(std::min(line.find_first_not_of(" \t", name.size()), line.size()));
}

template <class Integer>
Integer parse_leading_integer(std::string_view text) {
  Integer value = 0;
  std::from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

int set_close_on_exec(void* /*user_data*/, curl_socket_t socket, curlsocktype /*purpose*/) {
  return fcntl(socket, F_SETFD, FD_CLOEXEC) == 0 ? CURL_SOCKOPT_OK : CURL_SOCKOPT_ERROR;
}

}  // namespace

struct http_connection::state {
  std::array<char, CURL_ERROR_SIZE> error_text = {};
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers{nullptr, curl_slist_free_all};
  /// Unlike `curl_easy_perform`, the multi interface can be woken by a stop request.
  std::unique_ptr<CURLM, decltype(&curl_multi_cleanup)> multi{create_handle(curl_multi_init),
                                                              curl_multi_cleanup};
  /// Stays attached to `multi` between requests, so that `is_stale` can query its socket.
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> handle{create_handle(curl_easy_init),
                                                             curl_easy_cleanup};
  std::size_t max_response_size = 0;
  const char* fallback_bundle = nullptr;
  time_point last_use_time = steady_clock::now();

  // The current transfer.
  http_response response;
  std::string date_header;
  int start_count = 0;
  bool is_oversized = false;

  /// Returns false if `size` is too large.
  bool reserve_body(std::size_t size) noexcept try {
    is_oversized = size > max_response_size;
    if (!is_oversized) response.body.reserve(size + json::padding);
    return !is_oversized;
  } catch (const std::bad_alloc&) {
    is_oversized = true;
    return false;
  }

  /// libcurl resends a request when a reused connection closes without a response, although the
  /// server may have applied it. This aborts the second start.
  static int on_start(void* user_data, char* /*peer*/, char* /*local*/, int /*peer_port*/,
                      int /*local_port*/) {
    state& self = *static_cast<state*>(user_data);
    return ++self.start_count == 1 ? CURL_PREREQFUNC_OK : CURL_PREREQFUNC_ABORT;
  }

  static std::size_t on_header(char* data, std::size_t /*one*/, std::size_t size, void* user_data) {
    state& self = *static_cast<state*>(user_data);
    const std::string_view line{data, size};
    if (const auto length = find_header_value(line, "content-length:")) {
      if (!self.reserve_body(parse_leading_integer<std::size_t>(*length))) return 0;
    } else if (const auto checksum = find_header_value(line, "x-amz-crc32:")) {
      self.response.checksum = parse_leading_integer<std::uint32_t>(*checksum);
    } else if (const auto date = find_header_value(line, "date:")) {
      self.date_header = *date;
    }
    return size;
  }

  static std::size_t on_body(char* data, std::size_t /*one*/, std::size_t size, void* user_data) {
    state& self = *static_cast<state*>(user_data);
    if (!self.reserve_body(self.response.body.size() + size)) return 0;
    self.response.body.append(data, size);
    return size;
  }

  void set_headers(std::span<const std::string> lines) {
    // An empty Expect header saves the round trip of 100-continue before a large body.
    headers.reset(curl_slist_append(nullptr, "Expect:"));
    for (const std::string& line : lines) {
      if (!headers || curl_slist_append(headers.get(), line.c_str()) == nullptr) {
        throw std::bad_alloc{};
      }
    }
    set_option(handle.get(), CURLOPT_HTTPHEADER, headers.get());
  }

  void set_body(http_method method, std::string_view body) const {
    set_option(handle.get(), CURLOPT_CUSTOMREQUEST, method == http_method::put ? "PUT" : nullptr);
    if (method == http_method::get) {
      set_option(handle.get(), CURLOPT_HTTPGET, 1L);
      return;
    }
    set_option(handle.get(), CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(body.size()));
    set_option(handle.get(), CURLOPT_POSTFIELDS, body.empty() ? "" : &body.front());
  }

  /// Detaching an unfinished transfer closes its connection.
  CURLcode abort_transfer(std::string_view reason) {
    curl_multi_remove_handle(multi.get(), handle.get());
    response.failure_message = reason;
    return CURLE_ABORTED_BY_CALLBACK;
  }

  [[nodiscard]] CURLcode run_transfer(const ports::call_context& context) {
    using std::chrono::milliseconds;
    curl_multi_remove_handle(multi.get(), handle.get());
    check_multi_status(curl_multi_add_handle(multi.get(), handle.get()));
    const std::stop_callback wakeup{context.stop, [this] { curl_multi_wakeup(multi.get()); }};
    time_point grace_deadline = no_deadline;
    while (true) {
      if (context.stop.stop_requested() && grace_deadline == no_deadline) {
        grace_deadline = make_deadline(start_count > 0 ? ports::stop_grace_period : milliseconds{});
      }
      const time_point now = steady_clock::now();
      if (now >= grace_deadline) return abort_transfer("a stop was requested");
      if (now >= context.deadline) return abort_transfer("the request timed out");
      int count = 0;
      check_multi_status(curl_multi_perform(multi.get(), &count));
      if (const CURLMsg* const message = curl_multi_info_read(multi.get(), &count)) {
        return message->data.result;
      }
      const auto timeout = std::chrono::ceil<milliseconds>(
          std::min({context.deadline, grace_deadline, now + std::chrono::seconds{1}}) - now);
      check_multi_status(
          curl_multi_poll(multi.get(), nullptr, 0, static_cast<int>(timeout.count()), nullptr));
    }
  }

  void record_completion() {
    response.transfer = transfer_status::completed;
    curl_easy_getinfo(handle.get(), CURLINFO_RESPONSE_CODE, &response.status);
    if (const time_t seconds = curl_getdate(date_header.c_str(), nullptr); seconds > 0) {
      response.date = std::chrono::sys_seconds{std::chrono::seconds{seconds}};
    }
  }

  void record_failure(CURLcode code) {
    std::string& message = response.failure_message;
    if (message.empty()) {
      message = error_text.front() != '\0' ? error_text.data() : curl_easy_strerror(code);
    }
    if (is_oversized) {
      response.transfer = transfer_status::oversized;
      message = fmt::format("the response is larger than {} bytes", max_response_size);
    } else if (start_count > 0) {
      response.transfer = transfer_status::interrupted;
      if (start_count > 1) message = "the connection closed without a response";
    } else if (code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE) {
      response.transfer = transfer_status::untrusted;
    }
  }
};

http_connection::http_connection(const http_url& url, const http_options& options)
    : state_{std::make_unique<state>()} {
  state_->max_response_size = options.max_response_size;
  CURL* const handle = state_->handle.get();
  set_option(handle, CURLOPT_URL, url.to_string().c_str());
  set_option(handle, CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
  set_option(handle, CURLOPT_USERAGENT, "trestle");
  set_option(handle, CURLOPT_NOSIGNAL, 1L);
  // Detaches the thread of a name lookup that exceeds the deadline, instead of joining it.
  set_option(handle, CURLOPT_QUICK_EXIT, 1L);
  set_option(handle, CURLOPT_TCP_KEEPALIVE, 1L);
  set_option(handle, CURLOPT_BUFFERSIZE, 64L << 10);
  set_option(handle, CURLOPT_CONNECTTIMEOUT_MS, static_cast<long>(options.connect_timeout.count()));
  set_option(handle, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
  set_option(handle, CURLOPT_ERRORBUFFER, state_->error_text.data());
  set_option(handle, CURLOPT_SOCKOPTFUNCTION, set_close_on_exec);
  set_option(handle, CURLOPT_PREREQFUNCTION, state::on_start);
  set_option(handle, CURLOPT_PREREQDATA, state_.get());
  set_option(handle, CURLOPT_HEADERFUNCTION, state::on_header);
  set_option(handle, CURLOPT_HEADERDATA, state_.get());
  set_option(handle, CURLOPT_WRITEFUNCTION, state::on_body);
  set_option(handle, CURLOPT_WRITEDATA, state_.get());
  if (!options.uses_proxy || is_loopback_host(url.host)) set_option(handle, CURLOPT_PROXY, "");
  if (url.uses_tls) state_->fallback_bundle = configure_trust(handle, options.ca_bundle);
}

http_connection::~http_connection() {
  curl_multi_remove_handle(state_->multi.get(), state_->handle.get());
}

http_response http_connection::send_request(const ports::call_context& context,
                                            const http_request& request) {
  state& self = *state_;
  self.response = {};
  self.date_header.clear();
  self.start_count = 0;
  self.is_oversized = false;
  self.set_headers(request.headers);
  self.set_body(request.method, request.body);

  CURLcode code = self.run_transfer(context);
  if (code == CURLE_PEER_FAILED_VERIFICATION && self.fallback_bundle != nullptr) {
    set_option(self.handle.get(), CURLOPT_CAINFO, std::exchange(self.fallback_bundle, nullptr));
    code = self.run_transfer(context);
    if (code == CURLE_OK) needs_system_bundle = true;
  }
  if (code == CURLE_OK) {
    self.record_completion();
  } else {
    self.record_failure(code);
  }
  self.last_use_time = steady_clock::now();
  return std::move(self.response);
}

bool http_connection::is_stale() const {
  if (steady_clock::now() - state_->last_use_time > max_idle_time) return true;
  // libcurl has its own check, but may treat a pending TLS close_notify as a live connection.
  curl_socket_t socket = CURL_SOCKET_BAD;
  curl_easy_getinfo(state_->handle.get(), CURLINFO_ACTIVESOCKET, &socket);
  pollfd descriptor{.fd = socket, .events = POLLIN, .revents = 0};
  return socket != CURL_SOCKET_BAD && poll(&descriptor, 1, 0) != 0;
}

}  // namespace trestle::dynamodb
