#include "runtime/format.h"

#include <algorithm>

#include "runtime/arithmetic.h"
#include "runtime/builtin_tables.h"
#include "runtime/compare.h"
#include "runtime/elements.h"
#include "runtime/fail.h"
#include "runtime/format_spec.h"
#include "runtime/text.h"

namespace braze::runtime {
namespace {

using Tag = Value::Tag;

/// Removes what comes before the first of `stops` from `text`, and gives it.
std::string_view take_until(std::string_view& text, std::string_view stops) {
  const std::size_t end = std::min(text.find_first_of(stops), text.size());
  return std::exchange(text, text.substr(end)).substr(0, end);
}

std::string convert(const Value& value, char conversion) {
  if (conversion == 's') return str(value);
  return conversion == 'r' ? repr(value) : ascii(value);
}

const Value& value_named(const Dict& dict, std::string_view name) {
  const Value key = std::string(name);
  const Value* value = dict.find(key);
  if (!value) fail("KeyError", "{}", repr(key));
  return *value;
}

class PercentFormatter {
 public:
  PercentFormatter(std::string_view pattern, const Value& operand)
      : pattern_(pattern), rest_(pattern), operand_(operand), unused_(&operand, 1) {
    if (operand.is(Tag::Tuple)) unused_ = operand.as_tuple().items;
  }

  std::string run() {
    std::string text(take_until(rest_, "%"));
    while (take_one_of(rest_, "%")) {
      text += take_one_of(rest_, "%") ? "%" : field();
      text += take_until(rest_, "%");
    }
    if (!unused_.empty() && !operand_.is(Tag::Dict) && !operand_.is(Tag::List)) {
      fail("TypeError", "not all arguments converted during string formatting");
    }
    return text;
  }

 private:
  const Value& next() {
    if (unused_.empty()) fail("TypeError", "not enough arguments for format string");
    return std::exchange(unused_, unused_.subspan(1)).front();
  }

  const Value* take_named() {
    if (!take_one_of(rest_, "(")) return nullptr;
    if (!operand_.is(Tag::Dict)) fail("TypeError", "format requires a mapping");
    const std::string_view name = take_until(rest_, ")");
    if (!take_one_of(rest_, ")")) fail("ValueError", "incomplete format key");
    return &value_named(operand_.as_dict(), name);
  }

  int take_size() {
    if (!take_one_of(rest_, "*")) return take_count(rest_).value_or(0);
    const std::int64_t size = next().as_int();
    if (magnitude_of(size) > 1'000'000'000) fail("ValueError", "width or precision too big");
    return static_cast<int>(size);
  }

  FormatSpec take_spec() {
    std::string flags;
    while (const char flag = take_one_of(rest_, "-+ #0")) flags += flag;
    const auto has = [&](char flag) { return flags.find(flag) != flags.npos; };
    const int width = take_size();
    FormatSpec spec{.align = has('-') || width < 0 ? '<' : '>', .width = std::abs(width)};
    if (take_one_of(rest_, ".")) spec.precision = std::max(take_size(), 0);
    take_one_of(rest_, "hlL");
    if (rest_.empty()) fail("ValueError", "incomplete format");
    if ((spec.type = take_one_of(rest_, "srac"))) return spec;
    spec.type = take_one_of(rest_, "diuoxXeEfFgG");
    if (!spec.type) {
      fail("ValueError", "unsupported format character '{}' ({:#x}) at index {}",
           rest_.substr(0, offset_of(rest_, 1)), static_cast<int>(decode(rest_).front()),
           length_of(pattern_) - length_of(rest_));
    }
    spec.sign = has('+') ? '+' : has(' ') ? ' ' : 0;
    spec.alternate = has('#');
    if (has('0') && spec.align == '>') {
      spec.fill = "0";
      spec.align = '=';
    }
    return spec;
  }

  std::string field() {
    const Value* named = take_named();
    FormatSpec spec = take_spec();
    const Value& value = named ? *named : next();
    const char type = spec.type;
    if (type == 'c' && !value.is(Tag::Str)) return spec.format_int(value.as_int());
    if (type == 'c' && length_of(value.as_str()) != 1) fail("TypeError", "%c requires int or char");
    if (type == 's' || type == 'r' || type == 'a' || type == 'c') {
      spec.type = 's';
      return spec.format_str(convert(value, type == 'c' ? 's' : type));
    }
    const bool is_element = value.is(Tag::Tensor) && value.as_tensor().numel() == 1;
    return number_text(spec, is_element ? element_of(value.as_tensor(), 0) : value);
  }

  static std::string number_text(FormatSpec spec, const Value& value) {
    const char type = spec.type;
    const bool is_decimal = type == 'd' || type == 'i' || type == 'u';
    if (!is_decimal && type != 'o' && type != 'x' && type != 'X') {
      return spec.format_float(value.as_float());
    }
    if (!is_number(value) || (value.is(Tag::Float) && !is_decimal)) {
      fail("TypeError", "%{} format: {} is required, not {}", type,
           is_decimal ? "a real number" : "an integer", type_name(value));
    }
    if (is_decimal) spec.type = 'd';
    return spec.format_int(value.is(Tag::Float) ? float_to_int(value.as_float()) : value.as_int());
  }

  std::string_view pattern_;
  std::string_view rest_;
  const Value& operand_;
  std::span<const Value> unused_;
};

class BraceFormatter {
 public:
  BraceFormatter(const List& positional, const Dict& named)
      : positional_(positional), named_(named) {}

