#include "frontend/archive/describe.h"

#include <fmt/ranges.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>

#include "frontend/archive/dialect.h"
#include "frontend/archive/stored_tensors.h"

namespace braze::archive {
namespace {

using Kind = Pickled::Kind;

constexpr std::size_t kLongestValue = 72;

std::string shortened(std::string text) {
  if (text.size() <= kLongestValue) return text;
  std::size_t end = kLongestValue;
  while (end > 0 && (text[end] & 0xC0) == 0x80) --end;
  return text.substr(0, end) + "...";
}

/// `def f(self: A,\n    x: T) -> R:` as `f(x: T) -> R`.
std::string signature_in(llvm::StringRef definition) {
  const auto [name, rest] = definition.split(":\n").first.split('(');
  const std::size_t after_self = std::min(rest.find(','), rest.find(')'));
  std::string text = name.str() + '(';
  for (const llvm::StringRef line : llvm::split(rest.substr(after_self).ltrim(", \n"), '\n')) {
    text += (text.ends_with(',') ? " " : "") + line.ltrim().str();
  }
  return text;
}

std::string methods_of(const Zip& zip, const Definition& type) {
  const std::string code = '\n' + zip.read(record_of(type.module));
  const std::size_t start = code.find(fmt::format("\nclass {}(", type.variable.substr(1)));
  const std::size_t end =
      std::min(code.find("\nclass ", start + 1), code.find("\ndef ", start + 1));
  std::string text;
  constexpr std::string_view kMethod = "\n  def ";
  for (std::size_t at = code.find(kMethod, start); at < end; at = code.find(kMethod, at + 1)) {
    text += "  " + signature_in(llvm::StringRef(code).substr(at + kMethod.size())) + '\n';
  }
  return text;
}

/// The archive has loaded, so its values are well formed and of bounded depth.
class Attributes {
 public:
  explicit Attributes(const Zip& zip) : tensors_(zip, "data") {}

  std::string list(const Pickled& object, const std::string& prefix) {
    const Pickled& state = untagged(*object.state);
    if (!state.is(Kind::Dict)) return fmt::format("  {}<state>: {}\n", prefix, text_of(state));
    std::string text;
    for (std::size_t i = 0; i < state.items.size(); i += 2) {
      const std::string name = str(state[i].value);
      if (name == "training" || name == "_is_full_backward_hook") continue;
      text += is_object(state[i + 1])
                  ? list(state[i + 1], prefix + name + '.')
                  : fmt::format("  {}{}: {}\n", prefix, name, shortened(text_of(state[i + 1])));
    }
    return text;
  }

 private:
  static bool is_object(const Pickled& part) {
    return part.state != nullptr && part.name().starts_with("__torch__.") &&
           !part.name().starts_with(kCppClasses);
  }

  std::string items_of(const Pickled& container) {
    std::string text;
    for (std::size_t i = 0; i < container.items.size() && text.size() <= kLongestValue; ++i) {
      text += i == 0 ? "" : container.is(Kind::Dict) && i % 2 == 1 ? ": " : ", ";
      text += text_of(container[i]);
    }
    return text;
  }

  std::string text_of(const Pickled& tagged) try {
    const Pickled& part = untagged(tagged);
    if (part.is(Kind::Plain)) return repr(part.value);
    if (part.is(Kind::Tuple)) return '(' + items_of(part) + ')';
    if (part.is(Kind::List)) return '[' + items_of(part) + ']';
    if (part.is(Kind::Dict)) return '{' + items_of(part) + '}';
    if (const std::optional<Tensor> tensor = tensors_.tensor_of(part)) {
      return fmt::format("{}[{}]", short_name_of(tensor->dtype()),
                         fmt::join(tensor->sizes(), ", "));
    }
    const std::string name(part.name().substr(part.name().rfind('.') + 1));
    if (part.name() == kPackedLinear && part.state != nullptr) return text_of(*part.state);
    const bool is_member = part.state == nullptr && part.name().starts_with("__torch__.");
    return fmt::format("{}({})", name, is_member ? repr(part.argument(0).value) : "...");
  } catch (const Error& error) {
    return '<' + error.message + '>';
  }

  StoredTensors tensors_;
};

std::string section(std::string_view title, const std::string& lines) {
  return lines.empty() ? "" : fmt::format("{}:\n{}", title, lines);
}

}  // namespace

std::string describe(const Zip& zip) {
  const Pickle pickle(zip.read("data.pkl"));
  const Pickled& module = untagged(*pickle.root);
  const std::optional<Definition> type = definition_of(zip, module.name());
  if (!type || module.state == nullptr) zip.reject("it holds no module");
  std::string extras;
  for (const auto& [name, bytes] : extra_files(zip)) {
    const bool is_text =
        std::ranges::all_of(bytes, [](char c) { return llvm::isPrint(c) || llvm::isSpace(c); });
    extras += fmt::format("  {}: {} bytes{}\n", name, bytes.size(),
                          is_text ? ", " + shortened(repr(bytes)) : "");
  }
  return section("methods", methods_of(zip, *type)) +
         section("attributes", Attributes(zip).list(module, "")) + section("extra files", extras);
}

std::map<std::string, std::string> extra_files(const Zip& zip) {
  constexpr std::string_view kFolder = "extra/";
  std::map<std::string, std::string> files;
  for (const auto& [name, record] : zip.records()) {
    if (name.starts_with(kFolder)) files.emplace(name.substr(kFolder.size()), zip.read(name));
  }
  return files;
}

}  // namespace braze::archive
