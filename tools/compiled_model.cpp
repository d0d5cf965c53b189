#include "tools/compiled_model.h"

#include <fmt/core.h>

#include <stdexcept>
#include <utility>

#include "tools/interrupts.h"
#include "tools/library_file.h"

namespace braze::tools {
namespace {

const char* device_name(braze_device device) { return device == BRAZE_CUDA ? "cuda" : "cpu"; }

}  // namespace

template <class Function, class... Args>
void CompiledModel::checked(Function function, Args... args) {
  braze_error* error = nullptr;
  if (function(args..., &error) == BRAZE_OK) return;
  const std::unique_ptr<braze_error, void (*)(braze_error*)> owned(error, braze_error_free);
  if (print_error_) std::rethrow_exception(print_error_);
  throw_as_own(*error);
}

CompiledModel::CompiledModel(const Command& command, std::function<void(std::string_view)> print)
    : print_(std::move(print)) {
  if (command.weights || command.reference || !command.target.empty()) {
    throw UsageError("--weights, --target and --reference are for source or an archive, and " +
                     command.program + " is compiled already");
  }
  braze_options options = braze_default_options();
  options.threads = command.threads;
  options.print = forward_print;
  options.user = this;
  braze_model* model = nullptr;
  checked(open_library(command.program), &options, &model);
  model_.reset(model);
  if (command.device == Device::Cuda && model->device != BRAZE_CUDA) {
    throw Error(Error::Kind::Program, "",
                command.program + " was compiled for the CPU, not for --device cuda");
  }
  checked(braze_method_named, model, command.entry.c_str(), &method_);
  braze_instance* instance = nullptr;
  checked(braze_instance_new, model, &instance);
  instance_.reset(instance);
  // A library that is too old to be cancelled ends with the process.
  braze_instance_watch(instance, interruption().flag(), nullptr);
}

std::vector<Parameter> CompiledModel::parameters() const {
  std::vector<Parameter> all;
  for (const braze_parameter& each : std::span(method_->parameters, method_->parameter_count)) {
    all.push_back({each.name, each.has_default != 0, each.takes_position == 0});
  }
  return all;
}

std::string CompiledModel::describe() const {
  std::string text = fmt::format("compiled for --device {}\n", device_name(model_->device));
  for (std::size_t i = 0; const braze_method* method = braze_method_at(model_.get(), i); ++i) {
    for (const char* signature : std::span(method->signatures, method->signature_count)) {
      text += fmt::format("{}{}\n", *method->name != '\0' ? method->name : "entry", signature);
    }
  }
  return text;
}

const braze_value& CompiledModel::call(const CArguments& arguments) {
  const braze_value* result = nullptr;
  checked(braze_call, instance_.get(), method_->name, arguments.values().data(),
          arguments.values().size(), &result);
  return *result;
}

int CompiledModel::forward_print(void* self, const char* text, std::size_t size) noexcept {
  auto& model = *static_cast<CompiledModel*>(self);
  try {
    model.print_({text, size});
    return 0;
  } catch (...) {
    model.print_error_ = std::current_exception();
    return 1;
  }
}

}  // namespace braze::tools
