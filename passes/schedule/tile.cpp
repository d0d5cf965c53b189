#include "passes/schedule/tile.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "passes/schedule/rewriting.h"
#include "runtime/fail.h"

namespace braze::passes::scheduling {
namespace {

constexpr int kMaxRows = 14;
constexpr int kMaxVectors = 8;
/// More rows than this need more pointers than there are registers, or more ways than the
/// first-level cache has if they all fall into one set.
constexpr int kMaxScatteredRows = 8;
/// A right operand of this size is worth sharing among threads.
constexpr double kSharedElements = 16 << 10;
/// A tile that spans several panels reads as many streams, where one would do.
constexpr double kSeveralStreamsPenalty = 1.02;
/// What a width must gain to be worth a further packed copy of a weight.
constexpr double kAnotherCopyPenalty = 1.1;

/// Whether `count` neighbouring rows of the left operand are cheap to address, and to cache.
bool are_rows_regular(const ir::Kernel& kernel, int count) {
  const ir::Contraction& product = *kernel.contraction;
  const Sym rows = points_of(product.rows);
  if (!rows.is_constant()) return false;
  FreshAxes fresh(kernel);
  const Sym step = rows.constant() % count == 0 ? count : 1;
  const Axis start = fresh.make(floor_div(rows - count, step) + 1);
  const Axis row = fresh.make(count);
  ir::FreeIndices free;
  const Expr left =
      Substitution::unflatten(free, product.rows, start.index * step + row.index)(product.left);
  bool is_regular = true;
  ir::for_each_part({&left, 1}, [&](const Expr& part) {
    if (part->kind != ExprNode::Kind::Load) return;
    const std::optional<Sym> stride = part->index.coefficient_of(row.index);
    is_regular &= stride && stride->is_constant() &&
                  stride->constant() * static_cast<int>(size_of(part->dtype)) % 4096 != 0;
  });
  return is_regular;
}

/// For a core that starts two loads and two multiply-adds a cycle, whose results take four.
double cycles_of(const Tile& tile, const ir::Contraction& product, const Widening& widening) {
  const auto count = [](const Sym& extent, int step) {
    const std::int64_t tiles = (typical(extent) + step - 1) / step;
    // The end of an unknown extent falls anywhere in a tile.
    return static_cast<double>(tiles) + (extent.is_constant() ? 0 : 0.5);
  };
  const auto depth = static_cast<double>(typical(points_of(product.depth)));
  const double sums = tile.rows * tile.vectors;
  const double loads = tile.rows + tile.vectors;
  // The right operand streams from the second-level cache, or from further when that is contended.
  const double arithmetic = sums + widening.operations * tile.vectors;
  const double per_step = std::max({arithmetic / 2, 4.5, loads / 2, 1.5 * tile.vectors}) +
                          0.1 * tile.rows + 0.2 * tile.vectors;
  const double per_tile = depth * per_step + 2 * sums + 20;
  const double tiles =
      count(points_of(product.rows), tile.rows) * count(product.column.extent, tile.columns());
  // A lone tile leaves all threads but one idle, and fills one cache with what two could hold.
  const bool wants_threads =
      tiles == 1 && product.batch.empty() && depth * tile.columns() >= kSharedElements;
  return (wants_threads ? 1.5 : tiles) * per_tile;
}

struct Candidate {
  Tile tile;
  double cycles = std::numeric_limits<double>::infinity();
};

/// The tiles that fit in the registers.
std::vector<Candidate> candidates_for(const ir::Kernel& kernel, const ir::Target& target) {
  const ir::Contraction& product = *kernel.contraction;
  const std::int64_t most_rows = std::max<std::int64_t>(points_of(product.rows).range().high, 1);
  const Widening widening = widens_in_pieces(product) ? Widening() : widening_of(product);
  // Without an instruction for them, the even and the odd bytes of a dot are multiplied apart.
  const int copies = is_floating(product.left->dtype) || target.dots_bytes ? 1 : 2;
  std::vector<Candidate> candidates;
  for (int rows = 1; rows <= std::min<std::int64_t>(most_rows, kMaxRows); ++rows) {
    if (rows > kMaxScatteredRows && !are_rows_regular(kernel, rows)) continue;
    for (int vectors = 1; vectors <= kMaxVectors; ++vectors) {
      // Beside the sums: one element of each row in turn and the vectors, or the other way round.
      const int registers = rows * vectors + copies * ((rows == 1 ? 1 : vectors) + 1) +
                            widening.scales * vectors + 2 * (copies - 1);
      if (registers > target.vector_registers) break;
      const Tile tile{rows, vectors, lanes_of(product, target)};
      candidates.push_back({tile, cycles_of(tile, product, widening)});
    }
  }
  return candidates;
}

/// `panel` is 0 if the right operand is not packed.
Candidate best_for_panel(const std::vector<Candidate>& candidates, int panel) {
  Candidate best;
  for (Candidate candidate : candidates) {
    const int columns = candidate.tile.columns();
    if (panel != 0 && columns % panel != 0) continue;
    if (panel != 0 && columns != panel) candidate.cycles *= kSeveralStreamsPenalty;
    if (candidate.cycles < best.cycles) best = candidate;
  }
  return best;
}

}  // namespace

int lanes_of(const ir::Contraction& product, const ir::Target& target) {
  return target.vector_bytes / static_cast<int>(size_of(product.left->dtype));
}

Tile choose_tile(const ir::Kernel& kernel, const ir::Target& target) {
  const std::vector<Candidate> candidates = candidates_for(kernel, target);
  const Candidate best = best_for_panel(candidates, kernel.contraction->panel);
  BRAZE_ASSERT(std::isfinite(best.cycles));
  return best.tile;
}

int choose_panel(std::span<const ir::Kernel* const> kernels, const ir::Target& target,
                 const std::set<int>& at_hand) {
  const int lanes = lanes_of(*kernels.front()->contraction, target);
  std::array<double, kMaxVectors> cycles{};
  for (const ir::Kernel* kernel : kernels) {
    const std::vector<Candidate> candidates = candidates_for(*kernel, target);
    for (int i = 0; i < kMaxVectors; ++i) {
      cycles[i] += best_for_panel(candidates, (i + 1) * lanes).cycles;
    }
  }
  for (int i = 0; i < kMaxVectors; ++i) {
    if (!at_hand.empty() && !at_hand.contains((i + 1) * lanes)) cycles[i] *= kAnotherCopyPenalty;
  }
  return static_cast<int>(std::ranges::min_element(cycles) - cycles.begin() + 1) * lanes;
}

Widening widening_of(const ir::Contraction& product) {
  constexpr int kMostOperations = 3;
  if (product.depth.empty()) return {product.right};
  ir::FreeIndices free;
  const auto varies = [&](const Expr& part) { return free.uses(part, product.depth.back().index); };
  Widening widening{product.right};
  while (size_of(widening.matrix->dtype) >= size_of(product.right->dtype)) {
    const Expr part = widening.matrix;
    using enum ir::ScalarOp;
    const bool is_cheap =
        part->kind == ExprNode::Kind::Apply &&
        (part->op == Cast || part->op == Mul || part->op == Add || part->op == Sub);
    if (!is_cheap || std::ranges::count_if(part->operands, varies) != 1 ||
        ++widening.operations > kMostOperations) {
      return {product.right};
    }
    widening.scales += static_cast<int>(part->operands.size()) - 1;
    widening.matrix = *std::ranges::find_if(part->operands, varies);
  }
  return widening;
}

bool widens_in_pieces(const ir::Contraction& product) {
  constexpr std::int64_t kManyRows = 64;
  const Sym rows = points_of(product.rows);
  return is_floating(product.right->dtype) && widening_of(product).operations > 0 &&
         points_of(product.depth).is_constant() && known_le(2, rows) && typical(rows) >= kManyRows;
}

Expr column_or_zero(const ir::Contraction& product, const Sym& column, ir::FreeIndices& free) {
  const auto& [index, extent] = product.column;
  const auto at = [&](const Sym& position) {
    return Substitution(free, {index}, {position})(product.right);
  };
  const Expr exists =
      ir::expr::apply(ir::ScalarOp::Lt, {ir::expr::index(column), ir::expr::index(extent)});
  const Expr zero = ir::expr::integer(product.right->dtype, 0);
  if (is_contiguous_along(product.right, index)) return ir::expr::guard(exists, at(column), zero);
  // Loads that no guard masks can be transposed in registers.
  return ir::expr::apply(ir::ScalarOp::Where, {exists, at(min(column, extent - 1)), zero});
}

bool is_contiguous_along(const Expr& value, const Sym& index) {
  bool is_contiguous = true;
  ir::for_each_part({&value, 1}, [&](const Expr& part) {
    if (part->kind != ExprNode::Kind::Load || !part->index.uses(index)) return;
    is_contiguous &= part->index.coefficient_of(index) == 1;
  });
  return is_contiguous;
}

bool prefers_dot_products(const ir::Contraction& contraction) {
  constexpr int kFewColumns = 2;
  constexpr int kFewRows = 4;
  if (contraction.panel != 0) return false;
  if (known_le(contraction.column.extent, kFewColumns)) return true;
  return known_le(points_of(contraction.rows), kFewRows) &&
         !is_contiguous_along(contraction.right, contraction.column.index);
}

}  // namespace braze::passes::scheduling
