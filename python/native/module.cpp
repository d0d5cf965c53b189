// `braze._native`, which python/braze/_native.pyi describes.
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <span>

#include "braze/model.h"
#include "braze/wrap.h"
#include "python/native/crossing.h"
#include "python/native/library.h"
#include "python/native/outside.h"
#include "python/native/shared_tensors.h"
#include "tools/cache_folder.h"

namespace braze::python {
namespace {

using namespace nb::literals;

template <class Work>
auto outside(const Work& work) {
  const Outside leave;
  return work();
}

[[noreturn]] void refuse_gradients(const char* whose) {
  throw Error(Error::Kind::Unsupported, "",
              std::string(whose) +
                  " requires grad, and Braze computes no gradients; make the call under "
                  "`torch.no_grad()` or `torch.inference_mode()`");
}

Arguments arguments_of(Crossing& crossing, const nb::tuple& positional, const nb::dict& named) {
  Arguments arguments = crossing.to_arguments(positional, named);
  for (const Crossing::Input& input : crossing.inputs()) {
    if (input.is_torchs() && requires_grad(input.given) && is_grad_enabled()) {
      refuse_gradients("an argument");
    }
  }
  return crossing.unite_inputs() ? crossing.to_arguments(positional, named) : arguments;
}

NamedTensors share(const nb::dict& tensors, bool may_be_state, nb::handle make_helper,
                   SharedTensors& shared) {
  Crossing crossing(make_helper);
  if (may_be_state) crossing.copy_read_only_inputs();
  for (const auto [name, tensor] : tensors) {
    if (crossing.to_value(tensor).is(Value::Tag::Tensor)) continue;
    throw nb::type_error(("'" + utf8_of(name) + "' is no tensor").c_str());
  }
  crossing.unite_inputs();
  shared.add(crossing, may_be_state);
  NamedTensors named;
  for (const auto [name, tensor] : tensors) {
    named.emplace(utf8_of(name), crossing.to_value(tensor).as_tensor());
  }
  return named;
}

/// `torch.ops.python.call(...)`, which may give anything.
CustomOperator operator_for(const nb::object& callback, nb::handle make_helper) {
  const auto call = [function = shared_reference(callback),
                     make =
                         shared_reference(nb::borrow(make_helper))](std::span<const Value> given) {
    return call_back([&] {
      Crossing crossing(*make);
      const nb::object result = (*function)(*crossing.to_python(given.front()));
      crossing.copy_read_only_inputs();
      return crossing.to_value(result);
    });
  };
  return {"python::call", "def call(*arguments): pass", call};
}

class PythonModel {
 public:
  PythonModel(nb::handle program, nb::handle make_helper, bool is_for_gpu, nb::handle callback)
      : model_(load(program, make_helper, is_for_gpu, callback)) {}

  nb::object call(const std::string& method, const nb::tuple& positional, const nb::dict& named,
                  nb::handle make_helper) {
    if (shared_.need_gradients()) refuse_gradients("a weight");
    try {
      return access(method, positional, named, make_helper);
    } catch (const Error& error) {
      set_python_error(error, make_helper().attr("class_named")(str_of(error.type)));
      throw nb::python_error();
    }
  }

  nb::object access(const std::string& method, const nb::tuple& positional, const nb::dict& named,
                    nb::handle make_helper) {
    Crossing crossing(make_helper);
    Arguments arguments = arguments_of(crossing, positional, named);
    Writes writes;
    const auto find_writes = [&] {
      writes = outside([&] { return model_.writes_of(method, arguments); });
    };
    const bool knows_writes = crossing.has_read_only_input() || model_.has_written_arguments();
    if (knows_writes) find_writes();
    if (crossing.has_read_only_input() && (writes.may_write_others || !writes.written.empty())) {
      crossing.copy_read_only_inputs();
      arguments = arguments_of(crossing, positional, named);
      find_writes();
    }
    const Value result = run(method, arguments);
    if (!knows_writes && model_.has_written_arguments()) find_writes();
    for (const Tensor& written : writes.written) {
      const Crossing::Input* input = crossing.input_for(written);
      if (input != nullptr && input->is_torchs()) note_write(input->given);
    }
    if (shared_.is_watching()) {
      crossing.on_export([this, &crossing](const Tensor& x) { expose(*x.storage(), crossing); });
    }
    return crossing.finish(result);
  }

