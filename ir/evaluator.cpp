#include "ir/evaluator.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <map>
#include <unordered_map>

#include "ir/free_indices.h"
#include "ir/scalar.h"
#include "runtime/fail.h"
#include "runtime/half.h"

namespace braze::ir {
namespace {

using Kind = ExprNode::Kind;

/// A `Sym` whose variables are numbered.
struct Polynomial {
  struct Factor {
    Atom::Kind kind;
    int variable = 0;
    std::vector<Polynomial> operands;
  };
  struct Product {
    std::int64_t coefficient;
    std::vector<Factor> factors;
  };

  std::int64_t constant = 0;
  std::vector<Product> terms;
};

struct Counter {
  int variable;
  Polynomial extent;
};

/// One distinct part of a kernel's expressions.
struct Step {
  Expr source;
  std::vector<int> operands;
  Polynomial index;
  std::vector<Counter> axes;
  std::vector<int> variables;  ///< Its value holds until one of these changes.
};

struct Write {
  int slot;
  Polynomial offset;
  int gathered;  ///< A step, or -1.
  int value;
  std::size_t depth;  ///< How many loops enclose it.
};

/// The variable that changes at every point of an ordered kernel, so that loads are repeated.
constexpr int kPoint = 0;

/// A kernel, flattened.
class Program {
 public:
  explicit Program(const Kernel& kernel)
      : stages(kernel.stages.begin(), kernel.stages.end()), kernel_(kernel) {
    for (int slot = 0; slot < std::ssize(kernel.parameters); ++slot) {
      const KernelParameter& parameter = kernel.parameters[slot];
      if (parameter.kind != KernelParameter::Kind::Size) continue;
      sizes.emplace_back(slot, variable(parameter.symbol));
    }
    axes = counters(kernel.axes);
    for (const Store& store : spelled_out(kernel).stores) {
      const bool at_every_point = kernel.ordered || kernel.contraction;
      writes.push_back({store.slot, flatten(store.offset),
                        store.gathered ? step(store.gathered) : -1, step(store.value),
                        at_every_point ? axes.size() : depth_of(free_.of(store), kernel.axes)});
    }
  }

  [[nodiscard]] std::size_t variable_count() const { return variables_.size() + 1; }
  [[nodiscard]] const Kernel& kernel() const { return kernel_; }

  std::vector<Program> stages;
  std::vector<std::pair<int, int>> sizes;  ///< A slot, and the variable that it sets.
  std::vector<Counter> axes;
  std::vector<Step> steps;
  std::vector<Write> writes;

 private:
  int variable(const Sym& symbol) {
    return variables_.try_emplace(symbol, static_cast<int>(variable_count())).first->second;
  }

  std::vector<Counter> counters(const Axes& source) {
    std::vector<Counter> result;
    for (const Axis& axis : source) result.push_back({variable(axis.index), flatten(axis.extent)});
    return result;
  }

  Polynomial flatten(const Sym& value) {
    Polynomial result{value.constant()};
    for (const Term& term : value.terms()) {
      auto& factors = result.terms.emplace_back(Polynomial::Product{term.coefficient}).factors;
      for (const AtomPtr& atom : term.factors) {
        if (atom->kind == Atom::Kind::Symbol || atom->kind == Atom::Kind::Index) {
          factors.push_back({atom->kind, variable(Sym(atom))});
        } else {
          factors.push_back({atom->kind, 0, {flatten(atom->left), flatten(atom->right)}});
        }
      }
    }
    return result;
  }

  int step(const Expr& part) {
    if (const auto found = numbers_.find(part); found != numbers_.end()) return found->second;
    Step result{.source = part, .index = flatten(part->index), .axes = counters(part->axes)};
    for (const Expr& operand : part->operands) result.operands.push_back(step(operand));
    for (const Sym& index : free_.of(part)) result.variables.push_back(variable(index));
    if (kernel_.ordered) result.variables.push_back(kPoint);
    steps.push_back(std::move(result));
    return numbers_[part] = static_cast<int>(steps.size()) - 1;
  }

