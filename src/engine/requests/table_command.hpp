#pragma once

#include <string_view>

#include "engine/requests/command.hpp"
#include "engine/tables/description.hpp"

// What the operations on table definitions have in common.
namespace trestle::engine {

[[nodiscard]] std::string_view take_required_table_name(parameter_reader& parameters);

[[nodiscard]] ports::item_reply make_not_found_reply(std::string_view table_name);
/// A reply whose only member, `member`, describes `table`.
[[nodiscard]] ports::item_reply make_description_reply(std::string_view member,
                                                       const table_definition& table,
                                                       table_transition transition,
                                                       request_context& context);

/// Locks and copies a definition. Refuses a table that does not exist or is being deleted.
[[nodiscard]] table_definition load_alterable_table(std::string_view name,
                                                    request_context& context);

}  // namespace trestle::engine
