#include "api/source.h"

#include <utility>

#include "api/file_kinds.h"
#include "runtime/stack.h"

namespace braze::api {
namespace {

namespace fs = std::filesystem;

/// Throws for a file that is no program at all.
bool is_archive(const TensorFile& file, const fs::path& name) {
  if (is_zip(file)) return true;
  if (name.extension() == ".py") return false;
  if (is_safetensors(file) || name.extension() == ".json") {
    file.reject(
        "it holds no code; give the model's Python source as the program, and its weights as "
        "--weights");
  }
  reject_foreign(file);
  return false;
}

/// "P" is a program too.
bool is_tiny_source(const fs::path& name, std::uintmax_t size) {
  return name.extension() == ".py" && size < 4;
}

bool is_archive(const fs::path& path) {
  std::error_code error;
  // Looking into a pipe would use up its text.
  return fs::is_regular_file(path, error) && !is_tiny_source(path, fs::file_size(path, error)) &&
         is_archive(TensorFile(path), path);
}

/// The same memory in storages of the model's own, which it may move to a GPU.
NamedTensors for_device(NamedTensors tensors, Device device) {
  if (device == Device::Cpu) return tensors;
  std::map<const Storage*, std::shared_ptr<Storage>> owned;
  for (auto& [name, x] : tensors) {
    if (x.device() != Device::Cpu) continue;
    std::shared_ptr<Storage>& own = owned[x.storage().get()];
    if (!own) own = Storage::wrap(x.storage()->data(), x.storage()->bytes(), x.storage());
    x = Tensor(own, x.dtype(), x.sizes(), x.strides(), x.offset(), x.signs());
  }
  return tensors;
}

std::optional<NamedTensors> weights_of(const Options& options) {
  if (!options.weights) return std::nullopt;
  return for_device(*options.weights, options.device);
}

using TopLevel = std::shared_ptr<const ir::source::Function>;

TopLevel with_globals(const TopLevel& top_level, const NamedTensors& globals) {
  using ir::source::Op;
  if (globals.empty()) return top_level;
  const auto longer = std::make_shared<ir::source::Function>(*top_level);
  ir::source::Block first;
  for (const auto& [name, tensor] : globals) {
    const ir::source::Temp temp = longer->temps++;
    first.push_back(
        {.op = Op::Constant, .range = longer->range, .result = temp, .constant = tensor});
    first.push_back({.op = Op::Store,
                     .range = longer->range,
                     .inputs = {temp},
                     .name = name,
                     .scope = ir::source::Scope::Global});
  }
  longer->body.insert(longer->body.begin(), first.begin(), first.end());
  return longer;
}

auto operators_of(frontend::Frontend& frontend, const Options& options) {
  decltype(Source::operators) top_levels;
  for (const CustomOperator& each : options.operators) {
    top_levels.push_back(frontend.lower_file('<' + each.name + '>', each.source));
  }
  return top_levels;
}

Source of_archive(archive::Zip zip, const Options& options) {
  runtime::require_stack_to_compile();
  if (!options.constants.empty()) {
    zip.reject("it is an archive, and only source takes constants");
  }
  const auto archive = std::make_shared<archive::Archive>(std::move(zip));
  return {.loader = archive,
          .archive = archive,
          .top_level = archive->top_level(options.entry, weights_of(options)),
          .operators = operators_of(*archive, options)};
}

}  // namespace

Source Source::of_text(std::string name, std::string text, fs::path root, const Options& options) {
  runtime::require_stack_to_compile();
  const auto frontend = std::make_shared<frontend::Frontend>(std::move(root));
  NamedTensors constants = for_device(options.constants, options.device);
  return {
      .loader = frontend,
      .top_level = with_globals(frontend->lower_file(std::move(name), std::move(text)), constants),
      .entry =
          options.entry.empty() ? nullptr : frontend->lower_expression("<entry>", options.entry),
      .weights = weights_of(options),
      .constants = std::move(constants),
      .operators = operators_of(*frontend, options)};
}

Source Source::of_file(const fs::path& path, const Options& options) {
  if (is_archive(path)) return of_archive({path, archive::Zip::Contents::Archive}, options);
  return of_text(path.string(), frontend::read_source(path), fs::absolute(path).parent_path(),
                 options);
}

Source Source::of_bytes(std::string name, std::string_view bytes, const Options& options) {
  if (!is_tiny_source(name, bytes.size()) && is_archive(TensorFile(name, bytes), name)) {
    return of_archive({name, bytes, archive::Zip::Contents::Archive}, options);
  }
  return of_text(std::move(name), std::string(bytes), "", options);
}

}  // namespace braze::api
