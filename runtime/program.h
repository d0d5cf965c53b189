#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "braze/error.h"
#include "braze/value.h"
#include "runtime/builtins.h"
#include "runtime/context.h"
#include "runtime/kernel.h"

/// Bytecode for a register machine with two files: slots, which hold bools, ints, floats and
/// pointers to buffers, and values, which hold all else. A constant is a register that starts full.
namespace braze::runtime {

/// Each entry has a name and a letter for each operand: a slot, a value, a label, a dtype, a plain
/// number, or an entry of the program's kernels, imports or views. The result comes first.
#define BRAZE_OPCODES(X)                                                                           \
  X(Move, "move", "ss")                                                                            \
  X(Select, "select", "ssss")                                                                      \
  /* Ints wrap. Division floors, and gives 0 for a divisor of 0. */                                \
  X(Add, "add", "sss")                                                                             \
  X(Mul, "mul", "sss")                                                                             \
  X(MulAdd, "mul_add", "ssss")                                                                     \
  X(FloorDiv, "floor_div", "sss")                                                                  \
  X(Mod, "mod", "sss")                                                                             \
  X(Min, "min", "sss")                                                                             \
  X(Max, "max", "sss")                                                                             \
  X(And, "and", "sss")                                                                             \
  X(Or, "or", "sss")                                                                               \
  X(Xor, "xor", "sss")                                                                             \
  X(Equal, "equal", "sss")                                                                         \
  X(NotEqual, "not_equal", "sss")                                                                  \
  X(Less, "less", "sss")                                                                           \
  X(LessEqual, "less_equal", "sss")                                                                \
  X(ToFloat, "to_float", "ss")                                                                     \
  X(AddFloat, "add_float", "sss")                                                                  \
  X(SubFloat, "sub_float", "sss")                                                                  \
  X(MulFloat, "mul_float", "sss")                                                                  \
  X(EqualFloat, "equal_float", "sss")                                                              \
  X(NotEqualFloat, "not_equal_float", "sss")                                                       \
  X(LessFloat, "less_float", "sss")                                                                \
  X(LessEqualFloat, "less_equal_float", "sss")                                                     \
  /* An element of a buffer, at an offset. */                                                      \
  X(LoadBool, "load_bool", "sssd")                                                                 \
  X(LoadInt, "load_int", "sssd")                                                                   \
  X(LoadFloat, "load_float", "sssd")                                                               \
  X(Copy, "copy", "vv")                                                                            \
  X(Release, "release", "v")                                                                       \
  X(BoxBool, "box_bool", "vs")                                                                     \
  X(BoxInt, "box_int", "vs")                                                                       \
  X(BoxFloat, "box_float", "vs")                                                                   \
  X(BoxTensor, "box_tensor", "vvw") /* a view of a storage */                                      \
  X(UnboxBool, "unbox_bool", "sv")                                                                 \
  X(UnboxInt, "unbox_int", "sv")                                                                   \
  X(UnboxFloat, "unbox_float", "sv")                                                               \
  X(UnboxBuffer, "unbox_buffer", "sv")                                                             \
  X(UnboxTarget, "unbox_target", "sv") /* a buffer that a launch may write */                      \
  X(MulSize, "mul_size", "sss")  /* raises if a factor is negative or the product overflows */     \
  X(Allocate, "allocate", "vss") /* a storage, and a pointer to it, of so many bytes */            \
  X(Launch, "launch", "ks")      /* with the arguments that start at a slot */                     \
  X(LaunchParts, "launch_parts", "kss") /* on all threads, if the last slot says it is worth it */ \
  X(LaunchGrid, "launch_grid", "kss")   /* on a GPU, in so many blocks */                          \
  X(Call, "call", "vivn")               /* with so many arguments, starting at a value */          \
  X(Dispatch, "dispatch", "vnvn")       /* likewise, a site */                                     \
  X(Jump, "jump", "l")                                                                             \
  X(JumpIf, "jump_if", "ls")                                                                       \
  X(JumpUnless, "jump_unless", "ls")                                                               \
  X(Return, "return", "v")                                                                         \
  X(Raise, "raise", "vvn") /* a type, a message and an `Error::Kind` */

enum class Opcode : std::uint8_t {
#define BRAZE_ENUMERATOR(enumerator, name, operands) enumerator,
  BRAZE_OPCODES(BRAZE_ENUMERATOR)
#undef BRAZE_ENUMERATOR
};

/// The position of a register, an instruction or a table's entry.
using Index = std::uint32_t;

struct Instruction {
  Opcode opcode;
  Index a = 0;
  Index b = 0;
  Index c = 0;
  Index d = 0;
};

/// The number of scalar operations from which a launch is worth sharing among threads.
constexpr std::int64_t kParallelWork = std::int64_t{1} << 16;

/// Immutable once it is emitted, so that threads may share it.
struct Program {
  /// What a failed check means. In `message`, {0} stands for the value and {1} for the limit.
  struct Check {
    std::string type;
    std::string message;
    Index trace = 0;
  };

  struct Kernel {
    CompiledKernel code;
    std::string name;
    Index argument_count = 0;
    std::vector<Check> checks;
  };

  /// The slots that hold a tensor's layout.
  struct View {
    DType dtype;
    std::vector<Index> sizes;
    std::vector<Index> strides;
    Index offset = 0;
  };

  /// A register that starts as a stretch of the frame's arena.
  struct ArenaBinding {
    Index index = 0;
    std::size_t offset = 0;
    std::size_t bytes = 0;
  };

  /// A slot that starts as a pointer to the storage in a constant value.
  struct ConstantBinding {
    Index slot = 0;
    Index value = 0;
  };

  std::vector<Instruction> code;
  std::vector<Index> trace_of;             ///< For each instruction, an entry of `traces`.
  std::vector<std::vector<Place>> traces;  ///< The first is empty.

  std::vector<Slot> slots;    ///< As they start.
  std::vector<Value> values;  ///< As they start. The first ones receive the arguments.
  Index parameter_count = 0;
  std::vector<Index> temporaries;  ///< The values that may still hold something at a return.

  std::vector<ConstantBinding> constant_pointers;
  std::vector<Index> written_constants;  ///< The values of those that a launch may write.

  std::size_t arena_bytes = 0;
  std::vector<ArenaBinding> arena_pointers;  ///< Slots.
  std::vector<ArenaBinding> arena_storages;  ///< Values.

  std::vector<Kernel> kernels;
  std::vector<const Builtin*> imports;
  std::vector<View> views;
};

std::string to_text(const Program& program);

/// What to throw for a check of the program that has failed with these numbers.
Error error_of(const Program& program, const Program::Check& check, std::int64_t value,
               std::int64_t limit);

/// The registers and the arena for one call at a time of a program, which outlives it. Reusing a
/// frame saves allocating them. Between calls it holds nothing of the caller's.
class Frame {
 public:
  /// `accelerator` is where the program's kernels run, and null for the CPU.
  explicit Frame(const Program& program, Accelerator* accelerator = nullptr)
      : Frame(program, accelerator, program.values) {}
  /// With `constants` in the place of the program's `values`.
  Frame(const Program& program, Accelerator* accelerator, std::vector<Value> constants);
  Frame(Frame&&) = default;

  Value run(Context& context, std::span<const Value> arguments);

 private:
  Value execute(Context& context);
  void reset_values();
  void announce_writes();

  const Program& program_;
  Accelerator* accelerator_;
  std::vector<Value> constants_;
  std::shared_ptr<Storage> arena_;
  std::vector<Slot> slots_;
  std::vector<Value> values_;
};

}  // namespace braze::runtime
