#pragma once

#include <filesystem>
#include <stdexcept>
#include <string>
#include <string_view>

/// Compiles CUDA source into libraries for the host, and keeps them in a cache.
namespace emulator {

/// Carries the compiler's messages.
struct BuildError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A stand-in cubin is this, the architecture, a line break and the source.
constexpr std::string_view kCubinMark = "emulated cubin for sm_";
/// Likewise stand-in PTX.
constexpr std::string_view kPtxMark = "emulated PTX for sm_";

/// All kernels, quickly compiled. Each access to memory calls one of the checks in `accesses.cpp`.
std::filesystem::path build_checked(std::string_view cuda);
/// One kernel, optimised and without those checks.
std::filesystem::path build_fast(std::string_view cuda, std::string_view kernel);

/// The name in the cache for what `recipe` makes.
std::filesystem::path cache_path(std::string_view recipe, std::string_view extension);
std::string read_file(const std::filesystem::path& path);
/// Other processes see all of the file or none.
void write_file(const std::filesystem::path& path, std::string_view text);

}  // namespace emulator
