#include <charconv>
#include <iostream>
#include <stdexcept>
#include <string>
#include <vector>

#include "commands.hpp"

namespace {

constexpr const char* usage = R"(usage: chinook URL load FILE
       chinook URL customer ID
       chinook URL longest GENRE_ID N
       chinook URL move TRACK_ID GENRE_ID
       chinook URL receipts
       chinook URL drop

The table is named by CHINOOK_TABLE, or else "chinook".
)";

template <class Integer = chinook::id>
Integer number(const std::string& text) {
  Integer value = 0;
  const char* const last = text.data() + text.size();
  const auto [end, failure] = std::from_chars(text.data(), last, value);
  if (failure != std::errc{} || end != last)
    throw std::runtime_error{"not an id or count: " + text};
  return value;
}

/// Nothing if the arguments are not a command.
std::optional<std::string> run(const std::vector<std::string>& words) {
  const auto is = [&](const char* command, std::size_t arguments) {
    return words.size() == 2 + arguments && words[1] == command;
  };
  const auto db = [&] { return trestle::open(words[0]); };
  if (is("load", 1)) return chinook::load(db(), words[2]);
  if (is("customer", 1)) return chinook::show_customer(db(), number(words[2]));
  if (is("longest", 2)) {
    return chinook::longest_tracks(db(), number(words[2]), number<std::size_t>(words[3]));
  }
  if (is("move", 2)) return chinook::move_track(db(), number(words[2]), number(words[3]));
  if (is("receipts", 0)) return chinook::send_receipts(db());
  if (is("drop", 0)) return chinook::drop(db());
  return std::nullopt;
}

}  // namespace

int main(int argc, char** argv) try {
  const auto answer = run({argv + 1, argv + argc});
  if (!answer) {
    std::cerr << usage;
    return 2;
  }
  std::cout << *answer << '\n';
} catch (const std::exception& fault) {
  std::cerr << "chinook: " << fault.what() << '\n';
  return 1;
}
