#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ir/expr.h"
#include "runtime/kernel.h"

namespace braze::ir {

struct KernelParameter {
  enum class Kind : std::uint8_t {
    Buffer,  ///< A pointer to elements of `dtype`.
    Size,    ///< The value of `symbol`.
    Scalar,  ///< A float64 or a bool.
  };

  Kind kind = Kind::Buffer;
  DType dtype = DType::Float32;
  Sym symbol;
};

/// Element `offset` (plus the int64 `gathered`, if any) of buffer `slot` becomes `value`.
struct Store {
  int slot = 0;
  Sym offset;
  Expr gathered;
  Expr value;
};

/// A matrix product or a convolution: the sum over `depth` of `left * right`, in float32, float64
/// or int32. The kernel's axes are `batch`, then `rows`, then `column`.
struct Contraction {
  Axes batch;
  Axes rows;
  Axis column;
  Axes depth;
  Expr left;   ///< Free of `column`. For a CPU a load, maybe cast, that is linear in `depth`.
  Expr right;  ///< Free of `rows`, and without a Reduce.
  /// If not 0, `right` loads only from buffers that `pack_right` laid out in such panels.
  int panel = 0;
  /// Lets a convolution take Winograd's transform, which rounds differently. Its `left` may then be
  /// any expression that is cheap.
  bool winograd = false;
};

/// Makes attention of a contraction. Its `left` is then a score, and what multiplies `right` is the
/// softmax of the scores over `depth`. Within a score, `Product` stands for the sum over `features`
/// of `query * key`.
struct Attention {
  Axes features;
  Expr query;  ///< Free of `depth` and `column`.
  Expr key;    ///< Free of `rows` and `column`.
  /// Whether a row whose scores are all -inf has weights of 0, rather than NaN.
  bool zeroes_hidden_rows = false;
};

/// One launch: at every point of `axes`, all the stores' values are computed, then stored.
///
/// Each part of an expression belongs to the outermost loop that binds all its indices. So a Reduce
/// that mentions only a row's index runs once for the row, and a store likewise. A Reduce binds its
/// own axes and may reuse the index of a loop that does not enclose it there: passes over one row
/// then share their expressions.
///
/// A stored buffer may be read too, also through another parameter, but only at the element that
/// the same point stores and outside any Reduce.
struct Kernel {
  std::vector<KernelParameter> parameters;
  Axes axes;  ///< Outermost first.
  std::vector<Store> stores;
  /// What `Product` stands for in the stores, which then hold no Reduce.
  std::optional<Contraction> contraction;
  /// Points may store to one element, and read what earlier points stored: they run in order.
  bool ordered = false;
  std::optional<Attention> attention;  ///< Only beside a contraction.
  /// In place of all but `parameters`: kernels that run in turn. Their parameters are this one's,
  /// then a buffer for each stage but the last, which that stage fills and only the next one reads.
  std::vector<Kernel> stages;
};

/// Every expression that the kernel holds directly.
std::vector<Expr> roots_of(const Kernel& kernel);
/// The same results from plain reductions, with no contraction: what one means.
Kernel spelled_out(Kernel kernel);
/// Complete, so that kernels with the same text can share their code.
std::string to_text(const Kernel& kernel);
void verify(const Kernel& kernel);
/// About how many scalar operations a launch takes, in terms of the kernel's size parameters.
Sym work_of(const Kernel& kernel);

/// What turns kernels into code that lives as long as it does.
class Backend {
 public:
  virtual ~Backend() = default;
  virtual std::vector<runtime::CompiledKernel> compile(std::span<const Kernel* const> kernels) = 0;
  /// For a GPU: the size of a compiled kernel's grid, in terms of its size parameters.
  [[nodiscard]] virtual Sym blocks_of(const runtime::CompiledKernel& /*code*/) const { return 0; }
};

}  // namespace braze::ir
