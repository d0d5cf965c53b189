#pragma once

#include "tests/cuda/emulator/block.h"

/// The shared memory of the running block, and who has touched each byte of it.
namespace emulator {

/// The most that a block has without asking for more, and the most that can be static.
constexpr std::size_t kPlainSharedBytes = 48 * 1024;

/// `limit` is for the static and the dynamic memory together.
void reset_shared_memory(std::size_t dynamic_bytes, std::size_t limit);

bool is_shared(Address address);

/// Stops the kernel if the access is outside each variable, or races with another thread's.
void check_shared(const Range& access, Use use);

}  // namespace emulator
