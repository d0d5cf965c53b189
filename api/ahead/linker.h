#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "api/ahead/image_writer.h"
#include "api/ahead/workshop.h"
#include "codegen/llvm/cpu.h"

namespace braze::api {

/// All that goes into a library besides the runtime.
struct Linkable {
  Image image;
  std::vector<std::string> objects;  ///< The CPU's kernels.
  std::vector<std::string> kernels;  ///< Their symbols, by position.
  bool uses_gpu = false;
};

/// Makes a library and its header with the system's tools.
class Linker {
 public:
  /// Throws an `Error` for what would stand in the way later: a path that is no library's or cannot
  /// be written, or a family for which Braze has no runtime.
  Linker(const std::filesystem::path& path, codegen::Family family);

  /// What the library's symbols start with.
  [[nodiscard]] const std::string& name() const { return name_; }

  /// If it throws, earlier files are as they were.
  void link(const Linkable& parts, std::string_view header) const;

 private:
  [[nodiscard]] std::string tool(const char* name) const;
  [[nodiscard]] std::vector<std::string> write_objects(const Workshop& workshop,
                                                       const Linkable& parts) const;
  void link_shared(const Workshop& workshop, const std::vector<std::string>& objects) const;
  void link_static(const Workshop& workshop, const std::vector<std::string>& objects) const;

  std::filesystem::path path_;
  std::string name_;
  codegen::Family family_;
  std::string_view runtime_;
};

}  // namespace braze::api
