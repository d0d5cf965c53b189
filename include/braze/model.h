#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "braze/error.h"
#include "braze/value.h"

namespace braze {

using NamedTensors = std::map<std::string, Tensor>;

/// An operator of the host's: `torch.ops.SPACE.NAME` in source, and SPACE::NAME in an archive.
struct CustomOperator {
  std::string name;  ///< "SPACE::NAME".
  /// Python that defines the function NAME. Without a callback, that is the operator. With one, it
  /// declares the parameters, and returns an example of the result, of which only the types and
  /// sizes count. `(dtype, size, ...)` stands for a tensor, and None for any size or any value.
  std::string source;
  /// Gets one value for each parameter, and writes to none. Several threads may be in it at once.
  std::function<Value(std::span<const Value> arguments)> callback;
};

struct Options {
  /// An expression in the source's scope that gives a function, a module or a method. If empty:
  /// `model`, else `forward`, else `main`, else the only function. For an archive: a method or a
  /// submodule, such as "encoder.step". If empty: `forward`, else the only method.
  std::string entry;
  /// The module's parameters and buffers, by their `state_dict` names. The model reads their memory
  /// as it is, and never writes it: what a program writes, each instance has a copy of.
  std::optional<NamedTensors> weights;
  /// Globals that source starts with. They are not copied: on the CPU, the model's own calls read
  /// and write this memory. The host may write only those that are not `Model::is_frozen`.
  NamedTensors constants;
  /// If false, source's module stays in the mode that its constructors left it in.
  bool sets_eval_mode = true;
  Device device = Device::Cpu;
  /// What to generate code for, such as "sm_80". If empty: this machine's processor.
  std::string target;
  /// 0: one for each CPU that the process may use.
  int threads = 0;
  /// Receives what the program prints. If empty, that is dropped.
  std::function<void(std::string_view)> print;
  /// If false, only `Model::prepare` compiles, and any other call is an error.
  bool compiles_on_call = true;
  /// Runs every operator alone and in a plain evaluator: slow, but a second opinion.
  bool reference = false;
  /// For `Model::check`: goes on past what is unsupported, in constructors too, to list all of it.
  bool survey = false;
  std::vector<CustomOperator> operators;
  /// Keeps compiled kernels for later models and processes. If empty, nothing is kept.
  std::filesystem::path cache_folder;
};

struct Arguments {
  std::vector<Value> positional;
  std::vector<std::pair<std::string, Value>> named;
};

/// A size of an example's tensor that may be another in each call. Those of one name are equal.
struct OpenSize {
  std::string name;
  Tensor tensor;
  int dim = 0;
};

/// Stands for all calls with such arguments: with other elements in the tensors, other open sizes,
/// and other ints and floats, except those that pick a dimension or the like.
struct Example {
  std::string method;  ///< As for `Model::call`.
  Arguments arguments;
  std::vector<OpenSize> open_sizes;
};

struct CompileOptions {
  /// For the CPU at most one: "native", "aarch64", or LLVM's name for a CPU; by default, any recent
  /// CPU of this machine's family. For CUDA, such as "sm_80" and "sm_90"; by default, the model's.
  std::vector<std::string> targets;
};

struct Parameter {
  std::string name;
  bool has_default = false;
  bool is_keyword_only = false;
  std::string annotation;  ///< As written, if it has one.
};

struct MethodSignature {
  std::string name;
  std::vector<Parameter> parameters;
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
  std::int64_t compiled = 0;  ///< Kernels compiled so far, and not found in the cache.
};

/// What a call does to the tensors in its arguments.
struct Writes {
  std::vector<Tensor> written;    ///< All those of each argument that its code writes to.
  bool may_write_others = false;  ///< Now or, if it keeps them, in a later call.
};

class Model;
namespace api {
class Engine;
Engine& engine_of(const Model& model);
}  // namespace api

/// A program, with the code that has been compiled for it. Copies refer to the same one, and any
/// thread may use it at any time. Each function reports a fault by throwing an `Error`.
class Model {
 public:
  /// Runs the source's top level, or loads what `torch.jit.save` wrote, and evaluates the entry.
  /// Kernels are compiled by the first call.
  static Model from_file(const std::filesystem::path& path, Options options = {});
  static Model from_source(std::string text, std::string name, Options options = {});
  /// From the bytes of either kind of file, which are copied. `name` stands for it in errors.
  static Model from_memory(std::span<const std::byte> bytes, std::string name,
                           Options options = {});

