// Loads and stores, joined into vectors wherever they are adjacent and aligned.
#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "codegen/cuda/printer.h"
#include "codegen/cuda/scalars.h"

namespace braze::codegen::cuda {

using namespace ir;

bool Printer::is_multiple(const Sym& value, int factor) {
  if (value.constant() % factor != 0) return false;
  Syms needed;
  for (Term term : value.terms()) {
    const auto lacking = static_cast<int>(factor / std::gcd(term.coefficient % factor, factor));
    if (lacking == 1) continue;
    std::erase_if(term.factors, [](const AtomPtr& atom) { return mentions_an_index(Sym(atom)); });
    if (!may_assume_ || term.factors.empty()) return false;
    needed.push_back(mod(Sym(0, {{1, term.factors}}), lacking));
  }
  for (const Sym& remainder : needed) {
    if (remainder != 0 && !contains(assumptions_, remainder)) assumptions_.push_back(remainder);
  }
  return true;
}

bool Printer::is_multiple(const Expr& value, int factor) {
  if (value->kind == ExprNode::Kind::Constant) return value->integer % factor == 0;
  if (value->kind == ExprNode::Kind::Index) return is_multiple(value->index, factor);
  if (value->kind != ExprNode::Kind::Apply) return false;
  const auto divides = [&](const Expr& operand) { return is_multiple(operand, factor); };
  if (value->op == ScalarOp::Mul) return std::ranges::any_of(value->operands, divides);
  return value->op == ScalarOp::Add && std::ranges::all_of(value->operands, divides);
}

std::vector<Printer::Run> Printer::runs_of(std::span<const Place> places) {
  std::vector<Run> runs;
  std::vector<bool> is_taken(places.size());
  for (std::size_t i = 0; i < places.size(); ++i) {
    if (is_taken[i]) continue;
    const Place& place = places[i];
    const Sym base = place.offset - place.offset.constant();
    std::map<std::int64_t, std::size_t> near;
    for (std::size_t j = i; j < places.size(); ++j) {
      const Place& other = places[j];
      if (!is_taken[j] && other.slot == place.slot && other.gathered == place.gathered &&
          other.offset - other.offset.constant() == base) {
        near.try_emplace(other.offset.constant(), j);
      }
    }
    Run run;
    for (int width = kVectorBytes / size_of(parameters_[place.slot].dtype); width > 1; width /= 2) {
      const std::int64_t start = place.offset.constant() & -width;
      for (int lane = 0; lane < width && near.contains(start + lane); ++lane) {
        run.push_back(near[start + lane]);
      }
      if (std::ssize(run) == width && (!place.gathered || is_multiple(place.gathered, width)) &&
          is_multiple(base, width)) {
        break;
      }
      run.clear();
    }
    if (run.empty()) run = {i};
    for (const std::size_t member : run) is_taken[member] = true;
    runs.push_back(std::move(run));
  }
  return runs;
}

std::string Printer::element(int slot, const Sym& offset, const Expr& gathered) {
  const std::string known = index(offset);
  if (!gathered) return fmt::format("p{}[{}]", slot, known);
  return fmt::format("p{}[{} + {}]", slot, known, value(gathered));
}

void Printer::load(std::span<const Expr> loads) {
  std::vector<Place> places;
  for (const Expr& part : loads) {
    places.push_back(
        {part->slot, part->index, part->operands.empty() ? Expr() : part->operands[0]});
  }
  for (const Run& run : runs_of(places)) {
    const Place& first = places[run[0]];
    const DType dtype = loads[run[0]]->dtype;
    const std::string from = element(first.slot, first.offset, first.gathered);
    if (run.size() == 1) {
      define(loads[run[0]], let(value_type(dtype), from));
      continue;
    }
    const std::string type = fmt::format("Pack<{}, {}>", element_type(dtype), run.size());
    const std::string pack = let(type, fmt::format("*({}*)&{}", type, from));
    for (std::size_t lane = 0; lane < run.size(); ++lane) {
      const std::string text = fmt::format("{}.at[{}]", pack, lane);
      define(loads[run[lane]], dtype == DType::Bool ? "bool(" + text + ")" : text);
    }
  }
}

void Printer::store(std::span<const Store> stores) {
  std::vector<Expr> roots;
  std::vector<Place> places;
  for (const Store& store : stores) {
    if (store.gathered) roots.push_back(store.gathered);
    roots.push_back(store.value);
    places.push_back({store.slot, store.offset, store.gathered});
  }
  compute(roots);
  for (const Run& run : runs_of(places)) {
    const Store& first = stores[run[0]];
    const std::string to = element(first.slot, first.offset, first.gathered);
    std::vector<std::string> values;
    for (const std::size_t member : run) values.push_back(value(stores[member].value));
    if (run.size() == 1) {
      line(fmt::format("{} = {};", to, values[0]));
    } else {
      line(fmt::format("*(Pack<{0}, {1}>*)&{2} = Pack<{0}, {1}>{{{{{3}}}}};",
                       element_type(first.value->dtype), run.size(), to, fmt::join(values, ", ")));
    }
  }
}

}  // namespace braze::codegen::cuda