  Kernel kernel_;
  FreeIndices free_;
  std::map<Sym, int, Sym::Order> variables_;
  std::unordered_map<Expr, int, Expr::Hash> numbers_;
};

Number read(const void* buffer, std::int64_t at, DType dtype) {
  const auto element = [&]<class T>(T value) {
    // A weight may be misaligned.
    std::memcpy(&value, static_cast<const std::byte*>(buffer) + at * sizeof(T), sizeof(T));
    return value;
  };
  switch (dtype) {
    case DType::Bool: return {.integer = element(std::uint8_t{}) != 0 ? 1 : 0};
    case DType::UInt8: return {.integer = element(std::uint8_t{})};
    case DType::Int8: return {.integer = element(std::int8_t{})};
    case DType::Int16: return {.integer = element(std::int16_t{})};
    case DType::Int32: return {.integer = element(std::int32_t{})};
    case DType::Int64: return {.integer = element(std::int64_t{})};
    case DType::Float16: return {.real = runtime::half_to_float(element(std::uint16_t{}))};
    case DType::BFloat16: return {.real = runtime::bfloat_to_float(element(std::uint16_t{}))};
    case DType::Float32: return {.real = element(float{})};
    case DType::Float64: return {.real = element(double{})};
    default: BRAZE_BUG("a kernel reads {}", name_of(dtype));
  }
}

void write(void* buffer, std::int64_t at, DType dtype, Number value) {
  const auto set = [&]<class T>(T element) { static_cast<T*>(buffer)[at] = element; };
  switch (dtype) {
    case DType::Bool:
    case DType::UInt8:
    case DType::Int8: return set(static_cast<std::uint8_t>(value.integer));
    case DType::Int16: return set(static_cast<std::int16_t>(value.integer));
    case DType::Int32: return set(static_cast<std::int32_t>(value.integer));
    case DType::Int64: return set(value.integer);
    case DType::Float16: return set(runtime::float_to_half(static_cast<float>(value.real)));
    case DType::BFloat16: return set(runtime::float_to_bfloat(static_cast<float>(value.real)));
    case DType::Float32: return set(static_cast<float>(value.real));
    case DType::Float64: return set(value.real);
    default: BRAZE_BUG("a kernel writes {}", name_of(dtype));
  }
}

/// Whether `candidate` takes the place of `best`. The first NaN is never replaced.
bool beats(ReduceOp op, DType dtype, Number candidate, Number best) {
  if (is_floating(dtype) && std::isnan(candidate.real)) return !std::isnan(best.real);
  if (op == ReduceOp::ArgMax) std::swap(candidate, best);
  return compute(ScalarOp::Lt, dtype, candidate, best).integer != 0;
}

/// One launch. Steps are computed on demand, and remembered until a variable of theirs changes.
class Launch {
 public:
  Launch(const Program& program, const runtime::Slot* arguments, runtime::Fault& fault)
      : program_(program),
        arguments_(arguments),
        fault_(fault),
        variables_(program.variable_count()),
        results_(program.steps.size()),
        pending_(program.writes.size()) {
    for (const auto& [slot, variable] : program.sizes) set(variable, arguments[slot].integer);
  }

  /// Runs what lies inside the outermost `depth` loops.
  void run(std::size_t depth) {
    if (depth == program_.axes.size()) set(kPoint, 0);
    for (std::size_t i = 0; i < pending_.size(); ++i) {
      const Write& store = program_.writes[i];
      if (store.depth != depth) continue;
      const std::int64_t gathered = store.gathered < 0 ? 0 : value(store.gathered).integer;
      pending_[i] = {evaluate(store.offset) + gathered, value(store.value)};
    }
    if (depth < program_.axes.size()) repeat({&program_.axes[depth], 1}, [&] { run(depth + 1); });
    for (std::size_t i = 0; i < pending_.size(); ++i) {
      const Write& store = program_.writes[i];
      if (store.depth != depth) continue;
      write(arguments_[store.slot].buffer, pending_[i].first,
            program_.steps[store.value].source->dtype, pending_[i].second);
    }
  }

