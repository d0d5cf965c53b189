#pragma once

#include <deque>
#include <functional>
#include <map>
#include <set>

#include "ir/builder.h"
#include "passes/specialise/abstract.h"
#include "passes/specialise/world.h"
#include "runtime/fail.h"

namespace braze::specialise {

namespace source = ir::source;

enum class LoopPlan : std::uint8_t {
  Undecided,  ///< Unrolled for as long as that is cheap.
  Rolled,     ///< Kept as a loop by choice, unless that loses types.
  Unrolled,   ///< Unrolled up to a hard limit, because rolling it lost types.
  Residual,   ///< Kept as a loop for good.
};

/// What earlier attempts at one specialisation found out. Rather than patch the graph when an
/// optimistic guess fails, the specialiser notes the fact here and starts again.
struct Decisions {
  std::map<Site, Container*> escaped;  ///< The objects that must be made at run time.
  std::map<Site, LoopPlan> loops;
  std::set<Site> dispatched;  ///< The operators that need values which are known only later.
  std::set<Site> exact;       ///< Where it does matter whether a tensor is a copy or a view.
  std::set<int> by_value;     ///< The numbers of the signature that must be constants.
  std::set<int> kept_open;    ///< The numbers that may not be.
  bool boxes_lists = false;   ///< Whether the lists among the arguments must stay boxed.
};

/// Thrown to start again, after a change to the decisions.
struct Restart {};
/// Thrown when no path is left on which to go on.
struct PathEnded {};
/// Thrown to give up altogether, as when construction raises an exception that nothing catches.
struct Failure {
  Error error;
};

/// The state of the program on one way through it.
struct Path {
  struct ById {
    bool operator()(const Object* a, const Object* b) const { return a->id < b->id; }
  };

  ir::Block* block = nullptr;  ///< Null once the path has ended.
  Abstracts locals;            ///< Of the innermost frame.
  Abstract result;             ///< What it carries to a join.
  Facts facts;
  /// The contents of objects that it changed after the block that made them.
  std::map<Object*, std::shared_ptr<Contents>, ById> changed;
  /// What the slots of state are known to hold.
  std::map<const State*, Abstract> remembered;
  /// The `autocast` blocks that it is in, as the prelude spells them. Empty outside any.
  std::string casting;
};

/// The paths that have left the body of the loop that is being specialised.
struct LoopExits {
  std::vector<Path> breaks;
  std::vector<Path> continues;
};

/// Where and how a generator's frame goes on.
struct Resumption {
  int point = 0;  ///< The Yield that the frame is still on its way to, if any.
  Abstract variables;
  Abstract sent;
  Abstract thrown;
};

struct Frame {
  [[nodiscard]] bool is_prelude() const { return code->range.file->is_prelude; }

  const source::Function* code = nullptr;
  Object* globals = nullptr;
  Object* class_table = nullptr;
  Abstracts cells;
  Abstracts temps;
  Abstracts arguments;  ///< As the user's function got them.
  Abstracts callers_locals;
  const ir::Block* entered = nullptr;
  Site context = 0;

  const source::Node* node = nullptr;
  int sites = 0;  ///< How many that node has taken.
  ir::Origin origin;
  const source::Node* origin_node = nullptr;

  std::vector<Path> returns;
  LoopExits* loop = nullptr;
  Resumption resumption;
};

/// A `try` whose body is being specialised.
struct Handler {
  std::size_t frame = 0;
  bool catches = false;  ///< As opposed to a `finally`, or a `with` that only cleans up.
  std::vector<Path> raises;
};

using Arm = std::function<Abstract()>;

/// One attempt at building a graph: the current path, the calls under way, and ways to fork.
/// Python's operations on abstract values are functions of it, in the files beside this one.
class Specialiser {
 public:
  /// Without decisions it constructs: everything is known, and only tensors are left for later.
  Specialiser(World& world, Decisions* decisions);

