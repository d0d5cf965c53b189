#include "python/native/crossing.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

namespace braze::python {
namespace {

using Tag = Value::Tag;

/// So many are searched for faster than a table is made.
constexpr std::size_t kFewInputs = 8;

/// Raises a RecursionError for a value that holds itself.
class Nesting {
 public:
  Nesting() {
    if (Py_EnterRecursiveCall(" in a value that Braze converts") != 0) throw nb::python_error();
  }
  Nesting(const Nesting&) = delete;
  Nesting& operator=(const Nesting&) = delete;
  ~Nesting() { Py_LeaveRecursiveCall(); }
};

/// A dict's keys and values come in turns.
List parts_of(const Value& container) {
  if (container.is(Tag::List)) return container.as_list();
  List parts;
  for (const auto& [key, item] : container.as_dict().items())
    parts.insert(parts.end(), {key, item});
  return parts;
}

bool is_same_view(const Tensor& a, const Tensor& b) {
  return a.storage() == b.storage() && a.offset() == b.offset() && a.dtype() == b.dtype() &&
         a.sizes() == b.sizes() && a.strides() == b.strides() && a.signs() == b.signs();
}

bool is_same(const Value& a, const Value& b) {
  if (a.tag() != b.tag()) return false;
  switch (a.tag()) {
    case Tag::Int: return a.as_int() == b.as_int();
    case Tag::Float:
      return std::bit_cast<std::int64_t>(a.as_float()) == std::bit_cast<std::int64_t>(b.as_float());
    case Tag::Str: return a.as_str() == b.as_str();
    case Tag::Tensor: return is_same_view(a.as_tensor(), b.as_tensor());
    case Tag::Tuple: return &a.as_tuple() == &b.as_tuple();
    case Tag::List: return &a.as_list() == &b.as_list();
    case Tag::Dict: return &a.as_dict() == &b.as_dict();
    default: return repr(a) == repr(b);
  }
}

/// Whether a value is or holds one that only the helper knows.
bool holds_other(nb::handle object) {
  PyObject* raw = object.ptr();
  const bool is_dict = PyDict_CheckExact(raw);
  if (!is_dict && !PyList_CheckExact(raw) && !PyTuple_CheckExact(raw)) {
    return !(PyLong_CheckExact(raw) || PyFloat_CheckExact(raw) || PyUnicode_CheckExact(raw) ||
             PyBool_Check(raw) || object.is_none() || is_torch_tensor(object) ||
             is_numpy_array(object));
  }
  const Nesting nesting;
  for (const nb::handle item : object) {
    if (holds_other(item) || (is_dict && holds_other(object[item]))) return true;
  }
  return false;
}

}  // namespace

std::string utf8_of(nb::handle text) {
  Py_ssize_t size = 0;
  const char* bytes = PyUnicode_AsUTF8AndSize(text.ptr(), &size);
  if (bytes == nullptr) throw nb::python_error();
  return {bytes, static_cast<std::size_t>(size)};
}

nb::str str_of(std::string_view text) {
  return nb::steal<nb::str>(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace"));
}

nb::object Crossing::Input::view_for(const Tensor& x) const {
  if (!is_torchs() || x.storage() != tensor.storage()) return {};
  return to_torch_view(x, tensor, given);
}

Crossing::~Crossing() {
  containers_.clear();
  for (; !inputs_.empty(); inputs_.pop_back()) {
    Input& input = inputs_.back();
    {
      const Tensor dropped = std::move(input.tensor);
    }
    // Inputs that overlap may still hold it, and then it gets a storage that it does not need.
    if (input.loan.use_count() < 2) continue;
    if (PyObject* memory = PyObject_CallMethod(input.given.ptr(), "untyped_storage", nullptr)) {
      input.loan->storage = shared_reference(nb::steal(memory));
    } else {
      PyErr_WriteUnraisable(input.given.ptr());
    }
  }
}

nb::handle Crossing::helper() {
  if (!helper_) helper_ = make_helper_();
  return helper_;
}

Arguments Crossing::to_arguments(const nb::tuple& positional, const nb::dict& named) {
  Arguments arguments;
  arguments.positional.reserve(positional.size());
  for (const nb::handle item : positional) arguments.positional.push_back(to_value(item));
  if (!named) return arguments;
  for (const auto [name, item] : named) arguments.named.emplace_back(utf8_of(name), to_value(item));
  return arguments;
}

Arguments Crossing::for_call(const nb::tuple& positional, const nb::dict& named) {
  Arguments arguments = to_arguments(positional, named);
  if (std::ranges::any_of(inputs_, &Input::is_torchs)) {
    refuse_tracing();
    const auto needs_one = [](const Input& x) { return x.is_torchs() && requires_grad(x.given); };
    if (is_grad_enabled() && std::ranges::any_of(inputs_, needs_one))
      refuse_gradients("an argument");
  }
  if (unite_inputs()) arguments = to_arguments(positional, named);
  return arguments;
}

Value Crossing::to_value(nb::handle object) {
  PyObject* raw = object.ptr();
  if (object.is_none()) return {};
  if (PyBool_Check(raw)) return raw == Py_True;
  if (PyLong_CheckExact(raw)) {
    int overflow = 0;
    const std::int64_t number = PyLong_AsLongLongAndOverflow(raw, &overflow);
    if (overflow != 0) throw std::overflow_error("an int in Braze has only 64 bits");
    return number;
  }
  if (PyFloat_CheckExact(raw)) return PyFloat_AsDouble(raw);
  if (PyUnicode_CheckExact(raw)) return utf8_of(object);
  if (PyComplex_CheckExact(raw)) {
    return Complex{PyComplex_RealAsDouble(raw), PyComplex_ImagAsDouble(raw)};
  }
  const Nesting nesting;
  if (PyList_CheckExact(raw) || PyDict_CheckExact(raw)) return container_to_value(object);
  if (!PyTuple_CheckExact(raw)) return other_to_value(object);
  Tuple tuple;
  for (const nb::handle item : object) tuple.items.push_back(to_value(item));
  return tuple;
}

Value Crossing::container_to_value(nb::handle object) {
  if (holds_other(object)) {
    const nb::object marked = helper().attr("marked_container")(object);
    if (!marked.is_none()) return to_value(marked);
  }
  const auto [place, is_new] = container_places_.try_emplace(object.ptr(), containers_.size());
  const std::size_t index = place->second;
  if (!is_new) return containers_[index].value;
  Value value = PyList_CheckExact(object.ptr()) ? Value(List()) : Value(Dict());
  containers_.push_back({nb::borrow(object), value});
  for (const nb::handle item : object) {
    if (value.is(Tag::List)) {
      value.as_list().push_back(to_value(item));
    } else {
      value.as_dict().set(to_value(item), to_value(object[item]));
    }
  }
  containers_[index].before = parts_of(value);
  return value;
}

Value Crossing::other_to_value(nb::handle object) {
  if (const Input* known = input_given_as(object)) return known->tensor;
  if (is_numpy_array(object)) {
    if (std::optional<Tensor> tensor = from_numpy(object)) {
      return add_input({nb::borrow(object), *std::move(tensor)});
    }
  } else if (is_torch_tensor(object)) {
    if (!is_plain_torch_tensor(object)) helper().attr("require_supported")(object);
    const auto loan = std::make_shared<Loan>();
    try {
      return add_input({nb::borrow(object), from_torch(object, loan), loan});
    } catch (const nb::python_error&) {
      helper().attr("require_supported")(object);  // It says why better than PyTorch does.
      throw;
    }
  }
  const nb::object simpler = helper().attr("simplify")(object);
  if (nb::isinstance<DType>(simpler)) return nb::cast<DType>(simpler);
  if (!nb::isinstance<Memory>(simpler)) return to_value(simpler);
  const auto& memory = nb::cast<const Memory&>(simpler);
  return add_input({nb::borrow(object), memory.tensor, nullptr, memory.is_read_only});
}

const Crossing::Input* Crossing::input_given_as(nb::handle object) const {
  for (std::size_t i = 0; i < std::min(inputs_.size(), kFewInputs); ++i) {
    if (inputs_[i].given.is(object)) return &inputs_[i];
  }
  const auto found = input_places_.find(object.ptr());
  return found == input_places_.end() ? nullptr : &inputs_[found->second];
}

Value Crossing::add_input(Input input) {
  inputs_.reserve(kFewInputs);
  if (inputs_.size() >= kFewInputs) input_places_.emplace(input.given.ptr(), inputs_.size());
  return inputs_.emplace_back(std::move(input)).tensor;
}

bool Crossing::unite_inputs() {
  if (inputs_.size() < 2) return false;
  std::array<Tensor*, kFewInputs> few{};
  std::vector<Tensor*> many(inputs_.size() > kFewInputs ? inputs_.size() : 0);
  const std::span tensors(many.empty() ? few.data() : many.data(), inputs_.size());
  std::ranges::transform(inputs_, tensors.begin(), [](Input& input) { return &input.tensor; });
  if (!unite_overlapping(tensors)) return false;
  if (helper_) helper_.attr("forget_containers")();
  container_places_.clear();
  containers_.clear();
  return true;
}

void Crossing::copy_read_only_inputs() {
  inputs_.clear();
  containers_.clear();
  input_places_.clear();
  container_places_.clear();
  helper_ = make_helper_();
  helper_.attr("copies_read_only") = true;
}

bool Crossing::has_read_only_input() const {
  return std::ranges::any_of(inputs_, &Input::is_read_only);
}

const Crossing::Input* Crossing::input_for(const Tensor& tensor) const {
  const auto found = std::ranges::find_if(
      inputs_, [&](const Input& input) { return is_same_view(input.tensor, tensor); });
  return found == inputs_.end() ? nullptr : &*found;
}

bool Crossing::gives_torch() const {
  return inputs_.empty() ? is_torch_imported() : std::ranges::any_of(inputs_, &Input::is_torchs);
}

nb::object Crossing::to_python(const Value& value) {
  switch (value.tag()) {
    case Tag::None: return nb::none();
    case Tag::Bool: return nb::bool_(value.as_bool());
    case Tag::Int: return nb::int_(value.as_int());
    case Tag::Float: return nb::float_(value.as_float());
    case Tag::Complex:
      return nb::steal(PyComplex_FromDoubles(value.as_complex().real, value.as_complex().imag));
    case Tag::Str: return str_of(value.as_str());
    case Tag::DType:
      return helper().attr("dtype")(str_of(name_of(value.as_dtype())), gives_torch());
    case Tag::Tensor: return tensor_to_python(value.as_tensor());
    default: return container_to_python(value);
  }
}

nb::object Crossing::tensor_to_python(const Tensor& tensor) {
  const bool is_for_torch = gives_torch();
  if (const Input* input = input_for(tensor);
      input != nullptr && input->is_torchs() == is_for_torch) {
    return input->given;
  }
  if (nb::object view = on_export_ ? on_export_(tensor) : nb::object()) return view;
  const bool is_read_only = std::ranges::any_of(inputs_, [&](const Input& input) {
    return input.is_read_only && input.tensor.storage() == tensor.storage();
  });
  if (is_for_torch) return to_torch(is_read_only ? tensor.copy_as(tensor.dtype()) : tensor);
  nb::object array = to_numpy(tensor);
  if (is_read_only) array.attr("flags").attr("writeable") = false;
  return tensor.dtype() == DType::BFloat16 ? helper().attr("bfloat16")(array) : array;
}

nb::list Crossing::list_to_python(const List& items) {
  nb::list list;
  for (const Value& item : items) list.append(to_python(item));
  return list;
}

nb::dict Crossing::dict_to_python(const Dict& dict) {
  nb::dict converted;
  for (const auto& [key, item] : dict.items()) converted[to_python(key)] = to_python(item);
  return converted;
}

nb::object Crossing::container_to_python(const Value& value) {
  const Nesting nesting;
  if (value.is(Tag::Tuple)) {
    const Tuple& tuple = value.as_tuple();
    nb::tuple items(list_to_python(tuple.items));
    if (!tuple.type) return items;
    const List fields(tuple.type->fields.begin(), tuple.type->fields.end());
    return helper().attr("named_tuple")(str_of(tuple.type->name), list_to_python(fields), items);
  }
  if (value.is(Tag::List) || value.is(Tag::Dict)) {
    for (const Container& container : containers_) {
      if (is_same(container.value, value)) return container.given;
    }
    if (value.is(Tag::List)) return list_to_python(value.as_list());
    return dict_to_python(value.as_dict());
  }
  const Object& object = value.as_object();
  if (object.is_stand_in) return helper().attr("stand_in")(str_of(object.type->name));
  return helper().attr("instance")(str_of(object.type->name), dict_to_python(object.fields));
}

void Crossing::refill_containers() {
  for (const auto& [given, value, before] : containers_) {
    if (std::ranges::equal(parts_of(value), before, is_same)) continue;
    const bool is_list = value.is(Tag::List);
    const nb::object after = is_list ? nb::object(list_to_python(value.as_list()))
                                     : nb::object(dict_to_python(value.as_dict()));
    given.attr("clear")();
    given.attr(is_list ? "extend" : "update")(after);
  }
}

void Crossing::finish_helper() {
  if (!helper_) return;
  nb::list given;
  for (const Input& input : inputs_) given.append(input.given);
  helper_.attr("finish")(given);
}

void Crossing::write_back() {
  refill_containers();
  finish_helper();
}

nb::object Crossing::finish(const Value& result) {
  refill_containers();
  nb::object converted = to_python(result);
  finish_helper();
  return converted;
}

}  // namespace braze::python
