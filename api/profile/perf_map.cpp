#include "api/profile/perf_map.h"

#include <algorithm>
#include <fstream>
#include <set>

#include "runtime/fail.h"

namespace braze::api {
namespace {

std::set<std::uintptr_t> ends_of_mappings() {
  std::ifstream maps("/proc/self/maps");
  if (!maps) fail("OSError", "cannot read /proc/self/maps, to find where kernels end");
  std::set<std::uintptr_t> ends;
  for (std::string line; std::getline(maps, line);) {
    ends.insert(std::stoull(line.substr(line.find('-') + 1), nullptr, 16));
  }
  return ends;
}

}  // namespace

std::string perf_map_of(const std::map<std::uintptr_t, std::string>& functions) {
  // A function reaches to the next one, or to the end of the pages that hold it.
  std::set<std::uintptr_t> ends = ends_of_mappings();
  for (const auto& [address, name] : functions) ends.insert(address);
  std::string text;
  for (auto [address, name] : functions) {
    std::ranges::replace(name, '\n', ' ');
    text += fmt::format("{:x} {:x} {}\n", address, *ends.upper_bound(address) - address, name);
  }
  return text;
}

}  // namespace braze::api
