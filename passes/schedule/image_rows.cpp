#include "passes/schedule/image_rows.h"

#include <algorithm>

#include "passes/schedule/conditions.h"

namespace braze::passes::scheduling {
namespace {

using Kind = ExprNode::Kind;

/// Adds numbers that are not negative where `condition` holds.
Syms with_margins_of(const Expr& condition, Syms margins) {
  for (const Expr& part : conjuncts_of(condition)) {
    if (const std::optional<Sym> margin = margin_of(part)) margins.push_back(*margin - 1);
  }
  return margins;
}

/// Whether `value` is at least 0, or at least a positive multiple of one of the `margins`.
bool is_never_negative(const Sym& value, const Syms& margins) {
  return known_le(0, value) || std::ranges::any_of(margins, [&](const Sym& margin) {
           if (margin.is_constant()) return false;
           const ir::Term& lead = margin.terms().front();
           const auto match = std::ranges::find_if(value.terms(), [&](const ir::Term& term) {
             return Sym(0, {{1, term.factors}}) == Sym(0, {{1, lead.factors}});
           });
           if (match == value.terms().end()) return false;
           const std::int64_t multiple = match->coefficient / lead.coefficient;
           return multiple > 0 && known_le(margin * multiple, value);
         });
}

bool lies_below(const Sym& value, std::int64_t limit, const Syms& margins) {
  return is_never_negative(value, margins) && is_never_negative(limit - 1 - value, margins);
}

/// Visits each load with the margins of the guards around it.
void for_each_load(const Exprs& roots, const Syms& margins,
                   const std::function<void(const Expr&, const Syms&)>& visit) {
  for_each_certain_part(roots, [&](const Expr& part) {
    if (part->kind == Kind::Load) visit(part, margins);
    if (part->kind == Kind::Guard) {
      for_each_load({part->operands[1]}, with_margins_of(part->operands[0], margins), visit);
      for_each_load({part->operands[2]}, margins, visit);
    }
    return true;
  });
}

}  // namespace

std::optional<ImageAxes> image_axes_of(const ir::Kernel& kernel) {
  const Axes& axes = kernel.axes;
  if (axes.size() < 3 || axes.size() > 4 || kernel.ordered || kernel.attention ||
      kernel.stores.size() != 1 || kernel.stores[0].gathered ||
      kernel.stores[0].offset != flat_position(axes)) {
    return std::nullopt;
  }
  if (const std::optional<ir::Contraction>& product = kernel.contraction;
      product && (product->panel == 0 || product->winograd || !product->batch.empty())) {
    return std::nullopt;
  }
  const ImageAxes image{axes.size() == 4 ? axes[0] : Axis(0, 1), axes.end()[-3], axes.end()[-2],
                        axes.back()};
  const Sym elements = points_of({image.row, image.pixel, image.channel});
  if (!elements.is_constant() || elements == 0) return std::nullopt;
  bool suits = true;
  ir::FreeIndices free;
  for_each_part(ir::roots_of(kernel), [&](const Expr& part) {
    // The stages share one width of vector.
    suits &= part->dtype != DType::Float64 || part->kind == Kind::Scalar;
    if (part->kind != Kind::Reduce) return;
    suits &= free.uses(part, image.row.index) &&
             std::ranges::find(part->axes, image.image) == part->axes.end();
  });
  return suits ? std::optional(image) : std::nullopt;
}

RowOffset split_offset(const Sym& offset, const ImageAxes& reader, const ImageAxes& source) {
  const std::int64_t length = source.row_elements();
  Sym within = offset - reader.image.index * (source.height() * length);
  std::vector<ir::Term> rows;
  for (const ir::Term& term : within.terms()) {
    if (term.coefficient % length == 0) rows.push_back({term.coefficient / length, term.factors});
  }
  Sym row(0, std::move(rows));
  // Padding lets the rest reach a little beyond either end of a row.
  const ir::Interval rest = (within - row * length).range();
  row += floor_div(Sym(rest.low / 2 + rest.high / 2), length);
  return {row, within - row * length};
}

std::optional<RowsRead> rows_read_by(const ir::Kernel& reader, int slot, const ImageAxes& source) {
  const std::optional<ImageAxes> axes = image_axes_of(reader);
  if (!axes || axes->image.extent != source.image.extent) return std::nullopt;
  std::optional<Sym> stride;
  ir::Interval hull{ir::Interval::kHighest, ir::Interval::kLowest};
  bool suits = true;
  for_each_load(ir::roots_of(reader), {}, [&](const Expr& load, const Syms& margins) {
    if (load->slot != slot || !suits) return;
    suits =
        load->operands.empty() && load->index.substitute(axes->image.index, 0).range().is_bounded();
    if (!suits) return;
    const auto [row, within] = split_offset(load->index, *axes, source);
    const std::optional<Sym> step = row.coefficient_of(axes->row.index);
    suits = step && step->is_constant() && step->constant() > 0 && step == stride.value_or(*step) &&
            lies_below(row, source.height(), margins) &&
            lies_below(within, source.row_elements(), margins);
    if (!suits) return;
    stride = step;
    const ir::Interval range = (row - *step * axes->row.index).range();
    suits = range.is_bounded();
    hull = {std::min(hull.low, range.low), std::max(hull.high, range.high)};
  });
  if (!suits || !stride) return std::nullopt;
  return RowsRead{stride->constant(), hull.low, hull.high - hull.low + 1};
}

}  // namespace braze::passes::scheduling
