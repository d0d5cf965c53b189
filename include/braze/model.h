#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "braze/error.h"
#include "braze/value.h"

namespace braze {

using NamedTensors = std::map<std::string, Tensor>;

struct Options {
  /// An expression in the source's scope that gives a function, a module or a method. If empty:
  /// `model`, else `forward`, else `main`, else the only function. For an archive: a method or a
  /// submodule, such as "encoder.step". If empty: `forward`, else the only method.
  std::string entry;
  /// The module's parameters and buffers, by their `state_dict` names. The model uses the memory of
  /// a parameter as it is, so a program that writes to the parameter writes to that tensor.
  std::optional<NamedTensors> weights;
  Device device = Device::Cpu;
  /// What to generate code for, such as "sm_80". If empty: this machine's processor.
  std::string target;
  /// 0: one for each CPU that the process may use.
  int threads = 0;
  /// Receives what the program prints. If empty, that is dropped.
  std::function<void(std::string_view)> print;
  /// Runs every operator alone and in a plain evaluator: slow, but a second opinion.
  bool reference = false;
  /// For `Model::check`: goes on past what is unsupported, in constructors too, to list all of it.
  bool survey = false;
};

struct Arguments {
  std::vector<Value> positional;
  std::vector<std::pair<std::string, Value>> named;
};

struct Parameter {
  std::string name;
  bool has_default = false;
  bool is_keyword_only = false;
};

/// The compiler's stages, in order.
enum class Stage : std::uint8_t {
  Ast,
  Source,
  Ir,
  Optimized,
  Kernels,
  Loops,
  Llvm,
  Asm,
  Cuda,
  Ptx,
  Bytecode
};

struct Statistics {
  std::int64_t launched = 0;  ///< Kernels and library routines that the last call ran.
  std::int64_t compiled = 0;  ///< Kernels compiled so far.
};

/// One entry of a program, for one thread at a time. Each function reports a fault by throwing an
/// `Error`.
class Model {
 public:
  /// Runs the source's top level, or loads what `torch.jit.save` wrote, and evaluates the entry.
  /// Kernels are compiled by the first call.
  static Model from_file(const std::filesystem::path& path, Options options = {});
  static Model from_source(std::string text, std::string name, Options options = {});

  Model(Model&&) noexcept;
  Model& operator=(Model&&) noexcept;
  ~Model();

  /// The entry's named parameters, without `self`.
  [[nodiscard]] std::vector<Parameter> parameters() const;
  /// The entry's signature and the module's tensors, as text.
  [[nodiscard]] std::string describe() const;

  Value call(const Arguments& arguments);
  /// Calls another method of the entry's module, such as "reset" or "decoder.forward". All calls
  /// share the module's state.
  Value call(const std::string& method, const Arguments& arguments);
  /// The text of one stage, for a call with such arguments.
  std::string inspect(Stage stage, const Arguments& arguments);
  /// Compiles without running. Gives all that is unsupported, and any error that is certain.
  std::vector<Error> check(const Arguments& arguments);
  /// The operators in an archive's code that Braze lacks, even those that no call would reach.
  std::vector<Error> unknown_operators();

  [[nodiscard]] Statistics statistics() const;

 private:
  class Impl;
  explicit Model(std::unique_ptr<Impl> impl);
  std::unique_ptr<Impl> impl_;
};

}  // namespace braze
