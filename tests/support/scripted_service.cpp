#include "support/scripted_service.hpp"

#include <algorithm>
#include <vector>

#include "json/document.hpp"
#include "ports/backend.hpp"
#include "ports/committer.hpp"

namespace trestle::testing {
namespace {

class scripted_service final : public ports::item_service {
 public:
  scripted_service(item_handler handler, std::size_t concurrency)
      : handler_{std::move(handler)}, concurrency_{concurrency} {}

  ports::item_reply call(const ports::item_request& request) override { return handler_(request); }
  [[nodiscard]] std::size_t get_concurrency() const noexcept override { return concurrency_; }

 private:
  item_handler handler_;
  std::size_t concurrency_;
};

/// Keeps transactions from reaching a database other than the scripted one.
class refusing_committer final : public ports::committer {
 public:
  ports::commit_reply commit(
      const ports::call_context& /*context*/, std::span<const std::string> /*item_writes*/,
      std::span<const std::shared_ptr<const ports::job_operation>> /*jobs*/) override {
    throw error{errc::unsupported, "a scripted database has no transactions"};
  }
};

std::string canonicalize_value(json::value value, bool is_set) {
  std::vector<std::string> parts;
  const bool is_object = value.type() == json::value::kind::object;
  if (is_object) {
    for (const auto [name, child] : value.members()) {
      const bool child_is_set = name == "SS" || name == "NS" || name == "BS";
      parts.push_back(std::string{name} + ':' + canonicalize_value(child, child_is_set));
    }
  } else if (value.type() == json::value::kind::array) {
    for (const json::value child : value.elements())
      parts.push_back(canonicalize_value(child, false));
  } else {
    return value.text();
  }
  if (is_object || is_set) std::ranges::sort(parts);
  std::string text = is_object ? "{" : "[";
  for (const std::string& part : parts) text.append(part).append(" ");
  return text + (is_object ? '}' : ']');
}

}  // namespace

database make_scripted_database(item_handler handler, std::size_t concurrency, options settings) {
  ports::backend backend = *open("sqlite::memory:", std::move(settings)).get_backend();
  backend.items = std::make_shared<scripted_service>(std::move(handler), concurrency);
  backend.committer = std::make_shared<refusing_committer>();
  backend.is_embedded = false;
  return database{std::make_shared<const ports::backend>(std::move(backend))};
}

std::string canonicalize_json(std::string_view text) {
  return canonicalize_value(json::document{text}.root(), false);
}

}  // namespace trestle::testing
