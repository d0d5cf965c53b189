// The compiler's side of the C interface. runtime/c_model.cpp has the calls.

#include <map>

#include "api/engine.h"
#include "braze/braze.h"
#include "braze/io.h"
#include "runtime/c_arguments.h"
#include "runtime/c_errors.h"
#include "runtime/c_model.h"
#include "runtime/cancel.h"

namespace braze::api {
namespace {

using runtime::array_of;
using runtime::misuse;
using runtime::not_null;

class CompilerModel final : public runtime::CModel {
 public:
  CompilerModel(Model loaded, Device where) : CModel(where), model(std::move(loaded)) {
    Engine& engine = engine_of(model);
    const runtime::Method& entry = engine.method("");
    list(entry);
    for (const MethodSignature& each : model.methods()) {
      if (const runtime::Method& method = engine.method(each.name); &method != &entry) list(method);
    }
  }

  runtime::Code& code() override { return engine_of(model); }

  void locate(Error& error) override {
    Engine& engine = engine_of(model);
    const std::lock_guard lock(engine.exclusive);
    engine.locate(error.places);
  }

  std::span<const braze_file> extra_files() {
    const std::lock_guard lock(engine_of(model).exclusive);
    if (extra_files_.empty()) {
      extra_files_ = model.extra_files();
      for (const auto& [name, bytes] : extra_files_) {
        listed_files_.push_back({name.c_str(), {bytes.c_str(), bytes.size()}});
      }
    }
    return listed_files_;
  }

  Model model;

 private:
  std::map<std::string, std::string> extra_files_;
  std::vector<braze_file> listed_files_;
};

CompilerModel& compiler_of(braze_model* model) {
  // A compiled library has its own table, and its own copy of these classes.
  auto* own = not_null(model, "the model")->api == &runtime::c_functions()
                  ? dynamic_cast<CompilerModel*>(static_cast<runtime::CModel*>(model))
                  : nullptr;
  if (own == nullptr) misuse("the model is a compiled library's, and has no compiler");
  return *own;
}

std::string text_or_empty(const char* text) { return text != nullptr ? text : ""; }

std::optional<NamedTensors> weights_of(const braze_compiler_options& compiler) {
  if (compiler.weights_file != nullptr) {
    if (compiler.weight_count > 0) misuse("both `weights_file` and `weights` are given");
    return read_weights(compiler.weights_file);
  }
  if (compiler.weight_count == 0) return std::nullopt;
  NamedTensors weights;
  for (const braze_value& weight : array_of(compiler.weights, compiler.weight_count, "`weights`")) {
    const std::string name = not_null(weight.name, "the name of a weight");
    if (weight.kind != BRAZE_KIND_TENSOR) misuse("the weight '{}' is no tensor", name);
    if (!weights.emplace(name, runtime::view_of(weight.as.tensor)).second) {
      misuse("the weight '{}' is given twice", name);
    }
  }
  return weights;
}

std::vector<CustomOperator> operators_of(const braze_compiler_options& compiler) {
  std::vector<CustomOperator> operators;
  for (const braze_operator& each :
       array_of(compiler.operators, compiler.operator_count, "`operators`")) {
    operators.push_back({not_null(each.name, "the name of an operator"),
                         not_null(each.source, "the source of an operator")});
  }
  return operators;
}

Options options_of(const braze_compiler_options& compiler, const runtime::HostOptions& host) {
  runtime::require_version(compiler.version, "braze_default_compiler_options");
  if (compiler.device != BRAZE_CPU && compiler.device != BRAZE_CUDA) {
    misuse("{} is no braze_device", compiler.device);
  }
  return {.entry = text_or_empty(compiler.entry),
          .weights = weights_of(compiler),
          .device = static_cast<Device>(compiler.device),
          .target = text_or_empty(compiler.target),
          .threads = host.threads,
          .print = host.print,
          .compiles_on_call = compiler.only_prepared == 0,
          .operators = operators_of(compiler)};
}

template <class Make>
braze_status load(const braze_compiler_options* compiler, const braze_options* host,
                  braze_model** model, braze_error** error, const Make& make) {
  return runtime::give(model, error, [&] {
    Options options = options_of(compiler != nullptr ? *compiler : braze_default_compiler_options(),
                                 runtime::HostOptions(host));
    const Device device = options.device;
    return std::make_shared<CompilerModel>(make(std::move(options)), device)->hand_to_host();
  });
}

/// The model keeps its examples, so they have memory of their own.
class ExampleReader final : public runtime::ArgumentReader {
 public:
  std::map<const braze_value*, Tensor> tensors;

 private:
  Tensor tensor_of(const braze_value& value) override {
    runtime::HostLayout layout(value.as.tensor);
    Tensor tensor = layout.over(Storage::allocate(layout.bytes));
    return tensors.emplace(&value, std::move(tensor)).first->second;
  }
};

Example example_of(const char* method, std::span<const braze_value> arguments,
                   std::span<const braze_open_size> open_sizes) {
  ExampleReader reader;
  reader.read(arguments);
  Example example{text_or_empty(method),
                  {{reader.positional().begin(), reader.positional().end()},
                   {reader.named().begin(), reader.named().end()}}};
  for (const braze_open_size& open : open_sizes) {
    const std::string name = not_null(open.name, "the name of an open size");
    const auto tensor = reader.tensors.find(open.tensor);
    if (tensor == reader.tensors.end()) {
      misuse("the open size '{}' points to no tensor among the arguments", name);
    }
    example.open_sizes.push_back({name, tensor->second, open.dim});
  }
  return example;
}

}  // namespace
}  // namespace braze::api

using namespace braze;
using namespace braze::api;

braze_status braze_load_file(const char* path, const braze_compiler_options* compiler,
                             const braze_options* options, braze_model** model,
                             braze_error** error) {
  return load(compiler, options, model, error, [&](Options all) {
    return Model::from_file(not_null(path, "the path"), std::move(all));
  });
}

braze_status braze_load_text(const char* text, const char* name,
                             const braze_compiler_options* compiler, const braze_options* options,
                             braze_model** model, braze_error** error) {
  return load(compiler, options, model, error, [&](Options all) {
    return Model::from_source(not_null(text, "the text"), not_null(name, "the name"),
                              std::move(all));
  });
}

braze_status braze_extra_files(braze_model* model, const braze_file** files, size_t* count,
                               braze_error** error) {
  return runtime::guarded(error, [&] {
    const std::span<const braze_file> all = compiler_of(model).extra_files();
    *not_null(files, "the place for the files") = all.data();
    *not_null(count, "the place for their count") = all.size();
  });
}

braze_status braze_load_memory(const void* bytes, size_t size, const char* name,
                               const braze_compiler_options* compiler, const braze_options* options,
                               braze_model** model, braze_error** error) {
  return load(compiler, options, model, error, [&](Options all) {
    return Model::from_memory(array_of(static_cast<const std::byte*>(bytes), size, "`bytes`"),
                              not_null(name, "the name"), std::move(all));
  });
}

braze_status braze_prepare(braze_model* model, const char* method, const braze_value* arguments,
                           size_t argument_count, const braze_open_size* open_sizes,
                           size_t open_size_count, braze_error** error) {
  return runtime::guarded(error, [&] {
    compiler_of(model).model.prepare(
        example_of(method, array_of(arguments, argument_count, "the array of arguments"),
                   array_of(open_sizes, open_size_count, "the array of open sizes")));
  });
}

void braze_watch(const volatile int* flag) { runtime::watch_from_now_on(flag); }