  /// The public methods of the entry's module, but not those of `nn.Module`, or else the file's
  /// public functions.
  [[nodiscard]] std::vector<MethodSignature> methods() const;
  /// The named parameters of the entry or of a method, without `self`.
  [[nodiscard]] std::vector<Parameter> parameters(std::string_view method = "") const;
  /// The entry's signature and the module's tensors, as text.
  [[nodiscard]] std::string describe() const;
  /// What `torch.jit.save` was given as `_extra_files`, by name.
  [[nodiscard]] std::map<std::string, std::string> extra_files() const;

  /// Calls the entry on the model's own state. Calls that touch the state take turns.
  Value call(const Arguments& arguments) const;
  /// Likewise another method of the entry's module, such as "reset" or "decoder.forward", or else
  /// another function of the file.
  Value call(std::string_view method, const Arguments& arguments) const;
  /// A copy of an attribute, such as "decoder.state", or else of a global of the file. This and
  /// `set` call the methods "get:PATH" and "set:PATH", which compile as any other does.
  [[nodiscard]] Value get(std::string_view path) const;
  /// Assigns a copy, or fills a parameter, in the model's own state. No instance sees it.
  void set(std::string_view path, const Value& value) const;
  /// The paths of all that calls and `set` may have changed, except in the memory of
  /// `Options::constants`. To get each and set it in a new model carries the state over. A path
  /// that ends in "[:]" stands for the contents of a list, a dict or a tensor.
  [[nodiscard]] std::vector<std::string> changed_paths() const;
  /// Whether compiled code may have the elements of this one of `Options::constants` built in.
  [[nodiscard]] bool is_frozen(const Tensor& constant) const;
  /// Compiles the call, if it is new, but does not run it.
  [[nodiscard]] Writes writes_of(std::string_view method, const Arguments& arguments) const;
  /// Whether any call so far has `written` arguments. It takes no lock.
  [[nodiscard]] bool has_written_arguments() const;

  /// Compiles now what such calls need.
  void prepare(const Example& example) const;
  /// Writes libNAME.so or libNAME.a for such calls, and NAME.h beside it, with the system's `cc`.
  /// The library starts as the constructors left the model. A failure leaves earlier files alone.
  void compile(const std::vector<Example>& examples, const std::filesystem::path& path,
               const CompileOptions& options = {}) const;

  /// The text of one stage, for a call with such arguments.
  [[nodiscard]] std::string inspect(Stage stage, const Arguments& arguments) const;
  /// Compiles without running. Gives all that is unsupported, and any error that is certain.
  [[nodiscard]] std::vector<Error> check(const Arguments& arguments) const;
  /// The operators in an archive's code that Braze lacks, even those that no call would reach.
  [[nodiscard]] std::vector<Error> unknown_operators() const;

  [[nodiscard]] Statistics statistics() const;

 private:
  friend class Instance;
  friend api::Engine& api::engine_of(const Model& model);
  class Impl;
  explicit Model(std::shared_ptr<Impl> impl);
  std::shared_ptr<Impl> impl_;
};

/// One stream's state of a model, for one thread at a time: the attributes and tensors that calls
/// change, and the random generator. It starts as the constructors left it.
class Instance {
 public:
  explicit Instance(const Model& model);
  Instance(Instance&&) noexcept;
  Instance& operator=(Instance&&) noexcept;
  ~Instance();

  Value call(const Arguments& arguments);
  Value call(std::string_view method, const Arguments& arguments);
  /// Calls, and writes the result's tensors, depth first, to as many on the CPU with the same
  /// dtypes and sizes. If they do not fit, none is written. A steady call allocates nothing.
  void call_into(std::string_view method, const Arguments& arguments,
                 std::span<const Tensor> outputs);

  /// As `Model`'s, on this instance's state.
  [[nodiscard]] Value get(std::string_view path);
  void set(std::string_view path, const Value& value);

  /// Goes back to the state at the start.
  void reset();
  /// Another instance, which goes on from the same state.
  [[nodiscard]] Instance clone() const;

 private:
  class Impl;
  explicit Instance(std::unique_ptr<Impl> impl);
  std::unique_ptr<Impl> impl_;
};

}  // namespace braze
