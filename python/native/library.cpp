#include "python/native/library.h"

#include <algorithm>

#include "python/native/crossing.h"
#include "python/native/outside.h"
#include "tools/c_values.h"
#include "tools/library_file.h"

namespace braze::python {
namespace {

using Tag = Value::Tag;

int forward_print(void* /*user*/, const char* text, std::size_t size) noexcept {
  try {
    print({text, size});
    return 0;
  } catch (const Error&) {
    return 1;
  }
}

/// Calls a function of the C interface, but for its last argument.
template <class Function, class... Args>
void checked(Function function, Args... args) {
  braze_error* error = nullptr;
  if (function(args..., &error) == BRAZE_OK) return;
  const std::unique_ptr<braze_error, void (*)(braze_error*)> owned(error, braze_error_free);
  tools::throw_as_own(*error);
}

/// The instance uses a result's memory again in its next call.
Value kept(const Value& value, const List& arguments) {
  const auto keep_all = [&](Dict& dict) {
    const Dict before = dict;
    for (const auto& [key, item] : before.items()) dict.set(key, kept(item, arguments));
  };
  if (value.is(Tag::Tensor)) {
    const Tensor& x = value.as_tensor();
    for (const Value& argument : arguments) {
      if (!argument.is(Tag::Tensor)) continue;
      const Tensor& given = argument.as_tensor();
      if (given.data() == x.data() && given.dtype() == x.dtype() && given.sizes() == x.sizes() &&
          given.strides() == x.strides()) {
        return given;
      }
    }
    return x.copy_as(x.dtype());
  }
  if (value.is(Tag::Tuple)) {
    Tuple tuple = value.as_tuple();
    for (Value& item : tuple.items) item = kept(item, arguments);
    return tuple;
  }
  if (value.is(Tag::List)) {
    for (Value& item : value.as_list()) item = kept(item, arguments);
  }
  if (value.is(Tag::Dict)) keep_all(value.as_dict());
  if (value.is(Tag::Object)) keep_all(value.as_object().fields);
  return value;
}

}  // namespace

Library::Library(const std::string& path, int threads) {
  braze_options options = braze_default_options();
  options.threads = threads;
  options.print = forward_print;
  braze_model* model = nullptr;
  checked(tools::open_library(path), &options, &model);
  model_.reset(model, braze_model_free);
  braze_instance* instance = nullptr;
  checked(braze_instance_new, model, &instance);
  instance_.reset(instance);
}

Library::Library(const Library& other) : model_(other.model_) {
  const std::lock_guard lock(other.turn_);
  braze_instance* instance = nullptr;
  checked(braze_instance_clone, other.instance_.get(), &instance);
  instance_.reset(instance);
}

std::vector<std::string> Library::method_names() const {
  std::vector<std::string> names;
  while (const braze_method* method = braze_method_at(model_.get(), names.size())) {
    names.emplace_back(method->name);
  }
  return names;
}

nb::object Library::call(const std::string& method, const nb::tuple& positional,
                         const nb::dict& named, nb::handle make_helper) {
  Crossing crossing(make_helper);
  Arguments arguments = crossing.for_call(positional, named);
  // A library does not say what it writes.
  if (crossing.has_read_only_input()) {
    crossing.copy_read_only_inputs();
    arguments = crossing.for_call(positional, named);
  }
  for (const Crossing::Input& input : crossing.inputs()) {
    if (input.tensor.signs() != Signs{}) {
      throw nb::type_error("a library takes no conjugate or negative view; resolve it first");
    }
    if (input.tensor.offset() != 0 && braze_reads_offsets(model_.get()) != 0) {
      throw nb::type_error(
          "this library uses storage_offset(), or as_strided with an offset, so it takes no view "
          "that starts inside its storage; clone it first");
    }
  }
  return crossing.finish(run(method, arguments));
}

Value Library::run(const std::string& method, const Arguments& arguments) {
  const Outside outside;
  const tools::CArguments converted(arguments);
  const std::lock_guard lock(turn_);
  // A library that is too old to be cancelled runs to its end.
  braze_instance_watch(instance_.get(), outside.interruption(), nullptr);
  const braze_value* result = nullptr;
  checked(braze_call, instance_.get(), method.c_str(), converted.values().data(),
          converted.values().size(), &result);
  return kept(tools::value_of(*result), arguments.positional);
}

}  // namespace braze::python
