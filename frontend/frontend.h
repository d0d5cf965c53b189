#pragma once

#include <filesystem>
#include <list>
#include <memory>
#include <string>

#include "ir/source_graph.h"

namespace braze::frontend {

/// Turns Python into source graphs, and keeps the files that their ranges point into.
class Frontend : public ir::source::Loader {
 public:
  /// Imports that are not the prelude's are looked for under `root`; nowhere, if it is empty.
  explicit Frontend(std::filesystem::path root);

  /// A file's top level. `text` is the file as it was saved.
  std::shared_ptr<const ir::source::Function> lower_file(std::string name, std::string text);
  /// A function without parameters that returns this expression, whose names are globals.
  std::shared_ptr<const ir::source::Function> lower_expression(std::string name, std::string text);
  Module load(const std::string& name) override;
  bool is_shadowed(const std::string& name) override;
  const Exports& exports_of(const std::string& package) override;

 private:
  Module load_from_root(const std::string& path);

  std::filesystem::path root_;
  std::list<ir::SourceFile> files_;
  std::map<std::string, Exports> exports_;
};

/// The bytes of a source file.
std::string read_source(const std::filesystem::path& path);

/// The syntax tree of a file, as indented text.
std::string syntax_tree_text(const ir::SourceFile& file);

/// The value of a Python literal: numbers with their signs, strings, None, bools, and lists,
/// tuples and dicts of those. Throws a SyntaxError for anything else.
Value parse_literal(const std::string& text);

}  // namespace braze::frontend
