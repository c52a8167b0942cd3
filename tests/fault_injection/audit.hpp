#pragma once

#include <string>
#include <vector>

#include "scenario.hpp"

namespace trestle::torture {

/// Checks the child processes' logs against the database. The queue must be drained first.
void audit_history(const scenario_context& context, const std::vector<std::string>& history);

}  // namespace trestle::torture
