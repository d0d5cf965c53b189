#include "python/native/model.h"

#include <span>

#include "python/native/outside.h"
#include "tools/cache_folder.h"

namespace braze::python {
namespace {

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

Model load(nb::handle program, nb::handle make_helper, bool is_for_gpu, nb::handle callback,
           SharedTensors& shared) {
  Options options{
      .entry = utf8_of(program.attr("entry")),
      .constants = share(nb::cast<nb::dict>(program.attr("constants")), true, make_helper, shared),
      .sets_eval_mode = !nb::cast<bool>(program.attr("is_live")),
      .device = is_for_gpu ? Device::Cuda : Device::Cpu,
      .threads = nb::cast<int>(program.attr("threads")),
      .print = print,
      .cache_folder = tools::cache_folder()};
  if (const nb::object weights = program.attr("weights"); !weights.is_none()) {
    options.weights = share(nb::cast<nb::dict>(weights), false, make_helper, shared);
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

Example example_of(nb::handle example, nb::handle make_helper) {
  Crossing crossing(make_helper);
  Example converted{utf8_of(example[0]),
                    crossing.to_arguments(nb::tuple(example[1]), nb::cast<nb::dict>(example[2]))};
  for (const nb::handle open : nb::list(crossing.helper().attr("open_sizes"))) {
    converted.open_sizes.push_back(
        {utf8_of(open[0]), crossing.to_value(open[1]).as_tensor(), nb::cast<int>(open[2])});
  }
  return converted;
}

}  // namespace

PythonModel::PythonModel(nb::handle program, nb::handle make_helper, bool is_for_gpu,
                         nb::handle callback)
    : model_(load(program, make_helper, is_for_gpu, callback, shared_)) {}

nb::object PythonModel::call(const std::string& method, const nb::tuple& positional,
                             const nb::dict& named, nb::handle make_helper) {
  if (shared_.need_gradients()) refuse_gradients("a weight");
  try {
    return access(method, positional, named, make_helper);
  } catch (const Error& error) {
    set_python_error(error, make_helper().attr("class_named")(str_of(error.type)));
    throw nb::python_error();
  }
}

nb::object PythonModel::access(const std::string& method, const nb::tuple& positional,
                               const nb::dict& named, nb::handle make_helper) {
  Crossing crossing(make_helper);
  Arguments arguments = crossing.for_call(positional, named);
  Writes writes;
  const bool knows_writes = crossing.has_read_only_input() || model_.has_written_arguments();
  if (knows_writes) writes = writes_of(method, arguments);
  if (crossing.has_read_only_input() && (writes.may_write_others || !writes.written.empty())) {
    crossing.copy_read_only_inputs();
    arguments = crossing.for_call(positional, named);
    writes = writes_of(method, arguments);
  }
  if (shared_.is_watching()) {
    crossing.on_export([this, &crossing](const Tensor& x) { return view_or_expose(x, crossing); });
  }
  Value result;
  try {
    result = outside([&] { return model_.call(method, arguments); });
  } catch (...) {
    // What it wrote before it failed stays written.
    shared_.announce_writes(model_);
    crossing.write_back();
    throw;
  }
  shared_.announce_writes(model_);
  if (!knows_writes && model_.has_written_arguments()) writes = writes_of(method, arguments);
  for (const Tensor& written : writes.written) {
    const Crossing::Input* input = crossing.input_for(written);
    if (input != nullptr && input->is_torchs()) note_write(input->given);
  }
  return crossing.finish(result);
}

void PythonModel::foresee(const std::string& method, const nb::tuple& positional,
                          const nb::dict& named, nb::handle make_helper) {
  Crossing crossing(make_helper);
  writes_of(method, crossing.for_call(positional, named));
}

void PythonModel::prepare(const nb::tuple& example, nb::handle make_helper) {
  const Example converted = example_of(example, make_helper);
  outside([&] { model_.prepare(converted); });
}

void PythonModel::compile(const nb::list& examples, const std::string& path,
                          const std::vector<std::string>& targets, nb::handle make_helper) {
  std::vector<Example> converted;
  for (const nb::handle each : examples) converted.push_back(example_of(each, make_helper));
  outside([&] { model_.compile(converted, path, {targets}); });
}

std::string PythonModel::inspect(std::uint8_t stage, const nb::tuple& example,
                                 nb::handle make_helper) {
  const Example converted = example_of(example, make_helper);
  return outside([&] { return model_.inspect(Stage{stage}, converted.arguments); });
}

std::vector<std::string> PythonModel::changed_paths() {
  return outside([&] { return model_.changed_paths(); });
}

nb::dict PythonModel::extra_files() {
  nb::dict files;
  for (const auto& [name, bytes] : outside([&] { return model_.extra_files(); })) {
    files[str_of(name)] = nb::bytes(bytes.data(), bytes.size());
  }
  return files;
}

Writes PythonModel::writes_of(const std::string& method, const Arguments& arguments) const {
  return outside([&] { return model_.writes_of(method, arguments); });
}

/// A result may view one of this model's weights, or an argument that is another model's.
nb::object PythonModel::view_or_expose(const Tensor& result, const Crossing& crossing) {
  if (crossing.gives_torch()) {
    for (const Crossing::Input& input : crossing.inputs()) {
      if (nb::object view = input.view_for(result)) return view;
    }
    if (nb::object view = shared_.view_for(result)) return view;
  }
  shared_.expose(*result.storage());
  for (const Crossing::Input& input : crossing.inputs()) {
    if (input.is_torchs() && input.tensor.storage() == result.storage()) stop_watching(input.given);
  }
  return {};
}

}  // namespace braze::python
