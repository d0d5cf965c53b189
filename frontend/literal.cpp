#include "frontend/literal.h"

#include <charconv>
#include <clocale>
#include <cstdlib>

#include "frontend/source_text.h"

namespace braze::frontend {
namespace {

using ast::Kind;

int base_of(std::string_view digits) {
  switch (digits.size() > 2 ? digits[1] : '0') {
    case 'x':
    case 'X': return 16;
    case 'o':
    case 'O': return 8;
    case 'b':
    case 'B': return 2;
    default: return 10;
  }
}

std::optional<Value> number_of(std::string_view written, bool is_negative) {
  if (written.ends_with('j') || written.ends_with('J')) {
    std::string digits(written.substr(0, written.size() - 1));
    if (digits.find_first_of(".eE") == std::string::npos) digits += '.';
    return Complex{is_negative ? -0.0 : 0.0, number_of(digits, is_negative).value().as_float()};
  }
  const int base = base_of(written);
  std::string digits(written.substr(base == 10 ? 0 : 2));
  std::erase(digits, '_');
  if (is_negative) digits.insert(digits.begin(), '-');
  const char* end = digits.data() + digits.size();
  if (base == 10 && digits.find_first_of(".eE") != std::string::npos) {
    // Unlike from_chars, strtod overflows to infinity as Python does; but it heeds the locale.
    static const locale_t kPlainLocale = newlocale(LC_ALL_MASK, "C", nullptr);
    return strtod_l(digits.c_str(), nullptr, kPlainLocale);
  }
  std::int64_t integer = 0;
  if (std::from_chars(digits.data(), end, integer, base).ec != std::errc()) return std::nullopt;
  return integer;
}

[[noreturn]] void reject(const ast::Node& node) {
  const bool is_number =
      (node.is(Kind::Unary) && node.text != "~" ? node[0] : node).is(Kind::Number);
  syntax_error(node.range, is_number ? "an integer must fit into 64 bits" : "expected a literal");
}

/// Such as `1+2j`.
std::optional<Value> complex_sum_of(const ast::Node& node) {
  if (!node.is(Kind::Binary) || node.children.size() != 2) return std::nullopt;
  const std::string_view sign = node[1].text;
  if (sign != "+" && sign != "-") return std::nullopt;
  const Value real = constant_of(node[0]).value_or(Value());
  const Value imaginary = constant_of(node[1][0]).value_or(Value());
  if (!(real.is(Value::Tag::Int) || real.is(Value::Tag::Float)) ||
      !imaginary.is(Value::Tag::Complex)) {
    return std::nullopt;
  }
  const double part = imaginary.as_complex().imag;
  return Complex{real.as_float(), sign == "+" ? part : 0 - part};
}

List items_of(const ast::Node& node) {
  List items;
  for (const ast::Node* item : node.children) items.push_back(literal_of(*item));
  return items;
}

}  // namespace

std::optional<Value> constant_of(const ast::Node& node) {
  switch (node.kind) {
    case Kind::String: return std::string(node.text);
    case Kind::Number: return number_of(node.text, false);
    case Kind::Unary:
      if (node.text == "~" || !node[0].is(Kind::Number)) return std::nullopt;
      return number_of(node[0].text, node.text == "-");
    case Kind::Singleton:
      if (node.text == "...") return std::nullopt;
      return node.text == "None" ? Value() : Value(node.text == "True");
    default: return std::nullopt;
  }
}

Value literal_of(const ast::Node& node) {
  if (std::optional<Value> constant = constant_of(node)) return *std::move(constant);
  if (std::optional<Value> sum = complex_sum_of(node)) return *std::move(sum);
  if (node.is(Kind::List)) return items_of(node);
  if (node.is(Kind::Tuple)) return Tuple{items_of(node)};
  if (!node.is(Kind::Dict)) reject(node);
  Dict dict;
  for (const ast::Node* item : node.children) {
    if (!item->is(Kind::Pair)) reject(*item);
    dict.set(literal_of((*item)[0]), literal_of((*item)[1]));
  }
  return dict;
}

}  // namespace braze::frontend