  [[nodiscard]] bool constructing() const { return decisions == nullptr; }
  [[nodiscard]] bool is_lasting(const Object& object) const {
    return object.generation != generation;
  }
  [[nodiscard]] Frame& frame() const { return *frames.back(); }

  Object* allocate(Object::Kind kind, Object* type = nullptr);
  /// The next site of the current node. `about` tells apart the callees of one call.
  Site next_site(const void* about = nullptr);
  /// The innermost place in the user's source, and its callers.
  ir::Origin origin();

  ir::Builder builder();
  /// Calls a builtin of the runtime, at run time.
  ir::Var* emit(const std::string& builtin, std::vector<ir::Operand> inputs, ir::Type type,
                ir::Interval range = {});
  ir::Block* add_block(const ir::Block* dominator);
  [[nodiscard]] bool dominates(int block, const ir::Block* other) const;
  [[nodiscard]] const ir::Block* common_dominator(const ir::Block* a, const ir::Block* b) const;
  void jump(ir::Block* from, ir::Block* to, std::vector<ir::Operand> arguments = {});

  /// Runs `step`. An error that it throws is raised in the program, and ends the path.
  template <class Step>
  void guarded(const Step& step) {
    try {
      step();
    } catch (const Error& error) {
      raise(error);
    } catch (const PathEnded&) {
      path.block = nullptr;
    }
  }
  /// Ends the path, and keeps it in `paths` for a later join.
  void suspend(std::vector<Path>& paths);
  /// Goes on with the join of suspended paths.
  void resume(std::vector<Path>& paths, const source::LiveSlots* live);
  /// Takes the arm that the bool `condition` picks, or if that is open both, and joins them.
  Abstract branch(const Abstract& condition, const Arm& then, const Arm& otherwise,
                  const source::LiveSlots* live = nullptr);
  /// Runs `complain`, which throws, on the path where `condition` holds.
  void fail_if(const Abstract& condition, const std::function<void()>& complain);

  /// For an error that belongs to no one path.
  [[noreturn]] void give_up(Error error);
  /// Gives up on a closed world, as `what` would need a compiler at run time.
  [[noreturn]] void refuse_ahead(const Abstract& value, std::string_view what);
  /// Starts again with a loop unrolled, if one was rolled by choice. Called when types get lost.
  void prefer_unrolling();
  /// Starts again in such a way that `value` is known, or else throws that `what` is unsupported.
  [[noreturn]] void demand(const Abstract& value, std::string_view what);

  World& world;
  Decisions* decisions;
  int generation;
  std::deque<Object> arena;
  bool arena_is_referenced = false;  ///< By something that outlives the specialiser.
  bool is_nested = false;            ///< Whether compiled code is waiting for this graph.

  ir::Graph graph;
  Path path;
  std::vector<Frame*> frames;
  std::vector<Handler*> handlers;
  std::vector<Site> rolled_loops;  ///< Those under way that were rolled by choice.
  /// For each loop that stays, the widened values of the locals that its trips change.
  std::map<Site, std::map<std::size_t, Abstract>> loop_changes;
  std::optional<Site> operator_site;               ///< Of the outermost operator under way.
  std::map<const ir::Var*, int> argument_numbers;  ///< Their positions in the signature.
  std::map<const source::Function*, int> inlined;  ///< How often each has been.
  /// A copy that stands for what may have been a view of its source.
  struct Guess {
    Site site;
    std::shared_ptr<TensorStorage> copy;
    std::shared_ptr<TensorStorage> source;
  };
  std::vector<Guess> guesses;
  bool writes_shared = false;  ///< Whether a write may have reached a storage under another name.
  std::int64_t steps = 0;
  std::int64_t suspended = 0;  ///< Paths that wait for a join.
  std::int64_t nodes = 0;      ///< About how many it has made.

 private:
  void raise(const Error& error);
  bool find_arguments(const ir::Var* var, std::set<const ir::Var*>& seen, std::set<int>& numbers);

  struct Dominance {
    const ir::Block* parent = nullptr;
    int depth = 0;
  };
  std::vector<Dominance> dominance_{{}};
};

}  // namespace braze::specialise
