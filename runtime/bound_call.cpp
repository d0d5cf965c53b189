#include "runtime/bound_call.h"

#include <algorithm>

#include "runtime/recycler.h"

namespace braze::runtime {
namespace {

/// As in TorchScript, an int may be given for a float, and a list for a tuple.
Value converted(const Value& value, std::string_view type) {
  if (value.is(Value::Tag::Int) &&
      (type == "float" || type == "Optional[float]" || type == "float | None")) {
    return value.as_float();
  }
  if (value.is(Value::Tag::List) && (type.starts_with("tuple") || type.starts_with("Tuple"))) {
    return Tuple{recycled_copy(value.as_list())};
  }
  return value;
}

}  // namespace

void BoundCall::bind(const Method& method, std::span<const Value> positional,
                     std::span<const NamedValue> named) {
  const std::vector<Method::Parameter>& parameters = method.parameters;
  const auto is_next_by_position = [&](std::size_t i) {
    return i == values.size() && i < parameters.size() && parameters[i].takes_position;
  };
  keywords.assign(positional.size(), {});
  values.clear();
  for (const Value& value : positional) {
    const std::size_t i = values.size();
    values.push_back(is_next_by_position(i) ? converted(value, parameters[i].annotation) : value);
  }
  if (named.empty()) return;

  for (std::size_t i = 0; i < parameters.size(); ++i) {
    for (const auto& [name, value] : named) {
      if (name != parameters[i].name) continue;
      const bool needs_name = !is_next_by_position(i) || !parameters[i].takes_keyword ||
                              (i > 0 && !keywords.back().empty());
      keywords.push_back(needs_name ? name : "");
      values.push_back(converted(value, parameters[i].annotation));
    }
  }
  for (const auto& [name, value] : named) {
    if (std::ranges::count(parameters, name, &Method::Parameter::name) > 0) continue;
    keywords.push_back(name);
    values.push_back(value);
  }
}

}  // namespace braze::runtime
