#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/cuda/routines.h"

/// What the routines with hand-written kernels share.
namespace braze::runtime::cuda {

std::span<const Builtin> sorting_routines();
std::span<const Builtin> scan_routines();

// The parts of `add_sources_of`.
void add_sorting_sources(std::string_view builtin, std::set<std::string>& sources);
void add_scan_sources(std::string_view builtin, std::set<std::string>& sources);
void add_copy_sources(std::set<std::string>& sources);

/// Kernels have variants up to this rank, so that a compiled library can hold them all.
constexpr int kHighestRank = 6;
/// One dtype for each `bits_declaration`.
inline constexpr std::array kWidths{DType::UInt8, DType::Int16, DType::Int32, DType::Int64};

constexpr std::int64_t kRoutineThreads = 256;
constexpr std::int64_t kWarpThreads = 32;

/// CUDA C++, after the declarations that make it one of its variants. Both may use `i64`, `u64`,
/// `kThreads`, and `thread_number()` for a thread's number in the grid.
struct RoutineKernel {
  [[nodiscard]] std::string source() const;

  std::string_view name;
  std::string_view text;
  std::string declarations;
};

/// `Bits`, an unsigned type as wide as an element.
std::string bits_declaration(DType dtype);

/// Launches whole blocks, with at least `threads` in all.
void launch(Instance& gpu, const RoutineKernel& kernel, std::int64_t threads,
            std::span<const Slot> arguments);

constexpr Slot number(std::int64_t value) { return {.integer = value}; }
constexpr Slot kNull = {.buffer = nullptr};

constexpr std::int64_t divided_up(std::int64_t a, std::int64_t b) { return (a + b - 1) / b; }

}  // namespace braze::runtime::cuda
