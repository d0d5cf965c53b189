#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace braze::codegen::cuda {

using NvrtcStatus = unsigned;  ///< nvrtcResult
using NvrtcProgram = struct OpaqueProgram*;

/// The functions that Braze calls, each with its parameters. A test compares them with nvrtc.h.
// clang-format off
#define BRAZE_NVRTC_FUNCTIONS(X)                                                                   \
  X(nvrtcVersion, (int*, int*))                                                                    \
  X(nvrtcGetNumSupportedArchs, (int*))                                                             \
  X(nvrtcGetSupportedArchs, (int*))                                                                \
  X(nvrtcCreateProgram,                                                                            \
    (NvrtcProgram*, const char*, const char*, int, const char* const*, const char* const*))        \
  X(nvrtcCompileProgram, (NvrtcProgram, int, const char* const*))                                  \
  X(nvrtcGetProgramLogSize, (NvrtcProgram, std::size_t*))                                          \
  X(nvrtcGetProgramLog, (NvrtcProgram, char*))                                                     \
  X(nvrtcGetCUBINSize, (NvrtcProgram, std::size_t*))                                               \
  X(nvrtcGetCUBIN, (NvrtcProgram, char*))                                                          \
  X(nvrtcGetPTXSize, (NvrtcProgram, std::size_t*))                                                 \
  X(nvrtcGetPTX, (NvrtcProgram, char*))                                                            \
  X(nvrtcDestroyProgram, (NvrtcProgram*))
// clang-format on

constexpr NvrtcStatus kCompilationError = 6;

/// NVIDIA's compiler, loaded at run time. Several threads may use it at once.
class Nvrtc {
 public:
  enum class Output : std::uint8_t { Cubin, Ptx };
  static constexpr int kNewestMajor = 13;

  /// A driver runs no code from a later major version of CUDA than its own. Throws an `Error` if
  /// there is no NVRTC that fits.
  explicit Nvrtc(int newest_major);

  /// Those that it can compile for, in rising order: 80 for sm_80.
  [[nodiscard]] const std::vector<int>& architectures() const { return architectures_; }
  [[nodiscard]] const std::string& version() const { return version_; }

  [[nodiscard]] std::string compile(const std::string& source, int architecture,
                                    Output output) const;

 private:
  void check(NvrtcStatus status) const;

#define BRAZE_MEMBER(symbol, parameters) NvrtcStatus(*symbol) parameters = nullptr;
  BRAZE_NVRTC_FUNCTIONS(BRAZE_MEMBER)
#undef BRAZE_MEMBER
  const char* (*nvrtcGetErrorString)(NvrtcStatus) = nullptr;

  std::string version_;
  std::vector<int> architectures_;
};

}  // namespace braze::codegen::cuda