 private:
  struct Dated {
    Number value{};
    std::uint64_t time = 0;
  };

  void set(int variable, std::int64_t value) { variables_[variable] = {{value}, ++clock_}; }

  template <class Body>
  void repeat(std::span<const Counter> axes, const Body& body) {
    if (axes.empty()) return body();
    // A reduction may borrow the index of the loop that asks for it.
    const std::int64_t borrowed = variables_[axes[0].variable].value.integer;
    const std::int64_t extent = evaluate(axes[0].extent);
    for (std::int64_t i = 0; i < extent; ++i) {
      set(axes[0].variable, i);
      repeat(axes.subspan(1), body);
    }
    set(axes[0].variable, borrowed);
  }

  [[nodiscard]] std::int64_t evaluate(const Polynomial::Factor& factor) const {
    if (factor.operands.empty()) return variables_[factor.variable].value.integer;
    const std::int64_t a = evaluate(factor.operands[0]);
    const std::int64_t b = evaluate(factor.operands[1]);
    if (factor.kind == Atom::Kind::Min) return std::min(a, b);
    if (factor.kind == Atom::Kind::Max) return std::max(a, b);
    if (b <= 0) return 0;
    const bool rounded_up = a % b < 0;
    if (factor.kind == Atom::Kind::FloorDiv) return a / b - (rounded_up ? 1 : 0);
    return a % b + (rounded_up ? b : 0);
  }

  [[nodiscard]] std::int64_t evaluate(const Polynomial& polynomial) const {
    std::uint64_t sum = polynomial.constant;
    for (const Polynomial::Product& term : polynomial.terms) {
      std::uint64_t product = term.coefficient;
      for (const Polynomial::Factor& factor : term.factors) product *= evaluate(factor);
      sum += product;
    }
    return static_cast<std::int64_t>(sum);
  }

  Number value(int number) {
    const Step& step = program_.steps[number];
    Dated& result = results_[number];
    bool is_stale = result.time == 0;
    for (const int variable : step.variables) is_stale |= variables_[variable].time > result.time;
    if (is_stale) result = {compute_step(step), clock_};
    return result.value;
  }

  Number compute_step(const Step& step) {
    const ExprNode& node = *step.source;
    switch (node.kind) {
      case Kind::Constant: return number_of(node);
      case Kind::Index: return {.integer = evaluate(step.index)};
      case Kind::Scalar:
        if (is_floating(node.dtype)) {
          return convert({.real = arguments_[node.slot].real}, DType::Float64, node.dtype);
        }
        return convert({.integer = arguments_[node.slot].integer}, DType::Int64, node.dtype);
      case Kind::Load: {
        const std::int64_t gathered = step.operands.empty() ? 0 : value(step.operands[0]).integer;
        return read(arguments_[node.slot].buffer, evaluate(step.index) + gathered, node.dtype);
      }
      case Kind::Apply: return apply(step);
      case Kind::Guard: return value(step.operands[value(step.operands[0]).integer != 0 ? 1 : 2]);
      case Kind::Reduce: return finds_position(node.reduce) ? locate(step) : reduce(step);
      case Kind::Check: return check(step);
      default: BRAZE_BUG("an expression has no meaning in a kernel");
    }
  }

  Number apply(const Step& step) {
    const ExprNode& node = *step.source;
    std::array<Number, 3> operands{};
    for (std::size_t i = 0; i < step.operands.size(); ++i) operands[i] = value(step.operands[i]);
    const DType dtype = node.operands[0]->dtype;
    if (node.op == ScalarOp::Cast) return convert(operands[0], dtype, node.dtype);
    if (node.op == ScalarOp::Where) return operands[operands[0].integer != 0 ? 1 : 2];
    return compute(node.op, dtype, operands[0], operands[1], operands[2]);
  }

