#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "braze/model.h"
#include "tools/command.h"
#include "tools/compiled_model.h"
#include "tools/progress.h"

namespace braze::tools {

/// Only from such a name is native code loaded.
inline bool names_library(std::string_view path) { return path.ends_with(".so"); }

/// The command's program, loaded, with what it prints going to standard output.
class Program {
 public:
  explicit Program(const Command& command);
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;

  /// For what a compiled library cannot do, which the constructor has refused.
  Model& model() { return model_.value(); }

  [[nodiscard]] std::vector<Parameter> parameters() const;
  [[nodiscard]] std::string describe() const;
  [[nodiscard]] Statistics statistics() const;
  /// The result is valid until the next call.
  Value call(const Arguments& arguments);
  /// Makes that call as its host would, any number of times. `arguments` outlive it.
  std::function<void()> caller_with(const Arguments& arguments);

  /// Drops what the program prints from now on, and shows no more progress.
  void mute();
  /// Prints `text` on lines of its own, even if the program left one unfinished.
  void print_lines(std::string_view text);

 private:
  void forward(std::string_view text);

  bool is_muted_ = false;
  bool is_mid_line_ = false;
  // One of the two.
  std::optional<Model> model_;
  std::optional<CompiledModel> compiled_;
  std::optional<Progress> progress_;  ///< It asks the model, so it ends first.
};

}  // namespace braze::tools
