#pragma once

#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "runtime/code.h"
#include "runtime/cycles.h"

namespace braze::runtime {

/// Whether the program can read or change anything that lasts from call to call.
bool touches_state(const Program& program, Code& code);

/// All that calls change in one instance of a model. The lists, dicts and writable tensors among a
/// program's constants stay as construction left them; an instance copies each when it needs it.
class State {
 public:
  explicit State(const Code& code)
      : random_seed(code.context.random_seed), random_draws(code.context.random_draws) {}

  /// A state that is equal to this one, and shares nothing with it that can change.
  [[nodiscard]] std::unique_ptr<State> clone(Code& code) const;
  /// Takes the constant itself for its copy.
  void own(const std::shared_ptr<Storage>& constant) {
    copies_[constant.get()] = {constant, constant};
  }
  /// The program's `values`, with this state's own in the place of the originals.
  std::vector<Value> values_for(const Program& program, Code& code);

  std::uint64_t random_seed;
  std::uint64_t random_draws;
  /// For executors that share the state.
  std::mutex in_use;
  /// Of the calls that touch the state. It goes after the copies, to free the cycles among them.
  Cycles cycles;

  struct Copy {
    Value original;  ///< Keeps its address from being used again.
    Value own;
  };
  using Copies = std::unordered_map<const void*, Copy>;

 private:
  Copies copies_;
};

}  // namespace braze::runtime
