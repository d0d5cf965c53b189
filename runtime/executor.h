#pragma once

#include <deque>
#include <map>
#include <memory>
#include <string_view>
#include <unordered_map>

#include "runtime/bound_call.h"
#include "runtime/code.h"
#include "runtime/recycler.h"
#include "runtime/state.h"

namespace braze::runtime {

/// Runs a model's code on a state, for one thread at a time. It remembers what the code has told
/// it, so that a call like an earlier one asks nothing of what threads share.
class Executor {
 public:
  enum class Sharing : std::uint8_t {
    None,
    State,  ///< With other executors. Calls that touch it then take turns.
  };

  /// Both outlive it.
  Executor(Code& code, State& state, Sharing sharing = Sharing::None);
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  ~Executor();

  Value call(std::string_view method, std::span<const Value> positional,
             std::span<const NamedValue> named = {});
  /// Then writes the result's tensors to `outputs`: see `Instance::call_into`.
  void call_into(std::string_view method, std::span<const Value> positional,
                 std::span<const NamedValue> named, std::span<const Tensor> outputs);

  /// The kernels and routines that the last call ran.
  [[nodiscard]] std::int64_t launched() const { return context_.launched; }

 private:
  struct Callee {
    const Method* method = nullptr;
    std::map<Keywords, std::int64_t> sites;
  };

  struct Frames {
    const Program* program = nullptr;
    bool touches_state = false;
    /// One for each call of the program that has been under way at once.
    std::deque<Frame> all;
    std::size_t running = 0;
  };

  Callee& callee_named(std::string_view name);
  Value call_bound(Callee& callee);
  Value run_entry(Frames& frames, Cycles& cycles);
  Frames& frames_for(std::int64_t site, std::span<const Value> arguments);
  bool forget_if_stale();
  Value run(Frames& frames, std::span<const Value> arguments);

  Code& code_;
  State& state_;
  Sharing sharing_;
  Context context_;
  std::unique_ptr<Accelerator> accelerator_;
  bool has_started_ = false;

  std::map<std::string, Callee, std::less<>> callees_;
  std::uint64_t revision_ = 0;
  Variants variants_;
  std::unordered_map<const Variant*, Frames> frames_;

  Recycler recycler_;
  std::vector<Tensor> results_;
  BoundCall bound_;
  Signature signature_;
  int depth_ = 0;  ///< Dispatches under way.
};

}  // namespace braze::runtime
