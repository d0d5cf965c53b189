#pragma once

#include <string_view>

#include "braze/model.h"
#include "tools/command.h"

namespace braze::tools {

/// The command's program, loaded, with what it prints going to standard output.
class Program {
 public:
  explicit Program(const Command& command);
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;

  Model& model() { return model_; }
  /// Drops what the program prints from now on.
  void mute() { is_muted_ = true; }
  /// Prints `text` on lines of its own, even if the program left one unfinished.
  void print_lines(std::string_view text);

 private:
  void forward(std::string_view text);

  // Before `model_`, whose top level prints while it is made.
  bool is_muted_ = false;
  bool is_mid_line_ = false;
  Model model_;
};

}  // namespace braze::tools