  /// `depth` counts the fields whose specification `rest` lies in.
  std::string run(std::string_view rest, int depth) {
    std::string text(take_until(rest, "{}"));
    while (const char brace = take_one_of(rest, "{}")) {
      if (take_one_of(rest, {&brace, 1})) {
        text += brace;
      } else if (brace == '}' || rest.empty()) {
        fail("ValueError", "Single '{}' encountered in format string", brace);
      } else {
        text += field(take_field(rest), depth);
      }
      text += take_until(rest, "{}");
    }
    return text;
  }

 private:
  static std::string_view take_field(std::string_view& rest) {
    int open = 1;
    for (std::size_t i = 0; i < rest.size(); ++i) {
      open += (rest[i] == '{') - (rest[i] == '}');
      if (open == 0) return std::exchange(rest, rest.substr(i + 1)).substr(0, i);
    }
    fail("ValueError", "expected '}}' before end of string");
  }

  std::string field(std::string_view rest, int depth) {
    if (depth == 2) fail("ValueError", "Max string recursion exceeded");
    Value value = argument(take_until(rest, ".[!:"));
    while (const char access = take_one_of(rest, ".[")) {
      value = access == '.' ? attribute(value, take_until(rest, ".[!:"))
                            : item(value, take_until(rest, "]"));
      if (access == '[') take_one_of(rest, "]");
    }
    if (take_one_of(rest, "!")) {
      const char conversion = take_one_of(rest, "sra");
      if (!conversion) fail("ValueError", "Unknown conversion specifier {}", take_until(rest, ":"));
      value = convert(value, conversion);
    }
    if (!take_one_of(rest, ":") && !rest.empty()) {
      fail("ValueError", "expected ':' after conversion specifier");
    }
    return format_value(value, run(rest, depth + 1));
  }

  static std::optional<int> number_in(std::string_view text) {
    const std::optional<int> number = take_count(text);
    return text.empty() ? number : std::nullopt;
  }

  const Value& argument(std::string_view name) {
    const std::optional<int> number = number_in(name);
    if (!name.empty() && !number) return value_named(named_, name);
    if (number ? automatic_count_ > 0 : is_manual_) {
      constexpr std::string_view kManual = "manual field specification";
      constexpr std::string_view kAutomatic = "automatic field numbering";
      fail("ValueError", "cannot switch from {} to {}", number ? kAutomatic : kManual,
           number ? kManual : kAutomatic);
    }
    is_manual_ = number.has_value();
    const std::size_t index = number ? *number : automatic_count_++;
    if (index >= positional_.size()) {
      fail("IndexError", "Replacement index {} out of range for positional args tuple", index);
    }
    return positional_[index];
  }

  static Value item(const Value& container, std::string_view key) {
    const std::optional<int> number = number_in(key);
    const List arguments{container, number ? Value(*number) : Value(std::string(key))};
    Context context;
    return find_in(container_builtins(), "getitem")->call(context, arguments);
  }

  static Value attribute(const Value& owner, std::string_view name) {
    if (owner.is(Tag::Object)) {
      if (const Value* found = owner.as_object().fields.find(std::string(name))) return *found;
    } else if (owner.is(Tag::Tuple) && owner.as_tuple().type) {
      const std::vector<std::string>& fields = owner.as_tuple().type->fields;
      const auto found = std::find(fields.begin(), fields.end(), name);
      if (found != fields.end()) return owner.as_tuple().items[found - fields.begin()];
    }
    unsupported("the attribute '{}' of a {} in a format string", name, type_name(owner));
  }

  const List& positional_;
  const Dict& named_;
  std::size_t automatic_count_ = 0;
  bool is_manual_ = false;
};

}  // namespace

std::string format_value(const Value& value, std::string_view text) {
  if (value.is(Tag::Tensor) && value.as_tensor().rank() == 0) {
    return format_value(element_of(value.as_tensor(), 0), text);
  }
  if (text.empty()) return str(value);
  if (value.is(Tag::Complex))
    return FormatSpec::parse(text, "complex").format_complex(value.as_complex());
  if (!is_number(value) && !value.is(Tag::Str)) {
    fail("TypeError", "unsupported format string passed to {}.__format__", type_name(value));
  }
  const FormatSpec spec = FormatSpec::parse(text, type_name(value));
  if (value.is(Tag::Str)) return spec.format_str(value.as_str());
  if (value.is(Tag::Float) || std::string_view("eEfFgG%").find(spec.type) != text.npos) {
    return spec.format_float(value.as_float());
  }
  if (spec.precision || spec.no_negative_zero) {
    fail("ValueError", "{} not allowed in integer format specifier",
         spec.precision ? "Precision" : "Negative zero coercion (z)");
  }
  return spec.format_int(value.as_int());
}

std::string format_percent(std::string_view pattern, const Value& operand) {
  return PercentFormatter(pattern, operand).run();
}

std::string format_braces(std::string_view pattern, const List& positional, const Dict& named) {
  return BraceFormatter(positional, named).run(pattern, 0);
}

}  // namespace braze::runtime
