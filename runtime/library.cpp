#include "runtime/library.h"

#include <algorithm>

#include "runtime/accelerator.h"
#include "runtime/fail.h"

namespace braze::runtime {
namespace {

using Tag = Value::Tag;
using Names = std::map<const void*, std::string>;

/// A list of arguments may be long, or contain itself.
constexpr std::size_t kLongestText = 400;

template <class Items, class Text>
std::string joined(const Items& items, const char* separator, const Text& text_of) {
  std::string text;
  for (const auto& item : items) text += (text.empty() ? "" : separator) + text_of(item);
  return text;
}

void append_type(std::string& text, const Value& value, const Names& names) {
  const auto append_number = [&](const auto& number) {
    text += names.contains(&number) ? names.at(&number) : repr(number);
  };
  const auto append_all = [&](const auto& items, const char* brackets, const auto& append_item) {
    text += brackets[0];
    for (std::size_t i = 0; i < items.size(); ++i) {
      if (i > 0) text += ", ";
      if (text.size() > kLongestText) {
        text += "...";
        break;
      }
      append_item(items[i]);
    }
    text += brackets[1];
  };
  const auto append_value = [&](const Value& item) { append_type(text, item, names); };
  switch (value.tag()) {
    case Tag::Tensor:
      if (!has_standard_strides(value.as_tensor())) text += "strided ";
      text += short_name_of(value.as_tensor().dtype());
      return append_all(value.as_tensor().sizes(), "[]", append_number);
    case Tag::Tuple: return append_all(value.as_tuple().items, "()", append_value);
    case Tag::List: return append_all(value.as_list(), "[]", append_value);
    case Tag::Dict:
      return append_all(value.as_dict().items(), "{}", [&](const Dict::Item& item) {
        text += repr(item.first) + ": ";
        append_type(text, item.second, names);
      });
    default: append_number(value);
  }
}

[[noreturn]] void refuse(const Library::Entry& entry, const std::string& given) {
  fail("TypeError", "{} was not compiled for {}, but for {}",
       entry.method.name.empty() ? "the entry" : "'" + entry.method.name + "'", given,
       joined(entry.signatures, " and ", std::identity()));
}

}  // namespace

std::string type_text(const Value& value, const Names& names) {
  std::string text;
  append_type(text, value, names);
  return text;
}

Library::Library(Contents contents, AcceleratorMaker make_accelerator)
    : contents_(std::move(contents)), make_accelerator_(std::move(make_accelerator)) {
  context.random_seed = contents_.random_seed;
  context.random_draws = contents_.random_draws;
  for (const VariantPtr& variant : contents_.variants) variants_.add(variant);
}

const Method& Library::method(std::string_view name) {
  for (const Entry& entry : contents_.entries) {
    if (name.empty() || entry.method.name == name) return entry.method;
  }
  fail("AttributeError", "'{}' was not compiled; there is only {}", name,
       joined(contents_.entries, ", ", [](const Entry& entry) {
         return entry.method.name.empty() ? "the entry" : "'" + entry.method.name + "'";
       }));
}

std::int64_t Library::site_of(const Method& method, const Keywords& keywords) {
  const Entry& entry = *std::ranges::find(contents_.entries, &method,
                                          [](const Entry& each) { return &each.method; });
  const auto site = entry.sites.find(keywords);
  if (site != entry.sites.end()) return site->second;
  refuse(entry, "(" + joined(keywords, ", ", [](const std::string& keyword) {
                  return keyword.empty() ? "_" : keyword + "=_";
                }) + ")");
}

VariantPtr Library::variant_for(std::int64_t site, std::span<const Value> arguments,
                                bool /*is_nested*/) {
  Signature signature;
  if (const VariantPtr* found = variants_.find(site, arguments, signature)) return *found;
  for (const Entry& entry : contents_.entries) {
    for (const auto& [keywords, own] : entry.sites) {
      if (own == site) refuse(entry, type_text(Tuple{{arguments.begin(), arguments.end()}}));
    }
  }
  BRAZE_BUG("a library lacks the code of site {}", site);
}

std::unique_ptr<Accelerator> Library::make_accelerator() {
  return make_accelerator_ ? make_accelerator_() : nullptr;
}

}  // namespace braze::runtime
