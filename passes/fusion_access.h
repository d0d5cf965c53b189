#pragma once

#include <limits>
#include <map>

#include "passes/fusion_plan.h"

/// How the kernels that `plan_groups` has begun read a buffer, and what follows from that alone.
namespace braze::passes::planning {

constexpr int kNever = std::numeric_limits<int>::max();

/// The loops around a part of a kernel.
struct Scope {
  ir::Axes loops;                ///< Outermost first, and none of extent 1.
  std::size_t parallel = 0;      ///< How many of them are the kernel's.
  const Scope* outer = nullptr;  ///< For a reduction's body.
  std::size_t inherited = 0;     ///< How many of them are the outer scope's.
  bool is_factor = false;        ///< An operand of a contraction.
};

/// A group, with what is needed only while it grows.
struct Plan {
  Group group;
  int position = 0;
  const Scope* scope = nullptr;
  std::size_t operands = 0;
  int cost = 0;  ///< Of its maps outside all reductions.
  double waste = 0;
  double waste_per_element = 0;
};

/// A kernel's read of one element of a buffer.
struct Access {
  Plan* plan = nullptr;
  const Scope* scope = nullptr;
  ir::Syms at;
  bool is_guarded = false;
  bool is_reduced = false;  ///< Within a Reduce, even if it can be hoisted out.
  double share = 1;         ///< Of the points at which the guards let it happen.
};
using Accesses = std::vector<Access>;

/// What the nodes after a buffer's producer want of it.
struct Demand {
  std::map<int, Accesses> accesses;  ///< By the position of the kernel.
  int in_memory_by = kNever;
};

/// The loops that a part at these indices cannot be hoisted out of.
std::span<const ir::Axis> loops_around(const Access& access);
double points_of(std::span<const ir::Axis> loops);

/// Whether `access` names each element of `buffer` at exactly one point of the kernel's loops.
bool covers_once(const Access& access, const ir::Var* buffer);
/// Whether a reduction would run once for each element, with the threads still busy.
bool suits_reduction(const ir::Node& node, const Access& access, const ir::Target& target);
/// How many elements the accesses compute. Passes over a row share all but their reductions.
double evaluations_of(const ir::Node& node, const Accesses& accesses);

}  // namespace braze::passes::planning
