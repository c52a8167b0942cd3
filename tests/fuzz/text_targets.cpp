#include <fstream>

#include "backends/dynamodb/transport/shared_file.hpp"
#include "codec/java_numbers.hpp"
#include "core/time_text.hpp"
#include "core/url.hpp"
#include "fuzz/target.hpp"
#include "protocol/expressions/number.hpp"
#include "support/temporary_directory.hpp"
#include "trestle/decimal.hpp"
#include "trestle/error.hpp"

namespace trestle::fuzz {
namespace {

decimal read_number(std::string_view text) {
  const decimal number{text};
  require_success([&] {
    check_property(decimal{number.to_string()} == number, "a number round-trips through text");
    check_property(decimal{codec::format_java_decimal(number)} == number,
                   "a number round-trips through Java's format");
    check_property(expressions::normalise_number(text) == number.normalized().to_string(),
                   "the engine reads the same number");
  });
  return number;
}

/// Two numbers, with a space between.
void fuzz_numbers(std::string_view input) {
  const decimal left = read_number(take_until(input, ' '));
  const decimal right = read_number(input);
  check_property((left < right) == (right > left), "order is antisymmetric");
  check_property(left >= right || left.to_double() <= right.to_double(), "doubles keep the order");
  const decimal sum = left + right;
  check_property(require_success([&] { return sum - right; }) == left,
                 "subtraction undoes addition");
  check_property((sum > left) == (right > 0), "adding a positive number gives more");
  const decimal product = left * right;
  check_property(require_success([&] { return right * left; }) == product,
                 "multiplication commutes");
}

void fuzz_times(std::string_view input) {
  const auto time = parse_time(input);
  if (!time) throw error{errc::invalid_data, "not a time"};
  std::string printed;
  append_time(printed, *time);
  const auto round_tripped = parse_time(printed);
  check_property(round_tripped && round_tripped->seconds == time->seconds &&
                     round_tripped->nanoseconds == time->nanoseconds,
                 "a time round-trips through text");
  check_property(!input.ends_with('Z') || input.substr(0, 19) == printed.substr(0, 19),
                 "a time in UTC prints as it was written");
}

void read_url(std::string_view text) {
  url parsed{text};
  check_property(!parsed.scheme.empty(), "a URL has a scheme");
  const auto size = parsed.take_integer("pool_size", 1, 64).value_or(1);
  check_property(size >= 1 && size <= 64, "an integer is within its bounds");
  const auto timeout = parsed.take_duration("timeout");
  check_property(!timeout || timeout->count() >= 0, "a duration is not negative");
  parsed.reject_unknown_parameters();
}

/// Only parses: nothing is opened.
void fuzz_urls(std::string_view input) {
  try {
    read_url("mysql://user:secret@" + std::string{input});
  } catch (const error& exception) {
    check_property(!exception.cause().contains("secret") || input.contains("secret"),
                   "no message holds the password");
  }
  read_url(input);
}

dynamodb::shared_file read_profiles(std::string_view text) {
  static const testing::temporary_directory directory;
  const std::string path = directory.path() / "config";
  std::ofstream{path} << text;
  return dynamodb::read_shared_file(path);
}

void fuzz_profiles(std::string_view input) {
  const dynamodb::shared_file plain = read_profiles(input);
  if (input.find_first_of("\r\xef") != std::string_view::npos) return;
  std::string from_windows = "\xef\xbb\xbf";
  for (const char next : input) from_windows += next == '\n' ? "\r\n" : std::string{next};
  check_property(require_success([&] { return read_profiles(from_windows); }) == plain,
                 "a byte order mark and CRLF change nothing");
}

}  // namespace

std::vector<target> get_text_targets() {
  return {
      {"numbers",
       fuzz_numbers,
       {"-12.50 1e-7", "0 -0.0E+5", "99999999999999999999999999999999999998 1", "1E-130 0"},
       {"1e126 0", "1e125 1e-130", "1e99999999999999999999 1", ". 1"}},
      {"times",
       fuzz_times,
       {"2024-02-29T12:00:00.123456789Z", "0000-01-01T00:00:00Z", "9999-12-31T23:59:59.5+05:30"},
       {"2023-02-29T12:00:00Z", "2024-02-29T12:00:00.Z", "0000-01-01T00:00:00+00:01",
        "2024-01-01T00:00:00+24:00", "2024-01-01T00:00:00-00:60"}},
      {"urls",
       fuzz_urls,
       {"sqlite:a%3Fb.db?timeout=5s", "mysql://u:p%40@[::1]:3306/shop?pool_size=4&timeout=2min"},
       {"app.db", "mysql://host:99999", "sqlite:a?timeout=9223372036854775807h", "sqlite:%f"}},
      {"profiles",
       fuzz_profiles,
       {"[default]\nregion = eu-west-1 ; near\n# note\n[profile a]\ns3 =\n  key = 1\n", ""},
       {"[default\n", "[default]\nregion\n"}},
  };
}

}  // namespace trestle::fuzz
