// libFuzzer's entry points. scripts/fuzz.sh sets the variables.
#include <fmt/format.h>

#include <cstdint>
#include <cstdlib>
#include <fstream>

#include "fuzz/target.hpp"
#include "trestle/error.hpp"

namespace trestle::fuzz {

std::vector<target> get_all_targets() {
  std::vector<target> targets;
  for (const auto& group : {get_text_targets(), get_record_targets(), get_engine_targets()})
    targets.insert(targets.end(), group.begin(), group.end());
  return targets;
}

namespace {

void (*selected_function)(std::string_view) = nullptr;

void write_seeds(const target& chosen, std::string_view directory) {
  int number = 0;
  for (const auto& inputs : {chosen.accepted, chosen.refused}) {
    for (const std::string_view input : inputs)
      std::ofstream{fmt::format("{}/seed-{}", directory, ++number)} << input;
  }
}

}  // namespace

/// Chooses the target that TRESTLE_FUZZ_TARGET names, and seeds the directory TRESTLE_FUZZ_CORPUS.
/// Without a name, lists the targets.
// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  const char* const name = std::getenv("TRESTLE_FUZZ_TARGET");
  for (const target& candidate : get_all_targets()) {
    if (name == nullptr) {
      fmt::print("{}\n", candidate.name);
    } else if (candidate.name == name) {
      selected_function = candidate.run;
      if (const char* directory = std::getenv("TRESTLE_FUZZ_CORPUS"))
        write_seeds(candidate, directory);
      return 0;
    }
  }
  if (name != nullptr) fmt::print(stderr, "there is no fuzz target named {}\n", name);
  std::exit(name == nullptr ? 0 : 2);
}

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    selected_function({reinterpret_cast<const char*>(data), size});
  } catch (const error& refusal) {
    check_property(!refusal.cause().empty(), "a refusal names its cause");
  }
  return 0;
}

}  // namespace trestle::fuzz
