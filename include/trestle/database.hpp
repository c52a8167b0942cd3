#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "trestle/layout.hpp"
#include "trestle/options.hpp"
#include "trestle/queue_options.hpp"
#include "trestle/transaction.hpp"

namespace trestle {

namespace ports {
struct backend;
}
template <class... Entities>
class table;
template <class T>
class queue;
class condition;

/// An open database. Copies share its connections, which last as long as any handle made from it.
/// Every handle is safe to use from any thread.
class database {
 public:
  explicit database(std::shared_ptr<const ports::backend> backend) : backend_{std::move(backend)} {}

  /// The table that holds these types. Makes no request: see `table::create_if_missing`.
  template <class... Entities>
  [[nodiscard]] trestle::table<Entities...> table(std::string name,
                                                  layout format = layout::native) const {
    return {backend_, std::move(name), format};
  }

  /// The queue of this name, which exists as soon as it is used.
  template <class T>
  [[nodiscard]] trestle::queue<T> queue(std::string name,
                                        const queue_options& settings = {}) const {
    return {backend_, std::move(name), settings};
  }

  /// The condition of this name, shared by every process that uses the database.
  [[nodiscard]] trestle::condition condition(std::string name) const;

  /// Applies all of `writes` or none, and then wakes consumers. On every backend a transaction
  /// may touch at most 100 items, each once, of 4 MB together.
  commit_result commit(const transaction& writes) const;

  /// Sends a request in DynamoDB's JSON protocol, on any backend, and returns the reply's JSON.
  /// A refusal throws `error`. trestle maintains no index key for what is written this way.
  [[nodiscard]] std::string request(std::string_view operation, std::string_view json) const;

  /// For the library's own use.
  [[nodiscard]] const std::shared_ptr<const ports::backend>& get_backend() const {
    return backend_;
  }

 private:
  std::shared_ptr<const ports::backend> backend_;
};

/// Opens `sqlite:PATH`, `mysql://...` or `dynamodb://...`. Throws `error` for a bad URL.
[[nodiscard]] database open(std::string_view url, options settings = {});

}  // namespace trestle
