#include "api/source.h"

#include <utility>

#include "api/file_kinds.h"

namespace braze::api {
namespace {

namespace fs = std::filesystem;

/// Throws for a file that is no program at all.
bool is_archive(const fs::path& path) {
  std::error_code error;
  // Looking into a pipe would use up its text.
  if (!fs::is_regular_file(path, error)) return false;
  const bool names_source = path.extension() == ".py";
  // "P" is a program too.
  if (names_source && fs::file_size(path, error) < 4) return false;
  const TensorFile file(path);
  if (is_zip(file)) return true;
  if (names_source) return false;
  if (is_safetensors(file) || path.extension() == ".json") {
    file.reject(
        "it holds no code; give the model's Python source as the program, and its weights as "
        "--weights");
  }
  reject_foreign(file);
  return false;
}

}  // namespace

Source Source::of_text(std::string name, std::string text, fs::path root, const Options& options) {
  const auto frontend = std::make_shared<frontend::Frontend>(std::move(root));
  return {.loader = frontend,
          .top_level = frontend->lower_file(std::move(name), std::move(text)),
          .entry = options.entry.empty() ? nullptr
                                         : frontend->lower_expression("<entry>", options.entry),
          .weights = options.weights};
}

Source Source::of_file(const fs::path& path, const Options& options) {
  if (!is_archive(path)) {
    return of_text(path.string(), frontend::read_source(path), fs::absolute(path).parent_path(),
                   options);
  }
  const auto archive = std::make_shared<archive::Archive>(path);
  return {archive, archive, archive->top_level(options.entry, options.weights)};
}

}  // namespace braze::api
