#include "passes/launch.h"

#include <algorithm>
#include <map>

#include "ir/free_indices.h"

namespace braze::passes {
namespace {

using namespace ir;
using Kind = ExprNode::Kind;

/// The steps of an unrolled loop differ only in where their slices start.
void pass_offsets(Draft& draft) {
  std::map<int, std::int64_t> starts;
  const auto note = [&](int slot, const Sym& offset) {
    std::int64_t& start = starts.try_emplace(slot, offset.constant()).first->second;
    start = std::min(start, offset.constant());
  };
  for_each_part(roots_of(draft.kernel), [&](const Expr& part) {
    if (part->kind == Kind::Load) note(part->slot, part->index);
  });
  for (const Store& store : draft.kernel.stores) note(store.slot, store.offset);
  std::erase_if(starts, [](const auto& entry) { return entry.second <= 0; });
  if (starts.empty()) return;
  std::map<int, Sym> shifts;
  for (const auto& [slot, start] : starts) {
    // Negative, so as to be none of the graph's symbols.
    const Sym symbol = Sym::symbol(-1 - slot, {0, kMaxSize});
    draft.kernel.parameters.push_back({KernelParameter::Kind::Size, DType::Int64, symbol});
    // Tiles load whole vectors only where their alignment is known.
    const std::int64_t unit = draft.kernel.contraction && start % 8 == 0 ? 8 : 1;
    draft.operands.emplace_back(Sym(start / unit));
    shifts[slot] = symbol * unit - start;
  }
  edit(draft.kernel, {.element = [&](const int& slot, Sym& offset) {
         if (shifts.contains(slot)) offset += shifts[slot];
       }});
}

class Renumberer {
 public:
  explicit Renumberer(const Draft& draft) : draft_(draft), slots_(draft.operands.size(), -1) {}

  Node run() {
    for (Var* output : draft_.outputs) {
      const auto is_output = [&](const Operand& operand) {
        return std::holds_alternative<Var*>(operand) && std::get<Var*>(operand) == output;
      };
      slot(static_cast<int>(std::ranges::find_if(draft_.operands, is_output) -
                            draft_.operands.begin()));
    }
    Kernel kernel = draft_.kernel;
    edit(kernel, {.axes = [&](Axes& axes) { rename(axes); },
                  .index = [&](Sym& value) { value = renamed(value); },
                  .element = [&](int& buffer, Sym&) { buffer = slot(buffer); },
                  .part = [&](ExprNode& part) { renumber(part); }});
    kernel.parameters = parameters_;
    const int outputs = static_cast<int>(draft_.outputs.size());
    Launch launch{.name = draft_.name, .faults = faults_};
    for (const Store& store : kernel.stores) {
      if (store.slot >= outputs) launch.written.push_back(store.slot - outputs);
    }
    launch.kernel = std::make_shared<const Kernel>(std::move(kernel));
    return {.op = Op::Launch,
            .inputs = {operands_.begin() + outputs, operands_.end()},
            .outputs = draft_.outputs,
            .launch = std::move(launch),
            .origin = draft_.origin};
  }

 private:
  int slot(int old) {
    if (slots_[old] < 0) {
      slots_[old] = static_cast<int>(parameters_.size());
      parameters_.push_back(draft_.kernel.parameters[old]);
      operands_.push_back(draft_.operands[old]);
    }
    return slots_[old];
  }

  void renumber(ExprNode& part) {
    if (part.kind == Kind::Scalar) part.slot = slot(part.slot);
    if (part.kind != Kind::Check) return;
    const auto [entry, is_new] = fault_slots_.try_emplace(part.slot, faults_.size());
    if (is_new) faults_.push_back(draft_.faults[part.slot]);
    part.slot = entry->second;
  }

  void rename(Axes& axes) {
    for (Axis& axis : axes) {
      axis.extent = renamed(axis.extent);
      axis.index = renamed(axis.index);
    }
  }

  Sym renamed(const Sym& value) {
    return value.substitute([&](const Sym& variable) -> std::optional<Sym> {
      const Atom& atom = *variable.as_atom();
      if (!is_index(variable)) return symbol(variable);
      if (atom.left.is_constant()) return std::nullopt;
      return Sym::index(atom.id, renamed(atom.left));
    });
  }

  Sym symbol(const Sym& old) {
    const auto [entry, is_new] = symbols_.try_emplace(old);
    if (!is_new) return entry->second;
    entry->second = Sym::symbol(static_cast<int>(symbols_.size()) - 1, old.range());
    parameters_.push_back({KernelParameter::Kind::Size, DType::Int64, entry->second});
    const std::vector<KernelParameter>& given = draft_.kernel.parameters;
    const auto found = std::ranges::find(given, old, &KernelParameter::symbol);
    operands_.push_back(found == given.end() ? old : draft_.operands[found - given.begin()]);
    return entry->second;
  }

