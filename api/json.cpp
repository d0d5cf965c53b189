#include <array>
#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "braze/io.h"
#include "runtime/complex.h"
#include "runtime/elements.h"
#include "runtime/fail.h"

namespace braze {
namespace {

constexpr int kMaxDepth = 1000;

/// Writes straight into one string: a tree of JSON values is too slow for a large tensor.
class JsonWriter {
 public:
  std::string take() { return std::move(text_); }

  void write(const Value& value, int depth) {
    if (depth > kMaxDepth) {
      fail("ValueError", "a value that contains itself, or nests over {} deep, has no JSON form",
           kMaxDepth);
    }
    const auto item = [&](const Value& inner) { write(inner, depth + 1); };
    switch (value.tag()) {
      case Value::Tag::None: text_ += "null"; break;
      case Value::Tag::Bool: write_number(value.as_bool()); break;
      case Value::Tag::Int: write_number(value.as_int()); break;
      case Value::Tag::Float: write_float(value.as_float()); break;
      case Value::Tag::Complex:
        text_ += R"({"complex": )";
        write_array(std::array{value.as_complex().real, value.as_complex().imag}, item);
        text_ += '}';
        break;
      case Value::Tag::Str: write_string(value.as_str()); break;
      case Value::Tag::Tensor: write_tensor(value.as_tensor().contiguous()); break;
      case Value::Tag::Tuple: write_array(value.as_tuple().items, item); break;
      case Value::Tag::List: write_array(value.as_list(), item); break;
      case Value::Tag::Dict:
        text_ += R"({"dict": )";
        write_array(value.as_dict().items(), [&](const Dict::Item& pair) {
          write_array(std::array{pair.first, pair.second}, item);
        });
        text_ += '}';
        break;
      case Value::Tag::DType: unsupported("JSON for torch.{}", name_of(value.as_dtype()));
      case Value::Tag::Object:
        unsupported("JSON for an object of type '{}'", value.as_object().type->name);
      case Value::Tag::Storage: fail("TypeError", "a storage has no JSON form");
    }
  }

 private:
  template <class Items, class Write>
  void write_array(const Items& items, Write write_item) {
    text_ += '[';
    std::string_view separator;
    for (const auto& item : items) {
      text_ += std::exchange(separator, ", ");
      write_item(item);
    }
    text_ += ']';
  }

  void write_number(bool value) { text_ += value ? "true" : "false"; }

  /// The fewest digits that read back as the same `Number`.
  template <class Number>
  void write_number(Number number) {
    char buffer[32];
    const std::string_view digits(buffer, std::to_chars(buffer, std::end(buffer), number).ptr);
    if constexpr (std::is_floating_point_v<Number>) {
      if (!std::isfinite(number)) {
        text_ += std::isnan(number) ? R"("nan")" : number > 0 ? R"("inf")" : R"("-inf")";
        return;
      }
    }
    text_ += digits;
    if (std::is_floating_point_v<Number> && digits.find_first_of(".e") == std::string_view::npos) {
      text_ += ".0";
    }
  }

  void write_float(double value) {
    if (!std::isfinite(value)) text_ += R"({"float": )";
    write_number(value);
    if (!std::isfinite(value)) text_ += '}';
  }

  void write_string(const std::string& string) {
    // In ASCII, because some readers split lines at U+2028 too.
    text_ += nlohmann::json(string).dump(-1, ' ', /*ensure_ascii=*/true,
                                         nlohmann::json::error_handler_t::replace);
  }

  void write_tensor(const Tensor& tensor) {
    text_ += fmt::format(R"({{"dtype": "{}", "shape": )", name_of(tensor.dtype()));
    write_array(tensor.sizes(), [&](std::int64_t size) { write_number(size); });
    text_ += R"(, "data": )";
    runtime::with_element_type(runtime::part_dtype(tensor.dtype()), [&]<class T>(T) {
      const auto write_real = [&](T element) { write_number(runtime::widen(element)); };
      if (!is_complex(tensor.dtype())) {
        return write_array(std::span(tensor.data<T>(), tensor.numel()), write_real);
      }
      write_array(std::span(tensor.data<std::array<T, 2>>(), tensor.numel()),
                  [&](const std::array<T, 2>& pair) { write_array(pair, write_real); });
    });
    text_ += '}';
  }

  std::string text_;
};

}  // namespace

std::string to_json(const Value& value) {
  JsonWriter writer;
  writer.write(value, 0);
  return writer.take();
}

}  // namespace braze
