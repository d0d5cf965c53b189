#pragma once

#include <string>

#include "tests/cuda/emulator/device/machine.h"
#include "tests/cuda/emulator/memory.h"
#include "tests/cuda/emulator/status.h"

/// Runs the threads of a block, one at a time.
///
/// A warp runs alone up to the next barrier, and a lane alone up to the next exchange, from the
/// last to the first. So a thread is as far ahead of the others as CUDA allows.
namespace emulator {

constexpr int kMostThreads = 1024;

/// Runs the block that `registers` describes. Throws the `Failure` that stops it.
void run_block(const Entry& entry, void* const* arguments);

/// Whether the caller is a thread of a kernel.
bool is_in_kernel();
/// Stops the kernel, from one of its threads or from a signal's handler.
[[noreturn]] void fault(Status status, std::string reason);

/// The local memory of all threads.
const Range& stacks();

/// A thread, and how many times threads had met until then.
struct Moment {
  std::uint64_t time : 48 = 0;
  std::uint64_t thread : 16 = 0;
};

enum class Use { Read, Write, Atomic };

Moment now();
/// A time that is later than all moments so far, and no later than those to come.
std::uint64_t tick();
bool is_before_block(Moment earlier);
/// Whether the whole block has met since then.
bool is_before_barrier(Moment earlier);
/// Whether CUDA promises that the running thread comes after that moment of its own block.
bool is_ordered(Moment earlier);

}  // namespace emulator
