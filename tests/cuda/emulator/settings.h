#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <string>

/// `tests/cuda/emulate` describes the settings.
namespace emulator {

inline std::optional<std::string> setting(const std::string& name) {
  const char* value = std::getenv(("BRAZE_EMULATOR_" + name).c_str());
  return value && *value ? std::optional<std::string>(value) : std::nullopt;
}

inline std::int64_t setting(const std::string& name, std::int64_t otherwise) {
  const std::optional<std::string> value = setting(name);
  return value ? std::stoll(*value) : otherwise;
}

/// The compute capability: 80 stands for sm_80.
inline int architecture() { return static_cast<int>(setting("ARCH", 80)); }

template <class... Args>
void log(fmt::format_string<Args...> line, Args&&... args) {
  static const std::optional<std::string> path = setting("LOG");
  static std::FILE* const file = path ? std::fopen(path->c_str(), "ae") : nullptr;
  if (!file) return;
  fmt::print(file, "{}\n", fmt::format(line, std::forward<Args>(args)...));
  std::fflush(file);
}

}  // namespace emulator
