#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace braze::api {

/// A line of "START SIZE NAME" for each function, given by its address in this process.
std::string perf_map_of(const std::map<std::uintptr_t, std::string>& functions);

}  // namespace braze::api
