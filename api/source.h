#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "braze/model.h"
#include "frontend/archive/archive.h"

namespace braze::api {

/// A program that is ready to be constructed.
struct Source {
  /// Imports are looked for under `root`.
  static Source of_text(std::string name, std::string text, std::filesystem::path root,
                        const Options& options);
  /// Python source or an archive, as its content tells.
  static Source of_file(const std::filesystem::path& path, const Options& options);
  /// Likewise from memory. Source then imports no other files.
  static Source of_bytes(std::string name, std::string_view bytes, const Options& options);

  std::shared_ptr<ir::source::Loader> loader;
  std::shared_ptr<archive::Archive> archive;  ///< The loader, if it is one.
  std::shared_ptr<const ir::source::Function> top_level;
  /// An archive's top level sees to these two itself.
  std::shared_ptr<const ir::source::Function> entry;
  std::optional<NamedTensors> weights;
  NamedTensors constants;  ///< The top level begins by assigning them.
  /// The top level of each of the options' operators.
  std::vector<std::shared_ptr<const ir::source::Function>> operators;
};

}  // namespace braze::api
