#include "passes/specialise/open_calls.h"

#include <algorithm>
#include <utility>

#include "passes/specialise/calls.h"
#include "passes/specialise/containers.h"
#include "passes/specialise/dispatch.h"
#include "passes/specialise/heap.h"
#include "passes/specialise/scalars.h"

namespace braze::specialise {
namespace {

using SiteKind = DispatchSite::Kind;

/// A call laid flat, as `split` and `dispatch` take it.
struct FlatCall {
  FlatCall(const Abstract& callee, const Arguments& arguments)
      : keywords(arguments.positional.size()), values{callee} {
    values.insert(values.end(), arguments.positional.begin(), arguments.positional.end());
    for (const auto& [keyword, value] : arguments.named) {
      keywords.push_back(keyword);
      values.push_back(value);
    }
  }

  std::vector<std::string> keywords;
  Abstracts values;
};

std::string name_of_call(const std::vector<std::string>& keywords) {
  std::string name = "call";
  for (const std::string& keyword : keywords) name += "," + keyword;
  return name;
}

Computation calling(const std::vector<std::string>& keywords) {
  return [keywords](Specialiser& s, Abstracts values) {
    return call_as_written(s, keywords, std::move(values));
  };
}

Abstract split_flat(Specialiser& s, SiteKind kind, FlatCall flat) {
  return split(s, kind, name_of_call(flat.keywords), std::move(flat.values),
               calling(flat.keywords));
}

Abstract dispatch_flat(Specialiser& s, SiteKind kind, const FlatCall& flat) {
  return dispatch(s, kind, name_of_call(flat.keywords), flat.values, calling(flat.keywords));
}

bool holds_uncertain(Specialiser& s, const Abstract& value, int depth = 0) {
  const Abstracts* items = depth < 3 ? static_items(s, value) : nullptr;
  return value.is_uncertain() ||
         (items != nullptr && std::ranges::any_of(*items, [&](const Abstract& item) {
            return holds_uncertain(s, item, depth + 1);
          }));
}

/// Splits a call on an item of one of its lists that may have a few types, as in `cat([state, x])`,
/// if the types of all such items make few combinations. A dispatch would lose the result's type.
std::optional<Abstract> split_on_item(Specialiser& s, const FlatCall& flat) {
  // Ahead of time, the alternative is to refuse.
  const std::size_t most_combinations = s.world.is_closed ? 256 : 8;
  std::size_t combinations = 1;
  std::size_t list = 0;
  std::size_t position = 0;
  for (std::size_t i = 0; i < flat.values.size(); ++i) {
    const Abstracts* items = static_items(s, flat.values[i]);
    for (std::size_t j = 0; items != nullptr && j < items->size(); ++j) {
      if (!(*items)[j].is_uncertain()) continue;
      const Forms& forms = (*items)[j].boxed()->forms;
      combinations *= forms.options.size();
      if (forms.any || combinations > most_combinations) return std::nullopt;
      std::tie(list, position) = std::pair(i, j);
    }
  }
  if (combinations == 1) return std::nullopt;
  Abstracts values = flat.values;
  values.push_back((*static_items(s, values[list]))[position]);
  return split(s, SiteKind::Operator, "item", std::move(values),
               [keywords = flat.keywords, list, position](Specialiser& inner, Abstracts certain) {
                 Abstracts items = *static_items(inner, certain[list]);
                 items[position] = certain.back();
                 certain.pop_back();
                 const TupleObject* tuple = certain[list].tuple();
                 certain[list] = tuple != nullptr ? tuple_of(std::move(items), tuple->type)
                                                  : make_list(inner, std::move(items));
                 return call_as_written(inner, keywords, std::move(certain));
               });
}

/// Branches on an argument that is a bool or has few values, such as the rank of a tensor that has
/// two. Unlike a dispatch, that keeps the result's type.
std::optional<Abstract> branch_on_argument(Specialiser& s, const FlatCall& flat) {
  constexpr std::int64_t kMostValues = 4;
  const auto open = std::ranges::find_if(flat.values, [](const Abstract& value) {
    const Sym* number = value.get_if<Sym>();
    if (number == nullptr) return value.get_if<Flag>() != nullptr;
    const ir::Interval range = number->range();
    return !number->is_constant() && range.is_bounded() && range.high - kMostValues < range.low;
  });
  if (open == flat.values.end()) return std::nullopt;
  const auto with = [&](const Value& known) {
    Abstracts values = flat.values;
    values[open - flat.values.begin()] = known;
    return call_as_written(s, flat.keywords, std::move(values));
  };
  const Sym* number = open->get_if<Sym>();
  if (number == nullptr) {
    return s.branch(*open, [&] { return with(true); }, [&] { return with(false); });
  }
  const std::function<Abstract(std::int64_t)> from = [&](std::int64_t value) {
    if (value == number->range().high) return with(value);
    return s.branch(
        compare(s, Operation::Eq, *number, value), [&] { return with(value); },
        [&] { return from(value + 1); });
  };
  return from(number->range().low);
}

bool has_run_time_list(const Arguments& arguments) {
  const auto is_one = [](const Abstract& value) {
    return value.boxed() != nullptr && value.is(Tag::List);
  };
  return std::ranges::any_of(arguments.positional, is_one) ||
         std::ranges::any_of(arguments.named, is_one,
                             [](const auto& named) { return named.second; });
}

}  // namespace

Abstract split_call(Specialiser& s, const Abstract& callee, const Arguments& arguments) {
  return split_flat(s, SiteKind::General, {callee, arguments});
}

Abstract split_as_written(Specialiser& s, const std::vector<std::string>& keywords,
                          Abstracts values) {
  return split(s, SiteKind::General, name_of_call(keywords), std::move(values), calling(keywords));
}

Abstract dispatch_call(Specialiser& s, const Abstract& callee, const Arguments& arguments) {
  return dispatch_flat(s, SiteKind::General, {callee, arguments});
}

Abstract as_operator(Specialiser& s, const Abstract& callee, const Arguments& arguments,
                     const Arm& run) {
  if (s.constructing()) return run();
  const auto is_open = [&](const Abstract& value) { return holds_uncertain(s, value); };
  if (std::ranges::any_of(arguments.positional, is_open) ||
      std::ranges::any_of(arguments.named,
                          [&](const auto& named) { return is_open(named.second); })) {
    FlatCall flat(callee, arguments);
    if (any_uncertain(flat.values, flat.values.size())) {
      return split_flat(s, SiteKind::Operator, std::move(flat));
    }
    const std::optional<Abstract> result = split_on_item(s, flat);
    return result ? *result : dispatch_flat(s, SiteKind::Operator, flat);
  }
  // The operator that a dispatch was made for cannot be dispatched on again, unless that dispatch
  // did not know its callee, and so has left the lists among the arguments unopened.
  if (s.operator_site || (s.frames.empty() && !has_run_time_list(arguments))) return run();
  const Site site = s.next_site();
  if (s.decisions->dispatched.contains(site)) {
    const FlatCall flat(callee, arguments);
    const std::optional<Abstract> result = branch_on_argument(s, flat);
    return result ? *result : dispatch_flat(s, SiteKind::Operator, flat);
  }
  s.operator_site = site;
  const auto leave = [](Specialiser* inside) { inside->operator_site.reset(); };
  const std::unique_ptr<Specialiser, decltype(leave)> scope(&s, leave);
  return run();
}

}  // namespace braze::specialise
