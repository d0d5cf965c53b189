#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "braze/value.h"
#include "ir/source.h"

/// The graph before specialisation: Python's meaning in a few operations, without types.
/// Temporaries are in SSA form; named variables are slots, which the specialiser turns into SSA.
namespace braze::ir::source {

/// A temporary: set by one node, and read later in the same block or a block nested in it.
using Temp = std::int32_t;

/// Where a variable lives.
enum class Scope : std::uint8_t {
  Local,   ///< Slot `index` of the frame.
  Cell,    ///< Cell `index`: the function's own cells first, then those that it captured.
  Global,  ///< `name` in the module, and for a load then among the built-ins.
  Class,   ///< `name` in the class being defined, and for a load then as `Global`.
};

enum class Op : std::uint8_t {
  Constant,    ///< `constant`: None, a bool, an int, a float or a str.
  Load,        ///< The variable given by `scope`, `index` and `name`.
  Store,       ///< inputs[0] to that variable.
  Delete,      ///< Unbinds that variable.
  GetAttr,     ///< inputs[0].`name`
  SetAttr,     ///< inputs[0].`name` = inputs[1]
  Apply,       ///< `operation` on the inputs.
  Call,        ///< inputs[0](inputs[1], ...), with one of `keywords` for each argument.
  Unpack,      ///< inputs[0] as a tuple of `index` items. Item `star`, if any, is a list.
  Function,    ///< A closure of `function`, over `cells`; the inputs are its default values.
  Class,       ///< Runs `function`, over `cells`, as the body of class `name`; inputs are bases.
  Import,      ///< The module `name`, after its parents. Leading dots make the name relative.
  ImportFrom,  ///< `name` from the module inputs[0], maybe a submodule; "*" stores all as globals.
  If,          ///< blocks[0] if inputs[0] is true by Python's rules, else blocks[1].
  Loop,        ///< Repeats blocks[0]. The input of a `for` is the sequence that it walks.
  Break,
  Continue,
  Return,       ///< inputs[0].
  Yield,        ///< Pauses a generator with inputs[0], at its point `index`, from 1.
  Raise,        ///< inputs[0], an exception or its class.
  Try,          ///< blocks[0]. If that raises, blocks[1], with the exception in `result`.
  Unsupported,  ///< Valid Python that Braze lacks, described by `name`; an error only if reached.
};

// clang-format off
#define BRAZE_SOURCE_OPERATIONS(X)                                                              \
  /* Binary. */                                                                                 \
  X(Add, "add") X(Sub, "sub") X(Mul, "mul") X(MatMul, "matmul") X(TrueDiv, "truediv")           \
  X(FloorDiv, "floordiv") X(Mod, "mod") X(Pow, "pow") X(LShift, "lshift") X(RShift, "rshift")   \
  X(And, "and") X(Or, "or") X(Xor, "xor")                                                       \
  X(Eq, "eq") X(Ne, "ne") X(Lt, "lt") X(Le, "le") X(Gt, "gt") X(Ge, "ge") X(Is, "is")           \
  X(Contains, "contains") /* (container, item) */                                               \
  /* Unary. */                                                                                  \
  X(Neg, "neg") X(Pos, "pos") X(Invert, "invert") X(Not, "not") X(Len, "len")                   \
  X(Sequence, "sequence") /* an iterable as something with Len and ItemAt */                    \
  X(ItemAt, "item_at")    /* (sequence, position), which is in range */                         \
  X(GetItem, "getitem") X(SetItem, "setitem") /* (container, key, value) */                     \
  X(DelItem, "delitem") X(Append, "append")   /* (list, item) */                                \
  X(Tuple, "tuple") X(List, "list") X(Dict, "dict") /* (key, value, key, value, ...) */         \
  X(Join, "join")         /* strs, end to end */                                                \
  X(Helper, "helper")     /* calls the built-in `name`, which the user's names cannot hide */
// clang-format on

enum class Operation : std::uint8_t {
#define BRAZE_ENUMERATOR(enumerator, name) enumerator,
  BRAZE_SOURCE_OPERATIONS(BRAZE_ENUMERATOR)
#undef BRAZE_ENUMERATOR
};
const char* name_of(Operation operation);

struct Node;
struct Function;
using Block = std::vector<Node>;
/// For each local slot, whether it may be read before it is next written.
using LiveSlots = std::vector<bool>;

struct Node {
  Op op = Op::Constant;
  SourceRange range;
  Temp result = -1;
  std::vector<Temp> inputs;
  std::string name;
  Value constant;
  Scope scope = Scope::Local;
  int index = 0;
  int star = -1;
  Operation operation = Operation::Add;
  bool in_place = false;              ///< `+=` and its kin.
  std::vector<std::string> keywords;  ///< "" for a positional argument; "*", "**" to unpack one.
  std::shared_ptr<const Function> function;
  std::vector<int> cells;      ///< The enclosing function's cells that `function` captures.
  std::vector<Temp> in_reach;  ///< Yield: the temporaries that are set where it stands.
  std::vector<Block> blocks;
  LiveSlots live_after;   ///< If, Loop, Try, Yield.
  LiveSlots live_inside;  ///< Loop: at the start of a trip. Try: at the start of the handler.
};

struct Parameter {
  enum class Kind : std::uint8_t { PositionalOnly, Plain, Star, KeywordOnly, StarStar };
  std::string name;
  Kind kind = Kind::Plain;
  int default_index = -1;  ///< Among the inputs of the Function node.
  std::string annotation;  ///< As written. Annotations are never evaluated.
};

/// A function, a lambda, a class body or a file's top level. Its body never runs off its end.
/// Parameter `i` arrives in local slot `i`.
struct Function {
  std::string name;
  SourceRange range;
  std::vector<Parameter> parameters;
  int locals = 0;
  int own_cells = 0;  ///< Made afresh for each call. A class body's first is `__class__`.
  int temps = 0;
  Block body;
  bool is_generator = false;
  int yields = 0;
  std::vector<Temp> carried;  ///< The temporaries that a Yield may separate from a use.
  /// If set, the body and the counts that depend on it are missing until this has been called, by
  /// any thread. A program calls few of the functions in the prelude's modules that it loads.
  std::function<void()> complete;
};

/// Visits the nodes of nested blocks too, but not those of nested functions.
void for_each_node(const Block& block, const std::function<void(const Node&)>& visit);

std::string to_text(const Function& function);
/// Checks that temporaries, slots and exits are used as described above.
void verify(const Function& function);

/// How the specialiser asks for code: the frontend parses it on demand.
class Loader {
 public:
  struct Module {
    std::shared_ptr<const Function> body;  ///< Null if there is no such module.
    bool is_package = false;
  };

  using Exports = std::map<std::string_view, std::string_view>;

  virtual ~Loader() = default;
  /// The module with this absolute, dotted name: the prelude's, or a file beside the program.
  virtual Module load(const std::string& name) = 0;
  /// Whether a file beside the program hides the prelude's top-level module of this name from the
  /// program. It is then loaded under its name with a dot in front.
  virtual bool is_shadowed(const std::string& name) = 0;
  /// The public names that the modules of one of the prelude's packages define, each with the last
  /// part of its module's name. None of the modules is parsed for it.
  virtual const Exports& exports_of(const std::string& package) = 0;
};

}  // namespace braze::ir::source
