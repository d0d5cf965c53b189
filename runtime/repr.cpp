#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "braze/value.h"
#include "runtime/builtins.h"
#include "runtime/compare.h"
#include "runtime/format.h"
#include "runtime/text.h"

namespace braze {
namespace {

using Tag = Value::Tag;

std::string float_text(double number) {
  if (std::isnan(number)) return "nan";
  std::string text = fmt::format("{}", number);
  return text.find_first_of(".en") == text.npos ? text + ".0" : text;
}

std::string complex_text(Complex number) {
  const auto part_text = [](double part) {
    return std::isnan(part) ? "nan" : fmt::format("{}", part);
  };
  const std::string real = part_text(number.real);
  const std::string imag = part_text(number.imag);
  if (real == "0") return imag + 'j';
  return fmt::format("({}{}{}j)", real, imag.starts_with('-') ? "" : "+", imag);
}

std::string quoted(const std::string& text) {
  const char quote = text.find('\'') != text.npos && text.find('"') == text.npos ? '"' : '\'';
  std::string result(1, quote);
  for (const wchar_t character : runtime::decode(text)) {
    if (character == static_cast<wchar_t>(quote) || character == '\\') result += '\\';
    if (const std::size_t i = std::wstring_view(L"\t\n\r").find(character); i != text.npos) {
      result += {'\\', "tnr"[i]};
    } else {
      result += runtime::is_printable(character) ? runtime::encode(character)
                                                 : runtime::escape(character);
    }
  }
  return result + quote;
}

class Printer {
 public:
  std::string text_of(const Value& value) {
    switch (value.tag()) {
      case Tag::None: return "None";
      case Tag::Bool: return value.as_bool() ? "True" : "False";
      case Tag::Int: return std::to_string(value.as_int());
      case Tag::Float: return float_text(value.as_float());
      case Tag::Complex: return complex_text(value.as_complex());
      case Tag::Str: return quoted(value.as_str());
      case Tag::DType: return fmt::format("torch.{}", name_of(value.as_dtype()));
      case Tag::Tensor: return runtime::tensor_text(value.as_tensor());
      case Tag::Tuple: return tuple_text(value.as_tuple());
      case Tag::List: return '[' + items_text(value.as_list()) + ']';
      case Tag::Dict: return '{' + dict_text(value.as_dict()) + '}';
      case Tag::Storage: return fmt::format("<storage of {} bytes>", value.as_storage()->bytes());
      case Tag::Object: break;
    }
    return object_text(value.as_object());
  }

 private:
  /// The `count` items of `container`, or dots if it is being printed already.
  template <class ItemText>
  std::string join(const void* container, std::size_t count, ItemText item_text) {
    if (std::find(open_.begin(), open_.end(), container) != open_.end()) return "...";
    runtime::deeper(static_cast<int>(open_.size()));
    open_.push_back(container);
    std::string text;
    for (std::size_t i = 0; i < count; ++i) text += (i > 0 ? ", " : "") + item_text(i);
    open_.pop_back();
    return text;
  }

  std::string items_text(const List& items) {
    return join(&items, items.size(), [&](std::size_t i) { return text_of(items[i]); });
  }

  std::string dict_text(const Dict& dict) {
    return join(&dict, dict.items().size(), [&](std::size_t i) {
      return text_of(dict.items()[i].first) + ": " + text_of(dict.items()[i].second);
    });
  }

  /// As a dataclass prints: the runtime cannot call a `__repr__`.
  std::string object_text(const Object& object) {
    if (object.is_stand_in) return object.type->name;
    const auto& fields = object.fields.items();
    if (object.type->name == "set" && fields.size() == 1 && fields[0].second.is(Tag::Dict)) {
      const auto& members = fields[0].second.as_dict().items();
      if (members.empty()) return "set()";
      return '{' +
             join(&object, members.size(),
                  [&](std::size_t i) { return text_of(members[i].first); }) +
             '}';
    }
    const auto field_text = [&](std::size_t i) {
      return str(fields[i].first) + '=' + text_of(fields[i].second);
    };
    return object.type->name + '(' + join(&object, fields.size(), field_text) + ')';
  }

  std::string tuple_text(const Tuple& tuple) {
    const auto& [items, type] = tuple;
    if (type && type->name == "torch.Size") return "torch.Size([" + items_text(items) + "])";
    if (type && type->name == "range" && items.size() == 3) {
      return "range(" +
             items_text({items.begin(), items.end() - (runtime::equal(items[2], 1) ? 1 : 0)}) + ')';
    }
    if (type && type->name == "slice") return "slice(" + items_text(items) + ')';
    if (!type || type->fields.size() != items.size()) {
      return '(' + items_text(items) + (items.size() == 1 ? ",)" : ")");
    }
    const auto field_text = [&](std::size_t i) {
      return tuple.type->fields[i] + '=' + text_of(tuple.items[i]);
    };
    if (!type->name.starts_with("torch.return_types.")) {
      return type->name + '(' + join(&tuple, items.size(), field_text) + ')';
    }
    // PyTorch's own named tuples take a line for each field.
    std::string text = type->name + '(';
    for (std::size_t i = 0; i < items.size(); ++i) text += (i > 0 ? ",\n" : "\n") + field_text(i);
    return text + ')';
  }

  std::vector<const void*> open_;
};

}  // namespace

std::string repr(const Value& value) { return Printer().text_of(value); }

std::string str(const Value& value) { return value.is(Tag::Str) ? value.as_str() : repr(value); }

std::string runtime::ascii(const Value& value) {
  std::string text;
  for (const wchar_t character : decode(repr(value))) {
    text += character < 0x80 ? encode(character) : escape(character);
  }
  return text;
}

}  // namespace braze
