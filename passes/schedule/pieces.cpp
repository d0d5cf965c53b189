#include "passes/schedule/pieces.h"

#include <algorithm>

#include "passes/schedule/conditions.h"

namespace braze::passes::scheduling {
namespace {

/// The first index at which `margin` is positive and was not before, or the other way round.
std::optional<std::int64_t> turn_of(const Sym& margin, const Axis& axis) {
  const std::optional<Sym> slope = margin.coefficient_of(axis.index);
  const Sym first = margin.substitute(axis.index, 0);
  if (!slope || !slope->is_constant() || *slope == 0 || !first.is_constant()) return std::nullopt;
  const std::int64_t at = slope->constant() > 0 ? floor_div(-first, *slope).constant() + 1
                                                : ceil_div(first, -*slope).constant();
  return at > 0 && at < axis.extent.constant() ? std::optional(at) : std::nullopt;
}

/// Where a minimum or a maximum in `offset` changes sides, as that of a clamp or a reflection does.
void add_bends(const Sym& offset, const Axis& axis, std::set<std::int64_t>& cuts) {
  for (const ir::Term& term : offset.terms()) {
    for (const ir::AtomPtr& atom : term.factors) {
      if (atom->kind != ir::Atom::Kind::Min && atom->kind != ir::Atom::Kind::Max) continue;
      add_bends(atom->left, axis, cuts);
      add_bends(atom->right, axis, cuts);
      // Where the two are equal either will do, and that point goes with the nearer end.
      const auto early = turn_of(atom->left - atom->right, axis);
      const auto late = turn_of(atom->right - atom->left, axis);
      if (!early || !late) continue;
      const auto [low, high] = std::minmax(*early, *late);
      cuts.insert(2 * low < axis.extent.constant() ? high : low);
    }
  }
}

}  // namespace

std::set<std::int64_t> cuts_of(const Stores& stores, const Axis& axis, int lanes) {
  const std::int64_t extent = axis.extent.constant();
  std::set<std::int64_t> cuts{0, extent};
  for_each_part(roots_of(stores), [&](const Expr& part) {
    // A gather is dear enough to be worth a vector that is not full. A mask is not.
    if (part->kind == ExprNode::Kind::Load && extent > lanes) add_bends(part->index, axis, cuts);
    const std::optional<Sym> margin = margin_of(part);
    if (!margin) return;
    if (const auto at = turn_of(*margin, axis); at && *at % lanes == 0) cuts.insert(*at);
  });
  // A piece of one point would have no index to lay across the lanes.
  for (auto cut = cuts.begin(); std::next(cut) != cuts.end(); ++cut) {
    if (*std::next(cut) == *cut + 1) return {0, extent};
  }
  return cuts;
}

}  // namespace braze::passes::scheduling
