#pragma once

// Everything except the opt-in headers, which need another library's.
#include "trestle/condition.hpp"
#include "trestle/database.hpp"
#include "trestle/error.hpp"
#include "trestle/json.hpp"
#include "trestle/queue.hpp"
#include "trestle/raw.hpp"
#include "trestle/raw_request.hpp"
#include "trestle/table.hpp"
#include "trestle/untyped_table.hpp"