  void prepare(const nb::tuple& example, nb::handle make_helper) {
    const Example converted = example_of(example, make_helper);
    outside([&] { model_.prepare(converted); });
  }

  void compile(const nb::list& examples, const std::string& path,
               const std::vector<std::string>& targets, nb::handle make_helper) {
    std::vector<Example> converted;
    for (const nb::handle each : examples) converted.push_back(example_of(each, make_helper));
    outside([&] { model_.compile(converted, path, {targets}); });
  }

  std::string inspect(std::uint8_t stage, const nb::tuple& example, nb::handle make_helper) {
    const Example converted = example_of(example, make_helper);
    return outside([&] { return model_.inspect(Stage{stage}, converted.arguments); });
  }

  void start_watching() { shared_.start_watching(); }
  bool is_current() { return shared_.are_current(model_); }

  std::vector<std::string> changed_paths() {
    return outside([&] { return model_.changed_paths(); });
  }

  nb::dict extra_files() {
    nb::dict files;
    for (const auto& [name, bytes] : outside([&] { return model_.extra_files(); })) {
      files[str_of(name)] = nb::bytes(bytes.data(), bytes.size());
    }
    return files;
  }

 private:
  Value run(const std::string& method, const Arguments& arguments) {
    Value result;
    try {
      result = outside([&] { return model_.call(method, arguments); });
    } catch (...) {
      shared_.announce_writes(model_);
      throw;
    }
    shared_.announce_writes(model_);
    return result;
  }

  /// A result may view one of this model's weights, or an argument that is another model's.
  void expose(const Storage& storage, const Crossing& crossing) {
    shared_.expose(storage);
    for (const Crossing::Input& input : crossing.inputs()) {
      if (input.is_torchs() && input.tensor.storage().get() == &storage) stop_watching(input.given);
    }
  }

  Model load(nb::handle program, nb::handle make_helper, bool is_for_gpu, nb::handle callback) {
    Options options{.entry = utf8_of(program.attr("entry")),
                    .constants = share(nb::cast<nb::dict>(program.attr("constants")), true,
                                       make_helper, shared_),
                    .sets_eval_mode = !nb::cast<bool>(program.attr("is_live")),
                    .device = is_for_gpu ? Device::Cuda : Device::Cpu,
                    .threads = nb::cast<int>(program.attr("threads")),
                    .print = print,
                    .cache_folder = tools::cache_folder()};
    if (const nb::object weights = program.attr("weights"); !weights.is_none()) {
      options.weights = share(nb::cast<nb::dict>(weights), false, make_helper, shared_);
    }
    if (!callback.is_none()) options.operators = {operator_for(nb::borrow(callback), make_helper)};

    const std::string name = utf8_of(program.attr("name"));
    const nb::object code = program.attr("code");
    if (code.is_none()) return outside([&] { return Model::from_file(name, options); });
    if (nb::isinstance<nb::str>(code)) {
      const std::string text = utf8_of(code);
      return outside([&] { return Model::from_source(text, name, options); });
    }
    const auto bytes = nb::cast<nb::bytes>(code);
    const std::span all(static_cast<const std::byte*>(bytes.data()), bytes.size());
    return outside([&] { return Model::from_memory(all, name, options); });
  }

  static Example example_of(nb::handle example, nb::handle make_helper) {
    Crossing crossing(make_helper);
    Example converted{utf8_of(example[0]),
                      crossing.to_arguments(nb::tuple(example[1]), nb::cast<nb::dict>(example[2]))};
    for (const nb::handle open : nb::list(crossing.helper().attr("open_sizes"))) {
      converted.open_sizes.push_back(
          {utf8_of(open[0]), crossing.to_value(open[1]).as_tensor(), nb::cast<int>(open[2])});
    }
    return converted;
  }

