#pragma once

#include <cstddef>
#include <string>

#include "model.hpp"

// Each returns the JSON to print, and throws if it cannot do its work.
namespace chinook {

std::string load(const trestle::database& db, const std::string& path);
std::string show_customer(const trestle::database& db, id customer_id);
std::string longest_tracks(const trestle::database& db, id genre_id, std::size_t count);
std::string move_track(const trestle::database& db, id track_id, id genre_id);
std::string send_receipts(const trestle::database& db);
std::string drop(const trestle::database& db);

}  // namespace chinook
