#pragma once

#include "protocol/expressions/refusal.hpp"
#include "protocol/expressions/value.hpp"

// The names from the expression layer that every part of the engine uses.
namespace trestle::engine {

using expressions::append_list_entry;
using expressions::kind;
using expressions::make_number;
using expressions::refusal;
using expressions::refuse;
using expressions::refuse_parameter;
using expressions::value;
using protocol::error_code;

}  // namespace trestle::engine