  Number reduce(const Step& step) {
    const ExprNode& node = *step.source;
    const bool is_wide = is_floating(node.dtype) && node.reduce == ReduceOp::Sum;
    const DType dtype = is_wide ? DType::Float64 : node.dtype;
    const ScalarOp op = combiner_of(node.reduce);
    Number total = identity_of(node.reduce, dtype);
    repeat(step.axes, [&] { total = compute(op, dtype, total, value(step.operands[0])); });
    return convert(total, dtype, node.dtype);
  }

  Number locate(const Step& step) {
    const ExprNode& node = *step.source;
    const DType dtype = node.operands[0]->dtype;
    Number best = identity_of(node.reduce, dtype);
    std::int64_t found = 0;
    std::int64_t position = 0;
    repeat(step.axes, [&] {
      const Number candidate = value(step.operands[0]);
      if (beats(node.reduce, dtype, candidate, best)) {
        best = candidate;
        found = position;
      }
      ++position;
    });
    return {.integer = found};
  }

  Number check(const Step& step) {
    const ExprNode& node = *step.source;
    const Number checked = value(step.operands[1]);
    if (value(step.operands[0]).integer != 0) return checked;
    std::int64_t none = -1;
    if (fault_.check.compare_exchange_strong(none, node.slot)) {
      fault_.value = convert(checked, node.dtype, DType::Int64).integer;
      fault_.limit = evaluate(step.index);
    }
    return convert({.integer = 0}, DType::Int64, node.dtype);
  }

  const Program& program_;
  const runtime::Slot* arguments_;
  runtime::Fault& fault_;
  std::uint64_t clock_ = 1;
  std::vector<Dated> variables_;
  std::vector<Dated> results_;
  std::vector<std::pair<std::int64_t, Number>> pending_;  ///< The offset and value of each write.
};

void run_stages(const Program& program, const runtime::Slot* arguments, runtime::Fault& fault) {
  const std::vector<KernelParameter>& parameters = program.kernel().parameters;
  std::vector<runtime::Slot> slots(arguments, arguments + parameters.size());
  const auto size_of_symbol = [&](const Atom& atom) {
    const auto is_it = [&](const KernelParameter& parameter) {
      return parameter.kind == KernelParameter::Kind::Size &&
             parameter.symbol.as_atom()->id == atom.id;
    };
    return arguments[std::ranges::find_if(parameters, is_it) - parameters.begin()].integer;
  };
  std::vector<std::vector<std::byte>> buffers;
  for (const Program& stage : std::span(program.stages).first(program.stages.size() - 1)) {
    std::size_t bytes = size_of(stage.kernel().stores.front().value->dtype);
    for (const Axis& axis : stage.kernel().axes) bytes *= axis.extent.evaluate(size_of_symbol);
    slots.push_back({.buffer = buffers.emplace_back(bytes).data()});
  }
  for (const Program& stage : program.stages) Launch(stage, slots.data(), fault).run(0);
}

void launch(const runtime::Slot* arguments, runtime::Fault* fault, std::int64_t part,
            std::int64_t /*parts*/, const void* closure) {
  const Program& program = *static_cast<const Program*>(closure);
  if (part != 0) return;
  if (!program.stages.empty()) return run_stages(program, arguments, *fault);
  Launch(program, arguments, *fault).run(0);
}

}  // namespace

std::vector<runtime::CompiledKernel> Evaluator::compile(std::span<const Kernel* const> kernels) {
  const std::lock_guard lock(mutex_);
  std::vector<runtime::CompiledKernel> compiled;
  for (const Kernel* kernel : kernels) {
    programs_.push_back(std::make_shared<const Program>(*kernel));
    compiled.push_back({launch, programs_.back().get()});
  }
  return compiled;
}

}  // namespace braze::ir
