#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "braze/value.h"
#include "ir/source.h"
#include "ir/sym.h"

/// The typed graph: SSA over basic blocks with parameters. A variable holds a whole buffer, and a
/// tensor is a view of one, spelled out at each use.
namespace braze::ir {

struct Block;
struct Kernel;
struct Node;

/// Where a tensor's elements lie in a buffer.
struct Layout {
  static Layout contiguous(Syms sizes);
  /// Dense, with `order` listing the dimensions from outermost to innermost.
  static Layout dense(Syms sizes, std::span<const int> order);

  [[nodiscard]] int rank() const { return static_cast<int>(sizes.size()); }
  [[nodiscard]] Sym numel() const { return product(sizes); }
  [[nodiscard]] Sym offset_of(std::span<const Sym> indices) const;
  /// Whether it is known to be; the strides of dimensions of size 1 do not count.
  [[nodiscard]] bool is_contiguous() const;
  /// Whether it is known to be contiguous in some order of its dimensions.
  [[nodiscard]] bool is_dense() const;
  /// The dimensions by falling stride; ties and dimensions of size 1 keep their places.
  [[nodiscard]] std::vector<int> order() const;
  bool operator==(const Layout&) const = default;

  Syms sizes;
  Syms strides;
  Sym offset;
};

enum class Type : std::uint8_t { Bool, Int, Float, Buffer, Boxed };

/// An SSA variable: a node's output, a block's parameter, or a constant buffer.
struct Var {
  int id = 0;
  Type type = Type::Boxed;
  Sym symbol;                    ///< Int: `s<id>`, through which alone it is used.
  DType dtype = DType::Float32;  ///< Buffer.
  Layout layout;  ///< A buffer that a primitive or a kernel makes: dense, at offset 0.
  std::shared_ptr<Storage> constant;  ///< A buffer that exists before the call, such as a weight.
  std::string name;                   ///< For people.
  Node* producer = nullptr;
  Block* block = nullptr;  ///< Null for a constant.
};

/// A tensor.
struct View : Layout {
  /// All that a primitive made.
  static View of(Var* buffer) { return {buffer->layout, buffer}; }
  [[nodiscard]] DType dtype() const { return buffer->dtype; }
  bool operator==(const View&) const = default;

  Var* buffer = nullptr;
};

/// A variable that is no Int, an int, a tensor, or a literal that is no int.
/// A literal may be a list, dict or object that lasts from call to call.
using Operand = std::variant<Var*, Sym, View, Value>;

// clang-format off
#define BRAZE_GRAPH_OPS(X)                                                                        \
  /* Primitives and composites, which ir/builder.h describes. Each makes one fresh buffer, */     \
  /* but for the two that write. */                                                               \
  X(Full, "full") X(Iota, "iota") X(Map, "map") X(Reduce, "reduce") X(Cat, "cat") X(Pad, "pad")   \
  X(Gather, "gather") X(MatMul, "matmul") X(Convolution, "convolution")                           \
  X(Store, "store") X(Scatter, "scatter")                                                         \
  X(BatchNorm, "batch_norm") X(LogSoftmax, "log_softmax") X(NllLoss, "nll_loss")                  \
  X(CrossEntropy, "cross_entropy")                                                                \
  X(Launch, "launch")     /* see `Launch` */                                                      \
  X(Item, "item")         /* the one element of a view, as a Bool, an Int or a Float */           \
  X(Builtin, "builtin")   /* the runtime's builtin "name", with views as tensors; one output */   \
  X(Dispatch, "dispatch") /* calls the dispatch "site", which may keep and write its tensors */   \
  X(Guard, "guard")       /* if inputs[0], leaves for targets[0], from where all paths raise */   \
  /* Each block ends in one of these. */                                                          \
  X(Jump, "jump")                                                                                 \
  X(Branch, "branch") /* to targets[0] if inputs[0], else to targets[1]; without arguments */     \
  X(Return, "return") /* inputs[0], a view as a tensor */                                         \
  X(Raise, "raise")   /* the exception "type" with the message inputs[0]; maybe "unsupported" */
// clang-format on

enum class Op : std::uint8_t {
#define BRAZE_ENUMERATOR(enumerator, name) enumerator,
  BRAZE_GRAPH_OPS(BRAZE_ENUMERATOR)
#undef BRAZE_ENUMERATOR
};
std::string_view name_of(Op op);

struct Edge {
  Block* block = nullptr;
  std::vector<Operand> arguments;  ///< One for each parameter. A view for a Boxed one is a tensor.
};

/// What a fault in a kernel means. In `message`, {0} stands for the value and {1} for the limit.
struct FaultReport {
  std::string type;
  std::string message;
  Origin origin;
};

/// A kernel's parameters are its node's outputs, then its inputs: a `Var*` for each buffer and
/// scalar (or a literal), and a `Sym` for each size.
struct Launch {
  std::shared_ptr<const Kernel> kernel;
  std::string name;                 ///< The operations fused into it, such as "matmul_add_relu".
  std::vector<FaultReport> faults;  ///< By the slot of each Check.
  std::vector<int> written;         ///< The inputs that it writes.
  std::map<int, int> reuses;        ///< Outputs that take over the memory of a dying input.
};

struct Node {
  [[nodiscard]] Var* output() const { return outputs.front(); }
  [[nodiscard]] const View& view(std::size_t i) const { return std::get<View>(inputs[i]); }
  [[nodiscard]] const Value& attribute(const std::string& name) const {
    return attributes.at(name);
  }

  Op op = Op::Jump;
  std::vector<Operand> inputs;
  std::vector<Var*> outputs;
  std::map<std::string, Value> attributes;
  std::vector<Edge> targets;
  Launch launch;
  Origin origin;
};

struct Block {
  int id = 0;
  std::vector<Var*> parameters;
  std::list<Node> nodes;
};

class Graph {
 public:
  Graph();

  /// Its parameters, all Boxed, are the graph's.
  [[nodiscard]] Block& entry() const { return *blocks.front(); }
  Block& add_block();
  /// A variable that nothing defines yet. `range` is for an Int.
  Var* add_var(Type type, Interval range = {});
  Var* add_parameter(Block& block, Type type, Interval range = {});
  /// The one variable for this storage.
  Var* constant(const std::shared_ptr<Storage>& storage, DType dtype);
  /// Puts `node` before `position`, and makes it its outputs' producer.
  Node& insert(Block& block, std::list<Node>::iterator position, Node node);

  [[nodiscard]] Var* var(int id) const { return vars_[id].get(); }
  [[nodiscard]] int var_count() const { return static_cast<int>(vars_.size()); }
  /// A copy whose variables have the same ids.
  [[nodiscard]] Graph clone() const;

  /// Visits each variable that `node` uses: in operands, in the symbols of views and of its
  /// outputs' layouts, and on edges. A variable may be visited more than once.
  void for_each_use(const Node& node, const std::function<void(Var*)>& visit) const;
  void for_each_use(const Operand& operand, const std::function<void(Var*)>& visit) const;

  /// Each comes after the blocks that dominate it.
  std::vector<std::unique_ptr<Block>> blocks;

 private:
  std::vector<std::unique_ptr<Var>> vars_;
  std::map<const Storage*, Var*> constants_;
  int next_block_ = 0;
};

}  // namespace braze::ir
