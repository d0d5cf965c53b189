#include "passes/specialise/tensors.h"

#include <algorithm>

#include "ir/views.h"
#include "passes/specialise/boxing.h"
#include "passes/specialise/construction.h"
#include "passes/specialise/exceptions.h"
#include "passes/specialise/scalars.h"
#include "passes/specialise/tensor_call.h"
#include "runtime/complex.h"
#include "runtime/elements.h"

namespace braze::specialise {
namespace {

Shape constants_of(const Syms& values) {
  Shape shape;
  for (const Sym& value : values) shape.push_back(value.constant());
  return shape;
}

ir::Layout in_pairs(ir::Layout layout) {
  for (Sym& stride : layout.strides) stride *= 2;
  layout.offset *= 2;
  layout.sizes.emplace_back(2);
  layout.strides.emplace_back(1);
  return layout;
}

/// Raises a RuntimeError whose text has the sizes in the place of each {}.
[[noreturn]] void size_error(Specialiser& s, std::string_view message,
                             const std::vector<Syms>& sizes) {
  Abstracts parts;
  for (const Syms& list : sizes) {
    const std::size_t hole = message.find("{}");
    parts.emplace_back(Value(std::string(message.substr(0, hole)) + "["));
    for (const Sym& size : list) {
      if (&size != list.data()) parts.emplace_back(Value(", "));
      parts.push_back(compute(s, "str", {size}));
    }
    parts.emplace_back(Value("]"));
    message.remove_prefix(hole + 2);
  }
  parts.emplace_back(Value(std::string(message)));
  raise_message(s, "RuntimeError", compute(s, "join", parts));
}

ir::View negated(Specialiser& s, const ir::View& view) {
  const ir::View wide = convert(s, view, is_half(view.dtype()) ? DType::Float32 : view.dtype());
  return convert(s, s.builder().map(ir::ScalarOp::Neg, {&wide, 1}), view.dtype());
}

Abstract differs(Specialiser& s, const Sym& a, const Sym& b) {
  return compare(s, Operation::Ne, a, b);
}

Abstract both(Specialiser& s, const Abstract& a, const Abstract& b) {
  return scalar_binary(s, Operation::And, a, b);
}

void require_countable(const ir::Layout& layout) {
  double elements = 1;
  for (const Sym& size : layout.sizes) {
    elements *= size.is_constant() ? static_cast<double>(size.constant()) : 1;
  }
  if (elements >= 0x1p63) {
    fail("RuntimeError", "the number of elements in a tensor of size {} overflows",
         to_text(layout.sizes));
  }
}

/// Each of the views has fewer than 2^63 elements. But those that repeat elements may be of any
/// size without taking memory, and two of them may broadcast to more.
void require_countable_broadcast(Specialiser& s, std::span<const ir::View> views,
                                 const Syms& sizes) {
  const auto repeats = [](const ir::View& view) {
    for (int dim = 0; dim < view.rank(); ++dim) {
      if (view.strides[dim] == 0 && view.sizes[dim] != 1) return true;
    }
    return false;
  };
  const auto has_all = [&](const ir::View& view) { return view.sizes == sizes; };
  if (std::ranges::none_of(views, repeats) || std::ranges::any_of(views, has_all)) return;
  double most = 1;
  for (const Sym& size : sizes) most *= static_cast<double>(size.range().high);
  if (most < 0x1p63) return;
  Abstract count = Value(1.0);
  for (const Sym& size : sizes) count = scalar_binary(s, Operation::Mul, count, size);
  s.fail_if(scalar_binary(s, Operation::Ge, count, Value(0x1p63)), [&] {
    size_error(s, "the number of elements in a tensor of size {} overflows", {sizes});
  });
}

/// Whether a write to all of `target` can instead give its storage a new buffer, which keeps the
/// graph pure. Nothing but the storage may refer to the old one.
bool can_rebind(const Specialiser& s, const TensorObject& target) {
  const TensorStorage& storage = *target.storage;
  return !storage.shared && !storage.constant && storage.buffer->block == s.path.block &&
         target.layout.offset == 0 && target.layout.numel() == storage.buffer->layout.numel() &&
         target.layout.is_dense();
}

}  // namespace

void require_rank(std::size_t rank) {
  constexpr std::size_t kMaxRank = 128;
  if (rank <= kMaxRank) return;
  fail("RuntimeError", "a tensor of {} dimensions passes the limit of {}", rank, kMaxRank);
}

ir::View view_of(Specialiser& s, const TensorObject& tensor) {
  const TensorStorage& storage = *tensor.storage;
  ir::View view{tensor.is_complex ? in_pairs(tensor.layout) : tensor.layout, storage.buffer};
  if (storage.constant) {
    view.buffer = s.graph.constant(storage.constant, storage.dtype);
    view.buffer->name = storage.name;
  }
  return view;
}

ir::View elements_of(Specialiser& s, const TensorObject& tensor) {
  if (tensor.is_complex) {
    fail("RuntimeError", "expected a real tensor, but got {}", name_of(tensor.dtype()));
  }
  return tensor.signs.negative ? negated(s, view_of(s, tensor)) : view_of(s, tensor);
}

ir::Operand boxed_view(Specialiser& s, const TensorObject& tensor) {
  if (!tensor.is_complex && tensor.signs == Signs{}) return view_of(s, tensor);
  tensor.storage->shared = true;
  return s.emit("tensor.viewed_as",
                {view_of(s, tensor), Value(tensor.is_complex), Value(tensor.signs.conjugate),
                 Value(tensor.signs.negative)},
                ir::Type::Boxed);
}

ir::Layout layout_of(const Tensor& tensor) {
  return {{tensor.sizes().begin(), tensor.sizes().end()},
          {tensor.strides().begin(), tensor.strides().end()},
          tensor.offset()};
}

Tensor constant_of(const TensorObject& tensor) {
  return {tensor.storage->constant,          tensor.dtype(),
          constants_of(tensor.layout.sizes), constants_of(tensor.layout.strides),
          tensor.layout.offset.constant(),   tensor.signs};
}

TensorRef make_view(Specialiser& s, std::shared_ptr<TensorStorage> storage, ir::Layout layout) {
  require_rank(layout.sizes.size());
  require_countable(layout);
  return std::make_shared<TensorObject>(TensorObject{.storage = std::move(storage),
                                                     .layout = std::move(layout),
                                                     .generation = s.generation,
                                                     .born = s.path.block->id});
}

TensorRef alias_of(Specialiser& s, const TensorObject& tensor, ir::Layout layout) {
  TensorRef alias = make_view(s, tensor.storage, std::move(layout));
  alias->is_complex = tensor.is_complex;
  alias->signs = tensor.signs;
  return alias;
}

TensorRef view_of_constant(Specialiser& s, const Tensor& tensor) {
  const TensorStorage storage{runtime::part_dtype(tensor.dtype()), nullptr, tensor.storage()};
  TensorRef view = make_view(s, std::make_shared<TensorStorage>(storage), layout_of(tensor));
  view->is_complex = is_complex(tensor.dtype());
  view->signs = tensor.signs();
  return view;
}

TensorRef fresh_tensor(Specialiser& s, const ir::View& result) {
  return make_view(s, std::make_shared<TensorStorage>(TensorStorage{result.dtype(), result.buffer}),
                   result);
}

TensorRef tensor_in(Specialiser& s, const ir::Operand& boxed, DType dtype, ir::Layout layout) {
  ir::Var* buffer = s.emit("tensor.storage", {boxed}, ir::Type::Buffer);
  buffer->dtype = runtime::part_dtype(dtype);
  TensorRef tensor = fresh_tensor(s, {std::move(layout), buffer});
  tensor->is_complex = is_complex(dtype);
  tensor->storage->shared = true;
  return tensor;
}

TensorRef constant_tensor(Specialiser& s, const Tensor& tensor) {
  const TensorRef original = view_of_constant(s, tensor);
  const ir::View stored = view_of(s, *original);
  original->storage = fresh_tensor(s, s.builder().copy(stored, stored.dtype(),
                                                       ir::Layout::contiguous(stored.sizes)))
                          ->storage;
  return alias_of(s, *original, ir::Layout::contiguous(original->layout.sizes));
}

TensorRef complex_of(Specialiser& s, const ir::View& real, const ir::View& imaginary) {
  std::array parts{real, imaginary};
  ir::Layout layout = ir::elementwise_layout(parts);
  for (ir::View& part : parts) {
    part = ir::repeated(ir::permuted(part, layout.order()), layout.rank(), 1);
  }
  TensorRef result = fresh_tensor(s, s.builder().cat(parts, layout.rank()));
  result->layout = std::move(layout);
  result->is_complex = true;
  return result;
}

Abstract item_of(Specialiser& s, const TensorObject& tensor) {
  const DType dtype = tensor.storage->dtype;
  if (s.constructing()) {
    const Tensor value = evaluate(s, {&tensor}).front();
    return runtime::element_of(value, 0);
  }
  const ir::Type type = is_floating(dtype)     ? ir::Type::Float
                        : dtype == DType::Bool ? ir::Type::Bool
                                               : ir::Type::Int;
  const std::int64_t limit =
      dtype == DType::Int64 ? 0 : std::int64_t{1} << 8 * std::min<std::size_t>(size_of(dtype), 4);
  ir::Var* element =
      s.graph.add_var(type, limit == 0 ? ir::Interval() : ir::Interval{-limit, limit});
  const TensorRef first = alias_of(s, tensor, {.offset = tensor.layout.offset});
  s.builder().add(ir::Op::Item, {elements_of(s, *first)}, {element});
  return scalar_in(element);
}

Syms broadcast_sizes(Specialiser& s, std::span<const ir::View> views) {
  Syms sizes;
  for (const ir::View& view : views) {
    const Syms before = sizes;
    if (view.rank() > std::ssize(sizes)) sizes.insert(sizes.begin(), view.rank() - sizes.size(), 1);
    for (int dim = 0; dim < view.rank(); ++dim) {
      Sym& size = sizes[sizes.size() - view.rank() + dim];
      const Sym& other = view.sizes[dim];
      if (size == 1) size = other;
      if (size == other || other == 1) continue;
      const Abstract keeps = differs(s, size, 1);
      const Abstract other_keeps = differs(s, other, 1);
      s.fail_if(both(s, differs(s, size, other), both(s, keeps, other_keeps)), [&] {
        size_error(s, "tensors of sizes {} and {} do not broadcast", {before, view.sizes});
      });
      const bool prefers_other = other_keeps.known() && other_keeps.known()->as_bool() &&
                                 (other.is_constant() || !keeps.known());
      size = prefers_other ? other : *select(s, keeps, size, other).get_if<Sym>();
    }
  }
  require_countable_broadcast(s, views, sizes);
  return sizes;
}

ir::View expand_to(Specialiser& s, const ir::View& view, const Syms& sizes) {
  ir::View expanded{{sizes, Syms(sizes.size()), view.offset}, view.buffer};
  for (int dim = 0; dim < view.rank(); ++dim) {
    const std::size_t place = sizes.size() - view.rank() + dim;
    const Sym& size = view.sizes[dim];
    const bool stays = size == sizes[place] ||
                       s.path.facts.proves(Condition::equal(size, sizes[place])) ||
                       s.path.facts.proves(!Condition::equal(size, 1));
    expanded.strides[place] =
        stays ? view.strides[dim] : view.strides[dim] * max(min(size - 1, 1), 0);
  }
  return expanded;
}

ir::View convert(Specialiser& s, const ir::View& view, DType dtype) {
  return view.dtype() == dtype ? view : s.builder().copy(view, dtype);
}

ir::View fit_to(Specialiser& s, const TensorObject& target, const TensorObject& value,
                const Syms& sizes) {
  ir::View source = elements_of(s, value);
  const Syms given = source.sizes;
  const auto complain = [&] {
    size_error(s, "a tensor of size {} cannot be written to one of size {}", {given, sizes});
  };
  while (source.rank() > std::ssize(sizes)) {
    s.fail_if(differs(s, source.sizes.front(), 1), complain);
    source.sizes.erase(source.sizes.begin());
    source.strides.erase(source.strides.begin());
  }
  for (int dim = 0; dim < source.rank(); ++dim) {
    const Sym& size = source.sizes[dim];
    s.fail_if(
        both(s, differs(s, size, sizes[sizes.size() - source.rank() + dim]), differs(s, size, 1)),
        complain);
  }
  source = convert(s, source, target.dtype());
  return expand_to(s, target.signs.negative ? negated(s, source) : source, sizes);
}

bool guess_no_write(Specialiser& s, const TensorObject& copy, const TensorObject& source) {
  const Site site = s.next_site();
  if (s.constructing() || s.decisions->exact.contains(site)) return false;
  for (const std::shared_ptr<TensorStorage>& storage : {copy.storage, source.storage}) {
    if (std::ranges::count(storage->guesses, site) == 0) storage->guesses.push_back(site);
  }
  s.guesses.push_back({site, copy.storage, source.storage});
  return true;
}

void check_guesses(Specialiser& s) {
  const std::size_t before = s.decisions->exact.size();
  for (const auto& [site, copy, source] : s.guesses) {
    // If both may outlast the call, the caller or a later call may write.
    const bool both_last = copy->shared && (source->shared || source->constant);
    if (both_last || (s.writes_shared && (copy->shared || source->shared))) {
      s.decisions->exact.insert(site);
    }
  }
  if (s.decisions->exact.size() != before) throw Restart{};
}

void prepare_write(Specialiser& s, const TensorObject& target) {
  // Construction may run its graph many times or never, so it writes to a copy of what was loaded.
  if (TensorStorage& storage = *target.storage; storage.constant && s.world.generations == 0) {
    const auto count =
        static_cast<std::int64_t>(storage.constant->bytes() / size_of(storage.dtype));
    storage.buffer =
        constant_tensor(s, Tensor(storage.constant, storage.dtype, {count}, {1}))->storage->buffer;
    storage.constant = nullptr;
  }
  s.writes_shared |= target.storage->shared;
  const std::vector<Site>& guesses = target.storage->guesses;
  if (guesses.empty() || s.constructing()) return;
  // A constant's guesses outlast the attempt that made them.
  const std::size_t before = s.decisions->exact.size();
  s.decisions->exact.insert(guesses.begin(), guesses.end());
  if (s.decisions->exact.size() != before) throw Restart{};
}

void store(Specialiser& s, const TensorObject& target, const TensorObject& source) {
  prepare_write(s, target);
  const ir::Layout& layout = target.layout;
  if (target.storage == source.storage && layout == source.layout && target.signs == source.signs)
    return;
  for (int dim = 0; dim < layout.rank(); ++dim) {
    // A stride that is a product of sizes is 0 only in an empty tensor.
    if (layout.strides[dim].range().low > 0 || layout.is_dense()) continue;
    const Abstract repeats = both(s, compare(s, Operation::Eq, layout.strides[dim], 0),
                                  compare(s, Operation::Gt, layout.sizes[dim], 1));
    s.fail_if(both(s, repeats, differs(s, layout.numel(), 0)), [] {
      fail("RuntimeError",
           "several elements of the tensor that is written share their memory; clone() it first");
    });
  }
  const ir::View fitted = fit_to(s, target, source, layout.sizes);
  if (can_rebind(s, target)) {
    target.storage->buffer =
        s.builder()
            .copy(fitted, fitted.dtype(), ir::Layout::dense(layout.sizes, layout.order()))
            .buffer;
  } else {
    s.builder().store(view_of(s, target), fitted);
  }
}

}  // namespace braze::specialise
