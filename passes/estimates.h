#pragma once

#include <span>

#include "ir/graph.h"

/// Guesses at how much work there is, and at how much it takes to keep a processor busy.
namespace braze::passes {

/// Work on fewer elements than this may as well stay on one thread.
constexpr double kSerialWork = 1 << 16;
/// This many independent rows keep the threads busy.
constexpr double kEnoughTasks = 8;
/// The attribute of a reduction whose results are there to be shared among the threads.
constexpr const char* kIsPartial = "is_partial";
/// A large GPU has about this many multiprocessors.
constexpr double kEnoughBlocks = 128;

/// Whether `work` in `blocks` equal shares is about as fast as it would be with another launch.
constexpr bool fills_gpu(double blocks, double work) {
  return blocks >= kEnoughBlocks || work <= blocks * kSerialWork;
}

/// On a GPU, results that are neighbours in memory share a block.
double results_per_block(const ir::Node& reduction);

/// About how many elements there are, and at least 1. For heuristics alone.
double count_of(std::span<const ir::Sym> sizes);

}  // namespace braze::passes
