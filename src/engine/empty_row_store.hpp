#pragma once

#include <stdexcept>

#include "ports/row_store.hpp"

namespace trestle::engine {

/// What a read sees of a database whose SQL tables do not exist yet: no definitions, and so no
/// rows.
class empty_row_store final : public ports::row_store {
 public:
  std::optional<std::string> get_definition(std::string_view, ports::lock_mode) override {
    return std::nullopt;
  }
  std::vector<std::string> list_table_names(std::string_view, std::size_t) override { return {}; }
  void get_items(std::span<const std::string_view>, visitor) override {}
  void scan_items(const ports::row_range&, bool, std::size_t,
                  detail::function_ref<bool(const ports::item_row&)>) override {}
  ports::range_summary count_rows(const ports::row_range&, std::size_t) override { return {}; }

  // No read of a missing table calls these.
  std::chrono::system_clock::time_point get_time() override { throw_unsupported(); }
  bool add_definition(std::string_view, std::string_view) override { throw_unsupported(); }
  void replace_definition(std::string_view, std::string_view) override { throw_unsupported(); }
  void erase_definition(std::string_view) override { throw_unsupported(); }
  void lock_items(std::span<const std::string_view>, visitor) override { throw_unsupported(); }
  void apply_changes(const ports::row_changes&) override { throw_unsupported(); }
  void erase_range(const ports::row_range&) override { throw_unsupported(); }

 private:
  [[noreturn]] static void throw_unsupported() {
    throw std::logic_error{"empty_row_store supports only reads"};
  }
};

}  // namespace trestle::engine