  SharedTensors shared_;
  Model model_;
};

nb::object call_library(Library& library, const std::string& method, const nb::tuple& positional,
                        const nb::dict& named, nb::handle make_helper) {
  Crossing crossing(make_helper);
  Arguments arguments = arguments_of(crossing, positional, named);
  // A library does not say what it writes.
  if (crossing.has_read_only_input()) {
    crossing.copy_read_only_inputs();
    arguments = arguments_of(crossing, positional, named);
  }
  for (const Crossing::Input& input : crossing.inputs()) {
    if (input.tensor.signs() != Signs{}) {
      throw nb::type_error("a library takes no conjugate or negative view; resolve it first");
    }
    if (input.tensor.offset() != 0 && library.reads_offsets()) {
      throw nb::type_error(
          "this library uses storage_offset(), or as_strided with an offset, so it takes no view "
          "that starts inside its storage; clone it first");
    }
  }
  return crossing.finish([&] {
    const Outside leave;
    return library.call(leave, method, arguments);
  }());
}

/// `self._runner.call(self._method, args, kwargs)`, without that frame if the model is ready.
nb::object call_scripted(nb::handle self, const nb::tuple& positional, const nb::dict& named) {
  static const nb::handle runner_name = PyUnicode_InternFromString("_runner");
  static const nb::handle method_name = PyUnicode_InternFromString("_method");
  static const nb::handle ready_name = PyUnicode_InternFromString("ready");
  static const nb::handle helper_name = PyUnicode_InternFromString("make_helper");
  const nb::object runner = self.attr(runner_name);
  const nb::object method = self.attr(method_name);
  if (const nb::object ready = runner.attr(ready_name); !ready.is_none()) {
    auto& model = nb::cast<PythonModel&>(ready);
    if (model.is_current()) {
      return model.call(utf8_of(method), positional, named, nb::getattr(runner, helper_name));
    }
  }
  return runner.attr("call")(method, positional, named ? named : nb::dict());
}

PyObject* call_slot(PyObject* self, PyObject* positional, PyObject* named) noexcept {
  try {
    return call_scripted(self, nb::borrow<nb::tuple>(positional), nb::borrow<nb::dict>(named))
        .release()
        .ptr();
  } catch (...) {
    // As any bound function does, this one makes a Python exception of it.
    const auto rethrow = [exception = std::current_exception()] {
      std::rethrow_exception(exception);
    };
    return PyObject_CallNoArgs(nb::cpp_function(rethrow).ptr());
  }
}

nb::object make_callable_class() {
  static PyType_Slot slots[] = {{Py_tp_call, reinterpret_cast<void*>(call_slot)}, {}};
  static PyType_Spec spec{"braze._native.Callable", 0, 0, Py_TPFLAGS_BASETYPE, slots};
  return nb::steal(PyType_FromSpec(&spec));
}

void make_memory(Memory* self, std::uintptr_t address, DType dtype, const Shape& sizes,
                 const Shape& strides, const nb::object& owner, bool is_read_only) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): NumPy gives it as an int.
  void* data = reinterpret_cast<void*>(address);
  new (self) Memory{wrap(data, dtype, sizes, strides, shared_reference(owner)), is_read_only};
}

void translate(const std::exception_ptr& exception, void* /*payload*/) {
  try {
    std::rethrow_exception(exception);
  } catch (const Error& error) {
    set_python_error(error, nb::none());
  }
}

void define(nb::module_& module) {
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);
  prepare_for_forks();
  module.attr("version") = BRAZE_VERSION;

  nb::enum_<DType> dtypes(module, "DType");
  for (std::uint8_t i = 0; i <= static_cast<std::uint8_t>(DType::Complex128); ++i) {
    dtypes.value(std::string(name_of(DType{i})).c_str(), DType{i});
  }
  module.attr("Callable") = make_callable_class();
  nb::class_<Memory>(module, "Memory").def("__init__", make_memory);
  nb::class_<PythonModel>(module, "Model")
      .def(nb::init<nb::handle, nb::handle, bool, nb::handle>(), "program"_a, "make_helper"_a,
           "is_for_gpu"_a, "callback"_a.none())
      .def("call", &PythonModel::call)
      .def("access", &PythonModel::access)
      .def("prepare", &PythonModel::prepare)
      .def("compile", &PythonModel::compile)
      .def("inspect", &PythonModel::inspect)
      .def("start_watching", &PythonModel::start_watching)
      .def("is_current", &PythonModel::is_current)
      .def("changed_paths", &PythonModel::changed_paths)
      .def("extra_files", &PythonModel::extra_files);
  nb::class_<Library>(module, "Library")
      .def(nb::init<const std::string&, int>())
      .def("clone", [](const Library& self) { return outside([&] { return new Library(self); }); })
      .def("method_names", &Library::method_names)
      .def("call", call_library);
}

}  // namespace
}  // namespace braze::python

NB_MODULE(_native, module) { braze::python::define(module); }
