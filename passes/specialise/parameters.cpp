#include "passes/specialise/parameters.h"

#include <algorithm>

#include "passes/specialise/classes.h"
#include "passes/specialise/containers.h"
#include "passes/specialise/heap.h"
#include "passes/specialise/tensors.h"

namespace braze::specialise {

using Kind = source::Parameter::Kind;

namespace {

/// PyTorch's operators also take NumPy's keywords.
const std::string& declared_spelling(const std::vector<source::Parameter>& parameters,
                                     const std::string& keyword) {
  static const std::map<std::string, std::string> kSpellings{
      {"axis", "dim"}, {"keepdims", "keepdim"}, {"x", "input"},
      {"a", "input"},  {"x1", "input"},         {"x2", "other"}};
  const auto found = kSpellings.find(keyword);
  const bool is_declared = std::ranges::count(parameters, keyword, &source::Parameter::name) != 0;
  return found == kSpellings.end() || is_declared ? keyword : found->second;
}

}  // namespace

Abstracts bind_parameters(Specialiser& s, const Object& function, Arguments arguments) {
  const std::vector<source::Parameter>& parameters = function.code->parameters;
  const auto position_of = [&](Kind kind) -> std::size_t {
    return std::ranges::find(parameters, kind, &source::Parameter::kind) - parameters.begin();
  };
  const std::size_t positional =
      std::ranges::count_if(parameters, [](const auto& p) { return p.kind <= Kind::Plain; });

  Abstracts values = std::move(arguments.positional);
  Abstracts extra;
  if (values.size() > positional) {
    if (position_of(Kind::Star) == parameters.size()) {
      fail("TypeError", "{}() takes {} positional argument{} but {} {} given", function.name,
           positional, positional == 1 ? "" : "s", values.size(),
           values.size() == 1 ? "was" : "were");
    }
    extra.assign(values.begin() + static_cast<std::ptrdiff_t>(positional), values.end());
    values.resize(positional);
  }
  values.resize(parameters.size());
  if (const std::size_t star = position_of(Kind::Star); star < values.size()) {
    values[star] = tuple_of(std::move(extra));
  }
  const std::size_t rest = position_of(Kind::StarStar);
  if (rest < values.size()) values[rest] = make_dict(s);

  for (auto& [name, value] : arguments.named) {
    const std::string& keyword = function.is_operator ? declared_spelling(parameters, name) : name;
    const auto parameter = std::ranges::find_if(parameters, [&](const auto& p) {
      return p.name == keyword && (p.kind == Kind::Plain || p.kind == Kind::KeywordOnly);
    });
    if (parameter == parameters.end()) {
      if (rest == values.size()) {
        fail("TypeError", "{}() got an unexpected keyword argument '{}'", function.name, name);
      }
      set_item(s, values[rest], Value(name), value);
      continue;
    }
    Abstract& place = values[parameter - parameters.begin()];
    if (!place.is_unbound()) {
      fail("TypeError", "{}() got multiple values for argument '{}'", function.name, name);
    }
    place = std::move(value);
  }

  std::string missing;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    if (!values[i].is_unbound()) continue;
    if (parameters[i].default_index >= 0) {
      values[i] = function.defaults[parameters[i].default_index];
    } else {
      missing += fmt::format("{}'{}'", missing.empty() ? "" : ", ", parameters[i].name);
    }
  }
  if (!missing.empty()) {
    fail("TypeError", "{}() is missing an argument for {}", function.name, missing);
  }
  return values;
}

void check_schema(Specialiser& s, const Object& function, Abstracts& values) {
  for (std::size_t i = 0; i < function.code->parameters.size(); ++i) {
    const source::Parameter& parameter = function.code->parameters[i];
    Abstract& value = values[i];
    std::string_view type = parameter.annotation;
    if (parameter.kind == Kind::Star || parameter.kind == Kind::StarStar) continue;
    if (type.ends_with(" | None")) {
      if (value.is(Tag::None)) continue;
      type.remove_suffix(std::string_view(" | None").size());
    }
    const bool wants_number = type == "int" || type == "float";
    if (wants_number && value.tensor() != nullptr && value.tensor()->layout.numel() == 1 &&
        !value.tensor()->is_complex) {
      value = item_of(s, *value.tensor());
    }
    const bool fits = wants_number ? value.is_number() && (type == "float" || !value.is(Tag::Float))
                                   : type != "Tensor" || value.is(Tag::Tensor);
    if (!fits) {
      refuse_stand_in(s, value);
      fail("TypeError", "{}(): argument '{}' must be {}, not {}", function.name, parameter.name,
           type, type_name(s, value));
    }
  }
}

}  // namespace braze::specialise
