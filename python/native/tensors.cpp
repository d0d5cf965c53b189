#include "python/native/tensors.h"

#include <nanobind/ndarray.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "braze/dlpack.h"

namespace braze::python {
namespace {

constexpr const char* kFreshCapsule = "dltensor";

nb::object imported(const char* name) { return nb::steal(PyImport_GetModule(nb::str(name).ptr())); }

/// DLPack 1.0's `DLManagedTensorVersioned`, which Debian's header is too old to have.
struct VersionedTensor {
  static void release(VersionedTensor* self) {
    self->owner->deleter(self->owner);
    delete self;
  }

  std::uint32_t major = 1, minor = 0;
  DLManagedTensor* owner = nullptr;
  void (*deleter)(VersionedTensor*) = release;
  std::uint64_t flags = 0;
  DLTensor description = owner->dl_tensor;
};

/// The start of DLPack 1.3's table of functions, likewise.
struct ExchangeApi {
  std::uint32_t major, minor;
  const ExchangeApi* previous;
  void *allocate, *export_managed;
  int (*import_managed)(VersionedTensor* tensor, PyObject** made);
  /// What it describes is valid until Python next runs.
  int (*describe)(void* tensor, DLTensor* description);
};

/// Null before PyTorch 2.10.
const ExchangeApi* exchange_api_of(nb::handle type) {
  const nb::object capsule = nb::getattr(type, "__dlpack_c_exchange_api__", nb::none());
  if (PyCapsule_IsValid(capsule.ptr(), "dlpack_exchange_api") == 0) return nullptr;
  const auto* api =
      static_cast<const ExchangeApi*>(PyCapsule_GetPointer(capsule.ptr(), "dlpack_exchange_api"));
  return api->major == 1 && api->import_managed && api->describe ? api : nullptr;
}

/// A method of PyTorch's tensors without parameters. Each argument of each call is asked several,
/// so its C function is called without Python's dispatch.
class Query {
 public:
  Query(nb::handle tensor_type, const char* name)
      : method_(nb::getattr(tensor_type, name).release()) {
    if (!Py_IS_TYPE(method_.ptr(), &PyMethodDescr_Type)) return;
    const PyMethodDef& definition =
        *reinterpret_cast<PyMethodDescrObject*>(method_.ptr())->d_method;
    if (definition.ml_flags == METH_NOARGS) function_ = definition.ml_meth;
  }

  nb::object operator()(nb::handle tensor) const {
    if (function_ == nullptr) return method_(tensor);
    PyObject* answer = function_(tensor.ptr(), nullptr);
    if (answer == nullptr) throw nb::python_error();
    return nb::steal(answer);
  }

 private:
  nb::handle method_;
  PyCFunction function_ = nullptr;
};

/// A variable of one of PyTorch's modules, which is quicker to read than a function is to call.
class Global {
 public:
  Global(const char* module, const char* name)
      : table_(nb::getattr(nb::module_::import_(module), "__dict__").release()),
        name_(PyUnicode_InternFromString(name)) {}

  /// Null if this PyTorch has none.
  [[nodiscard]] PyObject* value() const {
    return PyDict_GetItemWithError(table_.ptr(), name_.ptr());
  }

 private:
  nb::handle table_, name_;
};

/// References that are never dropped, as Python may be gone before this library's statics are.
struct Torch {
  explicit Torch(nb::handle module)
      : tensor_type(nb::getattr(module, "Tensor").release()),
        parameter_type(nb::getattr(module.attr("nn"), "Parameter").release()),
        to_dlpack(nb::getattr(module.attr("_C"), "_to_dlpack").release()),
        from_dlpack(nb::getattr(module.attr("_C"), "_from_dlpack").release()),
        is_grad_enabled(nb::getattr(module, "is_grad_enabled").release()),
        is_tracing(nb::getattr(module.attr("_C"), "_is_tracing").release()),
        increment_version(
            nb::getattr(module.attr("autograd").attr("graph"), "increment_version").release()) {}

