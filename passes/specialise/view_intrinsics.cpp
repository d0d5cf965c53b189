// The prelude's way to look at a view, and to make another of the same storage.
#include "passes/specialise/boxing.h"
#include "passes/specialise/missing.h"
#include "passes/specialise/tensor_call.h"
#include "runtime/complex.h"

namespace braze::specialise {
namespace {

using ir::View;

Abstract tuple_of_ints(const Syms& values) { return tuple_of({values.begin(), values.end()}); }

Abstract sizes_of(const Call& c) { return tuple_of_ints(c.tensor(0).layout.sizes); }
Abstract strides_of(const Call& c) { return tuple_of_ints(c.tensor(0).layout.strides); }
Abstract offset_of(const Call& c) { return c.tensor(0).layout.offset; }
Abstract dtype_of(const Call& c) { return Value(c.tensor(0).dtype()); }
Abstract known_contiguous(const Call& c) { return Value(c.tensor(0).layout.is_contiguous()); }
Abstract same_storage(const Call& c) { return Value(c.tensor(0).storage == c.tensor(1).storage); }
Abstract strided(const Call& c) {
  ir::Layout layout{c.extents(1), c.extents(2), c.extent(c.values[3])};
  if (layout.sizes.size() != layout.strides.size()) {
    fail("RuntimeError", "there must be a stride for each size");
  }
  return alias_of(c.s, c.tensor(0), std::move(layout));
}

/// The mark is dead code, so only a look at the graph before the passes finds it.
Abstract place_of(const Call& c) {
  const ir::Var* buffer = view_of(c.s, c.tensor(0)).buffer;
  const ir::Node* maker = buffer->producer;
  if (!buffer->constant && (maker == nullptr || maker->op == ir::Op::Builtin)) {
    c.s.builder().add(ir::Op::Builtin, {Sym(0)}, {c.s.graph.add_var(ir::Type::Int)},
                      {{"name", "identity"}, {"reads_offset", true}});
  }
  return offset_of(c);
}

Abstract capacity_of(const Call& c) {
  const TensorObject& tensor = c.tensor(0);
  ir::Var* buffer = view_of(c.s, tensor).buffer;
  Sym bytes;
  if (buffer->constant) {
    bytes = static_cast<std::int64_t>(buffer->constant->bytes());
  } else if (buffer->producer != nullptr && buffer->producer->op != ir::Op::Builtin) {
    bytes = buffer->layout.numel() * static_cast<std::int64_t>(size_of(buffer->dtype));
  } else {
    bytes = c.s.emit("storage.bytes", {buffer}, ir::Type::Int, {0, ir::kMaxSize})->symbol;
  }
  return floor_div(bytes, static_cast<std::int64_t>(size_of(tensor.dtype())));
}

Abstract signs_of(const Call& c) {
  return tuple_of({Value(c.tensor(0).signs.conjugate), Value(c.tensor(0).signs.negative)});
}

Abstract with_signs(const Call& c) {
  TensorRef view = alias_of(c.s, c.tensor(0), c.tensor(0).layout);
  view->signs = {c.known(1).as_bool(), c.known(2).as_bool()};
  return view;
}

Abstract reinterpret(const Call& c) {
  const DType dtype = c.known(1).as_dtype();
  ir::Layout layout{c.extents(2), c.extents(3), c.extent(c.values[4])};
  if (runtime::part_dtype(dtype) == c.tensor(0).storage->dtype) {
    TensorRef view = make_view(c.s, c.tensor(0).storage, std::move(layout));
    view->is_complex = is_complex(dtype);
    return view;
  }
  if (!c.s.constructing()) {
    // Through the runtime, so that the passes take it for a buffer that may alias the first.
    return tensor_in(c.s, c.s.emit("identity", {box(c.s, c.values[0]).operand}, ir::Type::Boxed),
                     dtype, std::move(layout));
  }
  const std::shared_ptr<Storage> bytes = to_value(c.s, c.values[0])->as_tensor().storage();
  const TensorRef whole = view_of_constant(c.s, Tensor(bytes, dtype, {}, {}));
  return constant_tensor(c.s, constant_of(*alias_of(c.s, *whole, std::move(layout))));
}

Abstract broadcast(const Call& c) {
  std::vector<View> views;
  views.reserve(c.values.size());
  for (const Abstract& value : c.values) views.push_back({c.tensor(value).layout});
  views = c.broadcast(std::move(views));
  Abstracts results;
  for (std::size_t i = 0; i < views.size(); ++i) {
    results.emplace_back(alias_of(c.s, c.tensor(c.values[i]), views[i]));
  }
  return tuple_of(std::move(results));
}

Abstract may_stand_for_view(const Call& c) {
  return Value(guess_no_write(c.s, c.tensor(0), c.tensor(1)));
}

Abstract with_class(const Call& c) {
  TensorRef twin = alias_of(c.s, c.tensor(0), c.tensor(0).layout);
  Object* type = class_argument(c.s, c.values[1]);
  if (const Abstract hook = find_in_class(c.s, type, "__torch_function__");
      !hook.is_unbound() && !is_missing(hook)) {
    unsupported("a subclass of Tensor with `__torch_function__`");
  }
  twin->type = type == builtin_class(c.s, "Tensor") ? nullptr : type;
  return twin;
}

Abstract set_view(const Call& c) {
  TensorObject& tensor = c.tensor(0);
  if (!c.s.constructing() &&
      (tensor.generation != c.s.generation || tensor.born != c.s.path.block->id)) {
    unsupported(
        "changing the shape or the storage of a tensor from before a branch, a loop or the call");
  }
  tensor.storage = c.tensor(1).storage;
  tensor.layout = c.tensor(1).layout;
  tensor.is_complex = c.tensor(1).is_complex;
  tensor.signs = c.tensor(1).signs;
  return none();
}

constexpr Intrinsic kIntrinsics[] = {
    define<sizes_of>("sizes_of", 1),         define<strides_of>("strides_of", 1),
    define<offset_of>("offset_of", 1),       define<place_of>("place_of", 1),
    define<dtype_of>("dtype_of", 1),         define<known_contiguous>("known_contiguous", 1),
    define<same_storage>("same_storage", 2), define<strided>("strided", 4),
    define<capacity_of>("capacity_of", 1),   define<signs_of>("signs_of", 1),
    define<with_signs>("with_signs", 3),     define<reinterpret>("reinterpret", 5),
    define<broadcast>("broadcast", 0, kAny), define<may_stand_for_view>("may_stand_for_view", 2),
    define<with_class>("with_class", 2),     define<set_view>("set_view", 2),
};

}  // namespace

std::span<const Intrinsic> view_intrinsics() { return kIntrinsics; }

}  // namespace braze::specialise