  const Draft& draft_;
  std::vector<int> slots_;
  std::map<int, int> fault_slots_;
  std::map<Sym, Sym, Sym::Order> symbols_;
  std::vector<KernelParameter> parameters_;
  std::vector<Operand> operands_;
  std::vector<FaultReport> faults_;
};

void edit_axes(Kernel& kernel, const std::function<void(Axes&)>& change) {
  change(kernel.axes);
  if (!kernel.contraction) return;
  Contraction& product = *kernel.contraction;
  Axes column{product.column};
  for (Axes* axes : {&product.batch, &product.rows, &column, &product.depth}) change(*axes);
  product.column = column.front();
  if (kernel.attention) change(kernel.attention->features);
}

/// The slot of a buffer or a scalar, which is added unless the draft has it.
int slot_in(Draft& draft, const Operand& operand, const KernelParameter& parameter) {
  const auto is_same = [&](const Operand& other) {
    return std::holds_alternative<Var*>(operand) && std::holds_alternative<Var*>(other) &&
           std::get<Var*>(other) == std::get<Var*>(operand);
  };
  const auto slot = std::ranges::find_if(draft.operands, is_same) - draft.operands.begin();
  if (slot == std::ssize(draft.operands)) {
    draft.operands.push_back(operand);
    draft.kernel.parameters.push_back(parameter);
  }
  return static_cast<int>(slot);
}

/// Also within the extents of indices.
Sym with_values(const Sym& value, const std::map<Sym, Sym, Sym::Order>& symbols) {
  return value.substitute([&](const Sym& variable) -> std::optional<Sym> {
    const Atom& atom = *variable.as_atom();
    if (!is_index(variable)) return symbols.at(variable);
    return Sym::index(atom.id, with_values(atom.left, symbols));
  });
}

/// Changes the slots of buffers and scalars, and gives symbols the values of `size`.
void translate(Kernel& kernel, const std::function<int(int)>& slot,
               const std::function<void(Sym&)>& size) {
  edit(kernel, {.axes =
                    [&](Axes& axes) {
                      for (Axis& axis : axes) {
                        size(axis.index);
                        size(axis.extent);
                      }
                    },
                .index = size,
                .element = [&](int& buffer, Sym&) { buffer = slot(buffer); },
                .part =
                    [&](ExprNode& part) {
                      if (part.kind == Kind::Scalar) part.slot = slot(part.slot);
                    }});
}

}  // namespace

Kernel adopt(Draft& draft, const Node& launch) {
  Kernel kernel = *launch.launch.kernel;
  const std::vector<Operand> operands = operands_of(launch);
  std::vector<int> slots(operands.size());
  std::map<Sym, Sym, Sym::Order> symbols;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const KernelParameter& parameter = kernel.parameters[i];
    if (parameter.kind == KernelParameter::Kind::Size) {
      symbols[parameter.symbol] = std::get<Sym>(operands[i]);
    } else {
      slots[i] = slot_in(draft, operands[i], parameter);
    }
  }
  translate(
      kernel, [&](int slot) { return slots[slot]; },
      [&](Sym& value) { value = with_values(value, symbols); });
  kernel.parameters.clear();
  return kernel;
}

Node make_staged_launch(std::span<const Node* const> stages) {
  Draft draft{.name = "stages"};
  for (const Node* stage : stages) {
    slot_in(draft, stage->output(), stage->launch.kernel->parameters.front());
    const std::string label = "_" + stage->launch.name.substr(0, stage->launch.name.find('_'));
    if (draft.name.find(label) == std::string::npos) draft.name += label;
  }
  Kernel& kernel = draft.kernel;
  for (const Node* stage : stages) kernel.stages.push_back(adopt(draft, *stage));
  const auto take_symbols = [&](const Sym& value) {
    value.for_each_variable([&](const Sym& symbol) {
      const auto known = std::ranges::find(kernel.parameters, symbol, &KernelParameter::symbol);
      if (is_index(symbol) || known != kernel.parameters.end()) return;
      kernel.parameters.push_back({KernelParameter::Kind::Size, DType::Int64, symbol});
      draft.operands.emplace_back(symbol);
    });
  };
  for (Kernel& stage : kernel.stages) translate(stage, std::identity(), take_symbols);

  // The buffers between the stages move from the front to the back.
  const int inner = static_cast<int>(stages.size()) - 1;
  const int count = static_cast<int>(kernel.parameters.size());
  std::ranges::rotate(kernel.parameters, kernel.parameters.begin() + inner);
  for (Kernel& stage : kernel.stages) {
    translate(stage, [&](int slot) { return (slot + count - inner) % count; }, [](Sym&) {});
    stage.parameters = kernel.parameters;
  }
  kernel.parameters.resize(count - inner);
  return {
      .op = Op::Launch,
      .inputs = {draft.operands.begin() + inner + 1, draft.operands.end()},
      .outputs = stages.back()->outputs,
      .launch = {.kernel = std::make_shared<const Kernel>(std::move(kernel)), .name = draft.name},
      .origin = stages.back()->origin};
}

Node make_launch(Draft draft) {
  pass_offsets(draft);
  return Renumberer(draft).run();
}

std::vector<Operand> operands_of(const Node& launch) {
  std::vector<Operand> operands(launch.outputs.begin(), launch.outputs.end());
  operands.insert(operands.end(), launch.inputs.begin(), launch.inputs.end());
  return operands;
}

void edit(Kernel& kernel, const KernelEdit& changes) {
  if (changes.axes) edit_axes(kernel, changes.axes);
  const std::vector<Expr> roots = rewrite(roots_of(kernel), [&](ExprNode& part) {
    if (changes.axes && part.kind == Kind::Reduce) changes.axes(part.axes);
    if (changes.index && !part.index.is_constant()) changes.index(part.index);
    if (changes.element && part.kind == Kind::Load) changes.element(part.slot, part.index);
    if (changes.part) changes.part(part);
  });
  auto root = roots.begin();
  if (kernel.contraction) {
    kernel.contraction->left = *root++;
    kernel.contraction->right = *root++;
  }
  if (kernel.attention) {
    kernel.attention->query = *root++;
    kernel.attention->key = *root++;
  }
  for (Store& store : kernel.stores) {
    if (store.gathered) store.gathered = *root++;
    store.value = *root++;
    if (changes.index) changes.index(store.offset);
    if (changes.element) changes.element(store.slot, store.offset);
  }
}

}  // namespace braze::passes
