#include "python/native/callable.h"

#include <array>

#include "python/native/model.h"

namespace braze::python {
namespace {

bool is_alike(nb::handle a, nb::handle b) {
  if (PyDict_Size(a.ptr()) != PyDict_Size(b.ptr())) return false;
  std::array<Py_ssize_t, 2> places{};
  std::array<PyObject*, 2> keys{};
  std::array<PyObject*, 2> values{};
  while (PyDict_Next(a.ptr(), &places[0], &keys[0], &values[0]) != 0) {
    PyDict_Next(b.ptr(), &places[1], &keys[1], &values[1]);
    if (keys[0] != keys[1] || values[0] != values[1]) return false;
  }
  return true;
}

/// `self._runner.call(self._method, args, kwargs)`, without that frame if the model is ready.
nb::object call_scripted(nb::handle self, const nb::tuple& positional, const nb::dict& named) {
  static const nb::handle runner_name = PyUnicode_InternFromString("_runner");
  static const nb::handle method_name = PyUnicode_InternFromString("_method");
  static const nb::handle ready_name = PyUnicode_InternFromString("ready");
  static const nb::handle helper_name = PyUnicode_InternFromString("make_helper");
  static const nb::handle tables_name = PyUnicode_InternFromString("tables");
  const nb::object runner = self.attr(runner_name);
  const nb::object method = self.attr(method_name);
  if (const nb::object ready = runner.attr(ready_name); !ready.is_none()) {
    auto& model = nb::cast<PythonModel&>(ready);
    if (are_alike(nb::cast<nb::list>(runner.attr(tables_name))) && model.is_current()) {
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

}  // namespace

nb::object make_callable_class() {
  static PyType_Slot slots[] = {{Py_tp_call, reinterpret_cast<void*>(call_slot)}, {}};
  static PyType_Spec spec{"braze._native.Callable", 0, 0, Py_TPFLAGS_BASETYPE, slots};
  return nb::steal(PyType_FromSpec(&spec));
}

bool are_alike(const nb::list& pairs) {
  for (const nb::handle pair : pairs) {
    if (!is_alike(PyTuple_GetItem(pair.ptr(), 0), PyTuple_GetItem(pair.ptr(), 1))) return false;
  }
  return true;
}

}  // namespace braze::python