  nb::handle tensor_type, parameter_type, to_dlpack, from_dlpack;
  nb::handle is_grad_enabled, is_tracing, increment_version;
  Global has_modes{"torch.utils._python_dispatch", "_is_in_torch_dispatch_mode"};
  Global dual_level{"torch.autograd.forward_ad", "_current_level"};
  const ExchangeApi* exchange = exchange_api_of(tensor_type);
  Query is_neg{tensor_type, "is_neg"}, storage_offset{tensor_type, "storage_offset"};
};

/// Null until someone else has imported it.
const Torch* torch() {
  static std::optional<Torch> found;
  if (!found) {
    if (const nb::object module = imported("torch"); module && !module.is_none()) {
      found.emplace(module);
    }
  }
  return found ? &*found : nullptr;
}

bool has_type(nb::handle object, nb::handle type) {
  return PyObject_TypeCheck(object.ptr(), reinterpret_cast<PyTypeObject*>(type.ptr())) != 0;
}

DLManagedTensor* contents_of(nb::handle capsule) {
  void* managed = PyCapsule_GetPointer(capsule.ptr(), kFreshCapsule);
  if (managed == nullptr) throw nb::python_error();
  return static_cast<DLManagedTensor*>(managed);
}

void drop_if_unused(PyObject* capsule) {
  if (PyCapsule_IsValid(capsule, kFreshCapsule) == 0) return;
  auto* managed = static_cast<DLManagedTensor*>(PyCapsule_GetPointer(capsule, kFreshCapsule));
  managed->deleter(managed);
}

Tensor without_signs(const Tensor& tensor) {
  return tensor.signs() == Signs{} ? tensor : tensor.copy_as(tensor.dtype());
}

const std::byte* end_of(const Tensor& tensor) {
  return tensor.storage()->data() + tensor.storage()->bytes();
}

/// Where in its storage its last element lies.
std::int64_t last_of(const Tensor& x) {
  std::int64_t last = x.offset();
  for (int dim = 0; dim < x.rank(); ++dim) last += (x.sizes()[dim] - 1) * x.strides()[dim];
  return last;
}

/// DLPack describes only the view. One that starts inside its storage is given all of that.
Tensor in_its_storage(Tensor view, nb::handle tensor, const std::shared_ptr<Loan>& loan) {
  const auto offset = nb::cast<std::int64_t>(torch()->storage_offset(tensor));
  if (offset == 0) return view;
  const nb::object memory = tensor.attr("untyped_storage")();
  const auto bytes = nb::cast<std::size_t>(memory.attr("nbytes")());
  void* data = PyLong_AsVoidPtr(memory.attr("data_ptr")().ptr());
  return {Storage::wrap(data, bytes, loan), view.dtype(), view.sizes(), view.strides(), offset};
}

/// Of tensors that overlap, in the order of their storages' addresses.
void unite(std::span<Tensor*> group, const std::byte* end) {
  const auto owners = std::make_shared<std::vector<Tensor>>();
  for (const Tensor* each : group) owners->push_back(*each);
  std::byte* begin = group.front()->storage()->data();
  const std::shared_ptr<Storage> storage = Storage::wrap(begin, end - begin, owners);
  for (Tensor* x : group) {
    const auto size = static_cast<std::int64_t>(size_of(x->dtype()));
    const std::int64_t bytes = x->data() - begin;
    if (bytes % size != 0) continue;
    *x = Tensor(storage, x->dtype(), x->sizes(), x->strides(), bytes / size, x->signs());
  }
}

}  // namespace

std::shared_ptr<nb::object> shared_reference(nb::object object) {
  const auto drop = [](nb::object* own) {
    if (!nb::is_alive()) return;
    const nb::gil_scoped_acquire gil;
    delete own;
  };
  return {new nb::object(std::move(object)), drop};
}

bool is_torch_tensor(nb::handle object) {
  return torch() != nullptr && has_type(object, torch()->tensor_type);
}

bool is_numpy_array(nb::handle object) {
  static nb::handle type;
  if (!type) {
    if (const nb::object module = imported("numpy"))
      type = nb::getattr(module, "ndarray").release();
  }
  return object.type().is(type);
}

bool is_torch_imported() { return torch() != nullptr; }

bool is_plain_torch_tensor(nb::handle tensor) {
  return tensor.type().is(torch()->tensor_type) || tensor.type().is(torch()->parameter_type);
}

bool is_grad_enabled() { return torch()->is_grad_enabled().is(Py_True); }

bool requires_grad(nb::handle tensor) {
  static const nb::handle name = PyUnicode_InternFromString("requires_grad");
  return nb::getattr(tensor, name).is(Py_True);
}

void refuse_gradients(const char* whose) {
  throw Error(Error::Kind::Unsupported, "",
              std::string(whose) +
                  " requires grad, and Braze computes no gradients; make the call under "
                  "`torch.no_grad()` or `torch.inference_mode()`");
}

void refuse_tracing() {
  const auto is_making_graph = [] {
    const nb::object tracing = nb::module_::import_("torch.fx.experimental.proxy_tensor");
    return !tracing.attr("get_proxy_mode")().is_none();
  };
  if (torch()->is_tracing().is(Py_True) ||
      (torch()->has_modes.value() != Py_False && is_making_graph())) {
    throw Error(Error::Kind::Unsupported, "",
                "PyTorch cannot trace what Braze has compiled; trace the original");
  }
  if (PyObject* level = torch()->dual_level.value(); level && PyLong_AsLong(level) >= 0) {
    throw Error(Error::Kind::Unsupported, "",
                "forward-mode differentiation is on, and Braze computes no gradients");
  }
}

void note_write(nb::handle tensor) { torch()->increment_version(tensor); }

Tensor from_torch(nb::handle tensor, const std::shared_ptr<Loan>& loan) {
  Tensor x = [&] {
    if (torch()->exchange == nullptr) {
      const nb::object capsule = torch()->to_dlpack(tensor);
      return from_dlpack(contents_of(capsule)->dl_tensor, loan);
    }
    DLTensor description{};
    if (torch()->exchange->describe(tensor.ptr(), &description) != 0) throw nb::python_error();
    return from_dlpack(description, loan);
  }();
  x = in_its_storage(std::move(x), tensor, loan);
  // DLPack knows nothing of these.
  const Signs signs{.conjugate = is_complex(x.dtype()) && tensor.attr("is_conj")().is(Py_True),
                    .negative = torch()->is_neg(tensor).is(Py_True)};
  if (signs == Signs{}) return x;
  return {x.storage(), x.dtype(), x.sizes(), x.strides(), x.offset(), signs};
}

std::optional<Tensor> from_numpy(nb::handle array) {
  static const nb::handle name = PyUnicode_InternFromString("__dlpack__");
  const nb::object capsule = nb::steal(PyObject_CallMethodNoArgs(array.ptr(), name.ptr()));
  if (!capsule) {
    PyErr_Clear();
    return std::nullopt;
  }
  DLManagedTensor* managed = contents_of(capsule);
  PyCapsule_SetName(capsule.ptr(), "used_dltensor");
  try {
    return from_dlpack(managed);
  } catch (const Error&) {
    return std::nullopt;
  }
}

nb::object to_torch(const Tensor& tensor) {
  DLManagedTensor* managed = to_dlpack(without_signs(tensor));
  if (torch()->exchange == nullptr) {
    return torch()->from_dlpack(nb::steal(PyCapsule_New(managed, kFreshCapsule, drop_if_unused)));
  }
  PyObject* made = nullptr;
  if (torch()->exchange->import_managed(new VersionedTensor{.owner = managed}, &made) != 0) {
    throw nb::python_error();
  }
  return nb::steal(made);
}

nb::object to_torch_view(const Tensor& x, const Tensor& base, nb::handle given) {
  if (x.dtype() != base.dtype() || x.signs() != Signs{} || base.signs() != Signs{}) return {};
  static const nb::handle as_strided = PyUnicode_InternFromString("as_strided");
  const std::int64_t shift = nb::cast<std::int64_t>(torch()->storage_offset(given)) - base.offset();
  if (x.offset() < base.offset() || last_of(x) > last_of(base)) {
    // Arguments that overlap have one storage here, but need not have in PyTorch.
    const auto bytes = nb::cast<std::size_t>(given.attr("untyped_storage")().attr("nbytes")());
    const bool fits = std::cmp_less(last_of(x) + shift, bytes / size_of(x.dtype()));
    if (x.offset() + shift < 0 || !fits) return {};
  }
  const nb::object whole = requires_grad(given) ? given.attr("detach")() : nb::borrow(given);
  return whole.attr(as_strided)(x.sizes(), x.strides(), x.offset() + shift);
}

nb::object to_numpy(const Tensor& tensor) {
  const auto* x = new Tensor(without_signs(tensor));
  const nb::capsule owner(x, [](void* own) noexcept { delete static_cast<Tensor*>(own); });
  const DLDataType type =
      detail::dlpack_type_of(x->dtype() == DType::BFloat16 ? DType::Int16 : x->dtype());
  return nb::ndarray<nb::numpy>(
             x->data(), x->rank(), reinterpret_cast<const std::size_t*>(x->sizes().data()), owner,
             x->strides().data(), {type.code, type.bits, type.lanes}, nb::device::cpu::value)
      .cast();
}

bool unite_overlapping(std::span<Tensor*> tensors) {
  // A storage has one dtype in compiled code.
  std::ranges::sort(tensors, {},
                    [](const Tensor* x) { return std::pair(x->dtype(), x->storage()->data()); });
  bool found = false;
  for (std::size_t first = 0, next = 0; first < tensors.size(); first = next) {
    const std::byte* end = end_of(*tensors[first]);
    for (next = first + 1; next < tensors.size() && tensors[next]->storage()->data() < end &&
                           tensors[next]->dtype() == tensors[first]->dtype();
         ++next) {
      end = std::max(end, end_of(*tensors[next]));
    }
    if (next - first == 1) continue;
    unite(tensors.subspan(first, next - first), end);
    found = true;
  }
  return found;
}

}  // namespace braze::python
