#include <algorithm>

#include "ir/free_indices.h"
#include "passes/launch.h"

namespace braze::passes {
namespace {

using namespace ir;

/// `index` becomes `outer * factor + inner`.
struct Split {
  bool operator==(const Split&) const = default;

  Sym index;
  Sym factor;
};

/// The divisions of indices in a kernel, and the splits that might remove them.
class Survey {
 public:
  explicit Survey(const Kernel& kernel) {
    note(kernel.axes);
    if (kernel.contraction) note(kernel.contraction->depth);
    if (kernel.attention) note(kernel.attention->features);
    for_each_part(roots_of(kernel), [&](const Expr& part) {
      note(part->axes);
      search(part->index);
    });
    for (const Store& store : kernel.stores) search(store.offset);
    if (kernel.contraction) {
      std::erase_if(splits, [&](const Split& split) {
        return split.index == kernel.contraction->column.index;
      });
    }
  }

  int divisions = 0;
  int next_id = 0;
  std::vector<Split> splits;

 private:
  void note(const Axes& axes) {
    for (const Axis& axis : axes) {
      if (const Atom* atom = axis.index.as_atom()) next_id = std::max(next_id, atom->id + 1);
    }
  }

  void search(const Sym& value) {
    for (const Term& term : value.terms()) {
      for (const AtomPtr& atom : term.factors) {
        if (atom->kind != Atom::Kind::FloorDiv && atom->kind != Atom::Kind::Mod) continue;
        search(atom->left);
        atom->left.for_each_variable([&](const Sym& variable) {
          if (is_index(variable)) propose(*atom, variable);
        });
      }
    }
  }

  void propose(const Atom& division, const Sym& index) {
    ++divisions;
    const std::optional<Sym> step = division.left.coefficient_of(index);
    const std::optional<Sym> factor = step ? exact_div(division.right, *step) : std::nullopt;
    const Sym& extent = index.as_atom()->left;
    if (!factor || *factor == 1 || *factor == extent || !known_le(0, *factor)) return;
    const std::optional<Sym> count = exact_div(extent, *factor);
    const Split split{index, *factor};
    if (count && known_le(0, *count) && std::ranges::find(splits, split) == splits.end()) {
      splits.push_back(split);
    }
  }
};

Kernel apply(Kernel kernel, const Split& split, int next_id) {
  const Axis outer(next_id, *exact_div(split.index.as_atom()->left, split.factor));
  const Axis inner(next_id + 1, split.factor);
  const Sym index = outer.index * split.factor + inner.index;
  edit(kernel, {.axes =
                    [&](Axes& axes) {
                      const auto axis = std::ranges::find(axes, split.index, &Axis::index);
                      if (axis != axes.end()) axes.insert(axes.erase(axis), {outer, inner});
                    },
                .index = [&](Sym& value) { value = value.substitute(split.index, index); }});
  return kernel;
}

}  // namespace

void split_axes(Kernel& kernel) {
  constexpr int kMostAttempts = 12;
  Survey survey(kernel);
  for (int attempt = 0; attempt < kMostAttempts && !survey.splits.empty(); ++attempt) {
    Kernel candidate = apply(kernel, survey.splits.back(), survey.next_id);
    survey.splits.pop_back();
    Survey next(candidate);
    if (next.divisions >= survey.divisions) continue;
    kernel = std::move(candidate);
    survey = std::move(next);
  }
}

}  // namespace braze::passes
