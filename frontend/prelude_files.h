#pragma once

#include <span>
#include <string_view>

namespace braze::frontend {

struct PreludeFile {
  std::string_view path;  ///< Within frontend/prelude/, such as "torch/nn/linear.py".
  std::string_view text;
};

/// Defined by the file that embed_prelude.cmake writes.
std::span<const PreludeFile> prelude_files();

}  // namespace braze::frontend
