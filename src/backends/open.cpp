#include <openssl/crypto.h>

#include <algorithm>
#include <array>

#include "backends/dynamodb/factory.hpp"
#include "backends/mysql/factory.hpp"
#include "backends/sqlite/factory.hpp"
#include "core/fail.hpp"
#include "runtime/runtime.hpp"
#include "trestle/database.hpp"

namespace trestle {
namespace {

using backend_factory = void (*)(url&, ports::backend&);

#ifdef TRESTLE_WITH_SQLITE
constexpr backend_factory sqlite_factory = sqlite::initialize_backend;
#else
constexpr backend_factory sqlite_factory = nullptr;
#endif
#ifdef TRESTLE_WITH_MYSQL
constexpr backend_factory mysql_factory = mysql::initialize_backend;
#else
constexpr backend_factory mysql_factory = nullptr;
#endif
#ifdef TRESTLE_WITH_DYNAMODB
constexpr backend_factory dynamodb_factory = dynamodb::initialize_backend;
#else
constexpr backend_factory dynamodb_factory = nullptr;
#endif

struct scheme {
  std::string_view name;
  std::string_view build_option;
  backend_factory initialize_backend;
  bool is_embedded = false;
};

constexpr std::array schemes{scheme{"sqlite", "TRESTLE_WITH_SQLITE", sqlite_factory, true},
                             scheme{"mysql", "TRESTLE_WITH_MYSQL", mysql_factory},
                             scheme{"mariadb", "TRESTLE_WITH_MYSQL", mysql_factory},
                             scheme{"dynamodb", "TRESTLE_WITH_DYNAMODB", dynamodb_factory}};

}  // namespace

database open(std::string_view url, options settings) {
  trestle::url parsed{url};
  const auto* const found = std::ranges::find(schemes, parsed.scheme, &scheme::name);
  if (found == schemes.end()) {
    fail(errc::invalid_argument, "invalid URL: {} is not sqlite, mysql or dynamodb",
         quote_excerpt(parsed.scheme));
  }
  if (found->initialize_backend == nullptr) {
    fail(errc::unsupported, "this build has no {} backend: turn on the CMake option {}",
         found->name, found->build_option);
  }
  if (settings.clock && !found->is_embedded) {
    fail(errc::unsupported, "options.clock needs a sqlite: URL; a {} server has its own clock",
         found->name);
  }
  // Otherwise `exit` would free OpenSSL under the threads and static handles that still use TLS.
  OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, nullptr);
  auto backend = std::make_shared<ports::backend>();
  backend->options = std::move(settings);
  backend->runtime = runtime::create(backend->options.clock);
  backend->is_embedded = found->is_embedded;
  found->initialize_backend(parsed, *backend);
  return database{std::move(backend)};
}

}  // namespace trestle
