#pragma once

#include <fmt/core.h>

#include <string>

namespace emulator {

/// The values of `CUresult`.
enum Status {
  kSuccess = 0,
  kInvalidValue = 1,
  kOutOfMemory = 2,
  kNotInitialized = 3,
  kNoDevice = 100,
  kInvalidDevice = 101,
  kInvalidImage = 200,
  kInvalidContext = 201,
  kNoBinaryForGpu = 209,
  kInvalidHandle = 400,
  kNotFound = 500,
  kIllegalAddress = 700,
  kLaunchOutOfResources = 701,
  kIllegalInstruction = 715,
  kMisalignedAddress = 716,
  kLaunchFailed = 719,
  kUnknown = 999,
};

/// Ends a call of the driver. A reason is for the mistakes of the caller, and is printed.
struct Failure {
  Status status = kSuccess;
  std::string reason;
};

template <class... Args>
void require(bool condition, Status status, fmt::format_string<Args...> reason, Args&&... args) {
  if (!condition) throw Failure{status, fmt::format(reason, std::forward<Args>(args)...)};
}

}  // namespace emulator
