#include "frontend/frontend.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/MemoryBuffer.h>

#include <algorithm>

#include "frontend/literal.h"
#include "frontend/lowering.h"
#include "frontend/parser.h"
#include "frontend/prelude_files.h"
#include "frontend/source_text.h"
#include "runtime/fail.h"

namespace braze::frontend {
namespace {

namespace fs = std::filesystem;

const PreludeFile* find_in_prelude(std::string_view path) {
  for (const PreludeFile& file : prelude_files()) {
    if (file.path == path) return &file;
  }
  return nullptr;
}

bool prelude_has_folder(const std::string& path) {
  const std::string prefix = path + '/';
  const auto files = prelude_files();
  return std::any_of(files.begin(), files.end(),
                     [&](const PreludeFile& file) { return file.path.starts_with(prefix); });
}

bool prelude_has(const std::string& top) {
  return prelude_has_folder(top) || find_in_prelude(top + ".py") != nullptr;
}

/// Adds the public names that a line at the top level of formatted source defines.
void add_definitions(llvm::StringRef line, std::string_view module, Frontend::Exports& exports) {
  const bool is_definition = line.consume_front("def ") || line.consume_front("class ");
  for (;;) {
    const llvm::StringRef name =
        line.take_while([](char c) { return llvm::isAlnum(c) || c == '_'; });
    line = line.drop_front(name.size());
    if (name.empty() || !(is_definition || line.consume_front(" = ") || line.consume_front(", ")))
      return;
    if (name.front() != '_') exports.emplace(name, module);
  }
}

fs::file_type type_of(const fs::path& path) {
  std::error_code unreachable;
  return fs::status(path, unreachable).type();
}

Lowering::FunctionPtr lower(const ir::SourceFile& file) {
  const ast::Tree tree = Parser(file).parse_file();
  return Lowering::lower(*tree.root);
}

}  // namespace

std::string read_source(const fs::path& path) {
  const auto bytes = llvm::MemoryBuffer::getFile(path.string());
  if (!bytes) {
    throw Error(Error::Kind::Program, "", "cannot read it: " + bytes.getError().message(),
                {{.file = path.string()}});
  }
  return (*bytes)->getBuffer().str();
}

Frontend::Frontend(fs::path root) : root_(std::move(root)) {}

Lowering::FunctionPtr Frontend::lower_file(std::string name, std::string text) {
  return lower(files_.emplace_back(decode_source(std::move(name), std::move(text))));
}

Lowering::FunctionPtr Frontend::lower_expression(std::string name, std::string text) {
  const ir::SourceFile& file = files_.emplace_back(decode_source(std::move(name), std::move(text)));
  const ast::Tree tree = Parser(file).parse_expression();
  return Lowering::lower(*tree.root);
}

Frontend::Module Frontend::load(const std::string& name) {
  std::string path = name;
  std::replace(path.begin(), path.end(), '.', '/');
  if (path.empty()) return {};
  if (path.starts_with('/')) {
    return load_from_root(path.substr(std::min(path.find_first_not_of('/'), path.size())));
  }
  return prelude_has(path.substr(0, path.find('/'))) ? load_from_prelude(path)
                                                     : load_from_root(path);
}

bool Frontend::is_shadowed(const std::string& name) {
  // A program may well lie beside PyTorch itself, and Python finds its built-in modules first.
  for (const char* fixed :
       {"torch", "numpy", "builtins", "sys", "math", "itertools", "os", "abc"}) {
    if (name == fixed) return false;
  }
  // A part of torchvision, such as one model's file, may come without its `__init__.py`.
  if (name == "torchvision" && !root_.empty() &&
      type_of(root_ / name) == fs::file_type::directory) {
    return true;
  }
  return !root_.empty() && prelude_has(name) &&
         (type_of(root_ / (name + ".py")) == fs::file_type::regular ||
          type_of(root_ / name / "__init__.py") == fs::file_type::regular);
}

const Frontend::Exports& Frontend::exports_of(const std::string& package) {
  const auto [entry, is_new] = exports_.try_emplace(package);
  if (!is_new) return entry->second;
  std::string folder = package + '/';
  std::replace(folder.begin(), folder.end(), '.', '/');
  for (const PreludeFile& file : prelude_files()) {
    llvm::StringRef module = file.path;
    if (!module.consume_front(folder) || !module.consume_back(".py") || module.contains('/') ||
        module == "__init__")
      continue;
    for (const llvm::StringRef line : llvm::split(file.text, '\n'))
      add_definitions(line, module, entry->second);
  }
  return entry->second;
}

Frontend::Module Frontend::load_from_prelude(const std::string& path) {
  const bool is_package = prelude_has_folder(path);
  const std::string file = path + (is_package ? "/__init__.py" : ".py");
  const PreludeFile* found = find_in_prelude(file);
  if (found == nullptr && !is_package) return {};
  files_.push_back({.name = "<prelude>/" + file,
                    .text = std::string(found != nullptr ? found->text : "\n"),
                    .is_prelude = true});
  return {lower(files_.back()), is_package};
}

Frontend::Module Frontend::load_from_root(const std::string& path) {
  if (root_.empty()) return {};
  for (const bool is_package : {true, false}) {
    const fs::path file =
        (root_ / (path + (is_package ? "/__init__.py" : ".py"))).lexically_normal();
    if (type_of(file) == fs::file_type::regular) {
      return {lower_file(file.string(), read_source(file)), is_package};
    }
  }
  if (type_of(root_ / path) != fs::file_type::directory) return {};
  return {lower_file((root_ / path).string(), ""), true};
}

std::string syntax_tree_text(const ir::SourceFile& file) {
  const ir::SourceFile decoded = decode_source(file.name, file.text);
  const ast::Tree tree = Parser(decoded).parse_file();
  return ast::to_text(*tree.root);
}

Value parse_literal(const std::string& text) {
  const ir::SourceFile file = decode_source("<argument>", text);
  const ast::Tree tree = Parser(file).parse_expression();
  return literal_of(*tree.root);
}

}  // namespace braze::frontend
