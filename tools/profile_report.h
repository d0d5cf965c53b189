#pragma once

#include <string>

#include "braze/profile.h"

namespace braze::tools {

std::string duration_text(double milliseconds);

// Both give the figures of one call, on average.
std::string profile_table(const Profile& profile);
std::string profile_json(const Profile& profile);

/// Replaces the file's contents.
void write_trace(const std::string& path, const Profiler& profiler);
/// To /tmp/perf-PID.map.
void write_perf_map(const Profiler& profiler);

}  // namespace braze::tools
