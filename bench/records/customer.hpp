#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <stdexcept>
#include <string>
#include <trestle/trestle.hpp>
#include <vector>

// The benchmarks' record: 15 mixed fields, about 500 bytes, two global indexes.
// Enhanced.java declares the same.
namespace bench {

using trestle::field, trestle::key;

inline constexpr auto by_email = trestle::gsi<1>;
inline constexpr auto by_city = trestle::gsi<2>;
inline constexpr std::int64_t partition_size = 20;

struct customer {
  std::string tenant;
  std::int64_t number = 0;
  std::string email;
  std::string name;
  std::string city;
  std::string note;
  std::optional<std::string> phone;
  std::int64_t credits = 0;
  std::int32_t visits = 0;
  double score = 0;
  bool active = false;
  trestle::timestamp joined;
  std::set<std::string> tags;
  std::vector<std::int64_t> orders;
  std::map<std::string, std::string> settings;
};

constexpr auto describe(trestle::tag<customer> /*type*/) {
  using namespace trestle;
  return schema{field<&customer::tenant>("tenant"),
                field<&customer::number>("number"),
                field<&customer::email>("email"),
                field<&customer::name>("name"),
                field<&customer::city>("city"),
                field<&customer::note>("note"),
                field<&customer::phone>("phone"),
                field<&customer::credits>("credits"),
                field<&customer::visits>("visits"),
                field<&customer::score>("score"),
                field<&customer::active>("active"),
                field<&customer::joined>("joined"),
                field<&customer::tags>("tags"),
                field<&customer::orders>("orders"),
                field<&customer::settings>("settings"),
                primary("customer", partition<&customer::tenant>, range<&customer::number>),
                by_email("byEmail", partition<&customer::email>),
                by_city("byCity", partition<&customer::city>, range<&customer::credits>)};
}

inline std::string get_tenant(std::int64_t number) {
  return "tenant-" + std::to_string(number / partition_size);
}

inline key<customer> make_key(std::int64_t number) { return {get_tenant(number), number}; }

inline customer make_customer(std::int64_t number) {
  const std::string id = std::to_string(number);
  return {get_tenant(number),
          number,
          "customer" + id + "@example.com",
          "Customer Number " + id,
          "City" + std::to_string(number % 500),
          "Prefers delivery to the side door on weekday mornings, and a call before any change.",
          "+47 555 0100",
          number * 7 % 10'000,
          42,
          0.8731,
          true,
          trestle::timestamp{std::chrono::seconds{1'700'000'000 + number}},
          {"newsletter", "returning", "verified"},
          {1001, 1002, 1003, 1004},
          {{"currency", "NOK"}, {"language", "nb"}}};
}

/// A sample counts only if its work was done.
inline void require(bool done) {
  if (!done) throw std::runtime_error{"the benchmark got a wrong result"};
}

}  // namespace bench
