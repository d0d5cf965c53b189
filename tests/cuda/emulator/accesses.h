#pragma once

#include "tests/cuda/emulator/memory.h"

/// The checks that a checked build calls before each access to memory.
namespace emulator {

/// `image` is where the kernel's library lies, with its tables of constants.
void start_checking(const Range& image);

/// How many there have been in this process.
std::uint64_t checked_accesses();

/// Makes a kernel's crash a fault of the device, and explains the host's touch of device memory.
void handle_signals();

}  // namespace emulator
