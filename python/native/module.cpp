// `braze._native`, which python/braze/_native.pyi describes.
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "braze/wrap.h"
#include "python/native/callable.h"
#include "python/native/library.h"
#include "python/native/marks.h"
#include "python/native/model.h"
#include "python/native/outside.h"

namespace braze::python {
namespace {

using namespace nb::literals;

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
  module.def("are_alike", are_alike);
  module.def("secure_mark", secure_mark);
  module.attr("Callable") = make_callable_class();
  nb::class_<Memory>(module, "Memory").def("__init__", make_memory);
  nb::class_<PythonModel>(module, "Model")
      .def(nb::init<nb::handle, nb::handle, bool, nb::handle>(), "program"_a, "make_helper"_a,
           "is_for_gpu"_a, "callback"_a.none())
      .def("call", &PythonModel::call)
      .def("access", &PythonModel::access)
      .def("foresee", &PythonModel::foresee)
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
      .def("call", &Library::call);
}

}  // namespace
}  // namespace braze::python

NB_MODULE(_native, module) { braze::python::define(module); }
