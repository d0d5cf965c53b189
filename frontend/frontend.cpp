#include "frontend/frontend.h"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>
#include <mutex>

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
  return Lowering::lower(std::make_shared<ast::Tree>(Parser(file).parse_file()));
}

/// A file of the prelude is lowered once, for all the models of a process.
Lowering::FunctionPtr lowered_prelude(const std::string& path, std::string_view text) {
  struct Entry {
    ir::SourceFile file;
    Lowering::FunctionPtr body;
  };
  static std::mutex mutex;
  // Never destroyed, since a model may outlive any static.
  static auto& entries = *new std::map<std::string, Entry>;
  const std::lock_guard lock(mutex);
  Entry& entry = entries[path];
  if (!entry.body) {
    entry.file = {.name = "<prelude>/" + path, .text = std::string(text), .is_prelude = true};
    entry.body = lower(entry.file);
  }
  return entry.body;
}

Frontend::Module load_from_prelude(const std::string& path) {
  const bool is_package = prelude_has_folder(path);
  const std::string file = path + (is_package ? "/__init__.py" : ".py");
  const PreludeFile* found = find_in_prelude(file);
  if (found == nullptr && !is_package) return {};
  return {lowered_prelude(file, found != nullptr ? found->text : "\n"), is_package};
}

}  // namespace

std::string read_source(const fs::path& path) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rbe"),
                                                             std::fclose);
  // One byte past the limit is enough to refuse it, and a device may have no end.
  const auto bytes = std::make_unique_for_overwrite<char[]>(kMostSourceBytes + 1);
  const std::size_t size = file ? std::fread(bytes.get(), 1, kMostSourceBytes + 1, file.get()) : 0;
  if (!file || std::ferror(file.get()) != 0) {
    const std::string cause = std::strerror(errno);
    throw Error(Error::Kind::Program, "", "cannot read it: " + cause, {{.file = path.string()}});
  }
  return {bytes.get(), size};
}

Frontend::Frontend(fs::path root) : root_(std::move(root)) {}

Lowering::FunctionPtr Frontend::lower_file(std::string name, std::string text) {
  return lower(files_.emplace_back(decode_source(std::move(name), std::move(text))));
}

Lowering::FunctionPtr Frontend::lower_expression(std::string name, std::string text) {
  const ir::SourceFile& file = files_.emplace_back(decode_source(std::move(name), std::move(text)));
  return Lowering::lower(std::make_shared<ast::Tree>(Parser(file).parse_expression()));
}

Frontend::Module Frontend::load(const std::string& name) {
  // What `_braze.function_in` asks for: the name of a file, a zero, and its text.
  if (const std::size_t end = name.find('\0'); end != std::string::npos) {
    return {lower_file(name.substr(0, end), name.substr(end + 1))};
  }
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
