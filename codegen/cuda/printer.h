#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "codegen/cuda/generate.h"
#include "ir/free_indices.h"

namespace braze::codegen::cuda {

constexpr int kWarpSize = 32;
/// The widest access to memory, and the alignment of every buffer.
constexpr int kVectorBytes = 16;

/// `int` if that holds `value` and every step on the way to it, else `i64`.
std::string_view index_type(const ir::Sym& value);

/// `values`, with `replacement` for the free index `index`.
std::vector<ir::Expr> substitute(std::span<const ir::Expr> values, const ir::Sym& index,
                                 const ir::Sym& replacement);
ir::Store substitute(const ir::Store& store, const ir::Sym& index, const ir::Sym& replacement);

/// Writes the body of one kernel. A skeleton writes the loops, binds the indices, and asks for
/// values; each is computed once in a block, and then known to the blocks within it.
///
/// The kernel's parameter `n` is called `p<n>`. No pointer is `__restrict__`, since an input may be
/// overwritten through another parameter; instead, `store` reads everything before it writes.
///
/// To unroll, `substitute` `4 * j`, `4 * j + 1`, ... for an index and pass all the copies to one
/// `compute` or `store`. Neighbouring elements that are provably aligned then move as one vector.
class Printer {
 public:
  explicit Printer(const ir::Kernel& kernel);

  void line(std::string_view text);
  /// Starts a block, such as `if (x)` or `for (...)`. The heading may be empty.
  void open(std::string_view heading);
  void otherwise();  ///< `} else {`
  void close(std::string_view ending = "");
  /// A name that no other variable has.
  std::string fresh(std::string_view stem);
  /// Declares a constant, and gives its name.
  std::string let(std::string_view type, std::string_view text, std::string_view stem = "v");

  /// From here to the end of the block, `index` has the value of `text`. Where anything is computed
  /// from it, that must lie within its extent. What was computed from an earlier value is
  /// forgotten.
  void bind(const ir::Sym& index, std::string_view text);
  [[nodiscard]] bool is_bound(const ir::Sym& index) const {
    return scopes_.back().atoms.contains(index);
  }
  /// An index that the kernel does not have.
  ir::Sym new_index(const ir::Sym& extent);
  /// Likewise, already bound to `text`.
  ir::Sym new_index(const ir::Sym& extent, std::string_view text);
  /// From here to the end of the block, `part` is `text`: a name, or an element of an array. This
  /// is how a Product or a Reduce gets its value, once in a block.
  void define(const ir::Expr& part, std::string text);
  [[nodiscard]] bool knows(const ir::Expr& part) const;

  /// An expression of `index_type(value)` or narrower, which may need brackets.
  std::string index(const ir::Sym& value);
  /// A name or a literal of `value_type(part->dtype)`.
  std::string value(const ir::Expr& part);
  void compute(std::span<const ir::Expr> roots);
  /// Such as `p1[4 * i0 + v3]`.
  std::string element(int slot, const ir::Sym& offset, const ir::Expr& gathered = {});
  /// Computes all the values and places, and then writes.
  void store(std::span<const ir::Store> stores);

  /// Whether `value` is a multiple of `factor`, by proof or by assumption.
  bool is_multiple(const ir::Sym& value, int factor);
  /// Lets `is_multiple` assume what depends on the size parameters alone.
  void allow_assumptions() { may_assume_ = true; }
  /// What has been assumed: that each of these is 0. The caller must test them around this code.
  [[nodiscard]] const ir::Syms& assumptions() const { return assumptions_; }
  /// Adds what another printer of the same kernel wrote, which must get a block to itself.
  void append(const Printer& other);

  /// The whole function, with its signature and `__launch_bounds__`. Told how many blocks a
  /// multiprocessor must hold, ptxas does not spill registers for the sake of more.
  [[nodiscard]] KernelSource finish(const std::string& name, int threads, const ir::Sym& blocks,
                                    int resident_blocks = 0) const;

 private:
  struct Scope {
    std::unordered_map<ir::Expr, std::string, ir::Expr::Hash> values;
    std::map<ir::Sym, std::string, ir::Sym::Order> atoms;
  };
  /// Elements of one buffer, at constant distances from each other.
  struct Place {
    int slot;
    ir::Sym offset;
    ir::Expr gathered;
  };
  /// Positions in a list of places: one, or several that make an aligned vector.
  using Run = std::vector<std::size_t>;

  std::string atom(const ir::AtomPtr& atom);
  std::string division(const ir::Atom& atom);
  std::string operand(const ir::Sym& value);

  std::vector<ir::Expr> certain_parts(std::span<const ir::Expr> roots) const;
  std::string evaluate(const ir::Expr& part);
  std::string check(const ir::Expr& part);
  void choose(std::span<const ir::Expr> guards);

  bool is_multiple(const ir::Expr& value, int factor);
  std::vector<Run> runs_of(std::span<const Place> places);
  void load(std::span<const ir::Expr> loads);

  std::vector<ir::KernelParameter> parameters_;
  bool has_checks_ = false;
  std::vector<std::string> lines_;
  std::vector<Scope> scopes_{1};
  ir::FreeIndices free_;
  int next_name_ = 0;
  int next_index_ = 1 << 20;
  bool may_assume_ = false;
  ir::Syms assumptions_;
};

}  // namespace braze::codegen::cuda
