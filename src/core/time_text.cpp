#include "core/time_text.hpp"

#include <array>

#include "core/fail.hpp"

// Fixed-width fields over <chrono>'s calendar: stream-based parsers cost more than a whole record.
namespace trestle {
namespace {

using namespace std::chrono;

constexpr std::string_view time_pattern = "0000-00-00T00:00:00";

void put_digits(char* first, std::size_t width, std::int64_t value) {
  for (char* at = first + width; at != first; value /= 10) {
    *--at = static_cast<char>('0' + value % 10);
  }
}

bool is_digit(char next) { return next >= '0' && next <= '9'; }

/// Whether `text` starts like `pattern`, in which 0 stands for any digit.
[[gnu::always_inline]] inline bool fits(std::string_view text, std::string_view pattern) {
  if (text.size() < pattern.size()) return false;
#pragma GCC unroll 20
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    if (pattern[at] == '0' ? !is_digit(text[at]) : text[at] != pattern[at]) return false;
  }
  return true;
}

inline unsigned digits_at(std::string_view text, std::size_t at, std::size_t width) {
  unsigned value = 0;
  for (const char digit : std::string_view{&text[at], width})
    value = value * 10 + static_cast<unsigned>(digit - '0');
  return value;
}

std::optional<minutes> parse_offset(std::string_view zone) {
  if (zone == "Z") return minutes{0};
  if (zone.size() != 6 || !(fits(zone, "+00:00") || fits(zone, "-00:00"))) return std::nullopt;
  if (digits_at(zone, 1, 2) > 23 || digits_at(zone, 4, 2) > 59) return std::nullopt;
  const minutes offset = hours{digits_at(zone, 1, 2)} + minutes{digits_at(zone, 4, 2)};
  return zone.front() == '-' ? -offset : offset;
}

}  // namespace

void append_time(std::string& out, instant time, int fraction_digits) {
  if (time.seconds < sys_days{year{0} / 1 / 1} || time.seconds >= sys_days{year{10000} / 1 / 1}) {
    fail(errc::invalid_argument, "a time must lie in the years 0 to 9999");
  }
  const sys_days midnight = floor<days>(time.seconds);
  const year_month_day date{midnight};
  const hh_mm_ss clock{time.seconds - midnight};
  auto text = std::to_array("0000-00-00T00:00:00.000000000");
  put_digits(text.data(), 4, int{date.year()});
  put_digits(&text[5], 2, unsigned{date.month()});
  put_digits(&text[8], 2, unsigned{date.day()});
  put_digits(&text[11], 2, clock.hours().count());
  put_digits(&text[14], 2, clock.minutes().count());
  put_digits(&text[17], 2, clock.seconds().count());
  put_digits(&text[20], 9, time.nanoseconds);
  const auto fraction = static_cast<std::size_t>(fraction_digits > 0 ? fraction_digits + 1 : 0);
  out.append(text.data(), time_pattern.size() + fraction) += 'Z';
}

std::optional<instant> parse_time(std::string_view text) {
  if (!fits(text, time_pattern)) return std::nullopt;
  const year_month_day date{year{static_cast<int>(digits_at(text, 0, 4))},
                            month{digits_at(text, 5, 2)}, day{digits_at(text, 8, 2)}};
  const unsigned hour = digits_at(text, 11, 2);
  const unsigned minute = digits_at(text, 14, 2);
  const unsigned second = digits_at(text, 17, 2);
  if (!date.ok() || hour > 23 || minute > 59 || second > 59) return std::nullopt;

  std::uint32_t fraction = 0;
  text.remove_prefix(time_pattern.size());
  if (fits(text, ".0")) {
    text.remove_prefix(1);
    for (std::uint32_t unit = 100'000'000; unit > 0 && fits(text, "0"); unit /= 10) {
      fraction += unit * static_cast<std::uint32_t>(text.front() - '0');
      text.remove_prefix(1);
    }
  }
  const auto offset = parse_offset(text);
  if (!offset) return std::nullopt;
  return instant{sys_days{date} + hours{hour} + minutes{minute} + seconds{second} - *offset,
                 fraction};
}

}  // namespace trestle
