#pragma once

#include <functional>
#include <memory>
#include <utility>

#include "ports/item_service.hpp"
#include "trestle/database.hpp"

namespace trestle::testing {

using item_handler = std::function<ports::item_reply(const ports::item_request&)>;

/// A database whose record requests go to `handler`, which may be called from several threads.
/// Use it to inspect requests, or to inject faults in front of a real service.
[[nodiscard]] database make_scripted_database(item_handler handler, std::size_t concurrency = 1,
                                              options settings = {});

/// Sorts the members of objects and the elements of sets, so that JSON texts can be compared.
[[nodiscard]] std::string canonicalize_json(std::string_view text);

}  // namespace trestle::testing
