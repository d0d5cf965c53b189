#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "tools/c_values.h"
#include "tools/command.h"

namespace braze::tools {

/// The command's entry in a compiled library, on one instance. Faults are thrown as a `Model`'s
/// are.
class CompiledModel {
 public:
  CompiledModel(const Command& command, std::function<void(std::string_view)> print);
  CompiledModel(const CompiledModel&) = delete;
  CompiledModel& operator=(const CompiledModel&) = delete;

  [[nodiscard]] std::vector<Parameter> parameters() const;
  [[nodiscard]] std::string describe() const;
  [[nodiscard]] Statistics statistics() const { return {braze_launched(instance_.get())}; }

  /// The result is valid until the next call.
  const braze_value& call(const CArguments& arguments);

 private:
  static int forward_print(void* self, const char* text, std::size_t size) noexcept;
  /// Calls a function of the C interface, but for its last argument.
  template <class Function, class... Args>
  void checked(Function function, Args... args);

  std::function<void(std::string_view)> print_;
  std::exception_ptr print_error_;  ///< No exception may pass through the library.
  std::unique_ptr<braze_model, void (*)(braze_model*)> model_{nullptr, braze_model_free};
  std::unique_ptr<braze_instance, void (*)(braze_instance*)> instance_{nullptr,
                                                                       braze_instance_free};
  const braze_method* method_ = nullptr;
};

}  // namespace braze::tools
