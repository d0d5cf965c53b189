#include "passes/specialise/dispatch.h"

#include <algorithm>

#include "passes/specialise/boxing.h"
#include "passes/specialise/containers.h"
#include "passes/specialise/exceptions.h"
#include "passes/specialise/heap.h"
#include "passes/specialise/scalars.h"

namespace braze::specialise {
namespace {

/// Text that tells a value that can be part of a site from all others.
std::optional<std::string> fixed_key(const Specialiser& s, DispatchSite::Kind kind,
                                     const Abstract& value) {
  if (const Object* object = value.object()) {
    return s.is_lasting(*object) && !object->state ? key_of(value) : std::nullopt;
  }
  const std::optional<Value> known = value.known();
  // A recursion would make a new site for each number that it counts through.
  if (!known || (kind != DispatchSite::Kind::Operator &&
                 (value.is_number() || value.is(Tag::Complex) || value.is(Tag::Str)))) {
    return std::nullopt;
  }
  return repr(*known);
}

std::int64_t site_for(Specialiser& s, DispatchSite::Kind kind, const std::string& name,
                      const Abstracts& values, const Computation& computation) {
  const auto in_context = [computation, casting = s.path.casting](Specialiser& inner,
                                                                  Abstracts certain) {
    inner.path.casting = casting;
    return computation(inner, std::move(certain));
  };
  DispatchSite site{{kind, kind == DispatchSite::Kind::Operator}, in_context};
  std::string key = fmt::format("{}{} {}", static_cast<int>(kind), s.path.casting, name);
  for (const Abstract& value : values) {
    const std::optional<std::string> fixed = fixed_key(s, kind, value);
    key += fixed ? fmt::format(" {}:{}", fixed->size(), *fixed) : " ?";
    site.values.push_back(fixed ? value : Abstract());
  }
  const auto [entry, is_new] = s.world.sites_by_key.try_emplace(key, std::ssize(s.world.sites));
  if (!is_new) return entry->second;
  if (kind == DispatchSite::Kind::Direct) {
    site.arguments = s.world.forms.add_container();
    site.result = s.world.forms.add_container();
  }
  s.world.sites.push_back(std::move(site));
  return entry->second;
}

void refuse_unbounded(Specialiser& s, const Abstracts& values, int depth = 0) {
  for (const Abstract& value : values) {
    if (value.is_uncertain() && value.boxed()->forms.any) {
      s.refuse_ahead(value, "a value here has too many possible types, dtypes or ranks");
    }
    const Abstracts* items = depth < 3 ? static_items(s, value) : nullptr;
    if (items != nullptr) refuse_unbounded(s, *items, depth + 1);
  }
}

/// A recursion can be compiled ahead, for all the types that it is given. Nothing else can.
void require_bounded(Specialiser& s, DispatchSite::Kind kind, const Abstracts& values) {
  refuse_unbounded(s, values);
  if (kind != DispatchSite::Kind::Operator) return;
  const auto culprit = std::ranges::find_if(values, [](const Abstract& value) {
    return value.boxed() != nullptr || (value.is(Tag::Int) && !value.known());
  });
  s.refuse_ahead(culprit != values.end() ? *culprit : none(),
                 "a dimension, a count or a sequence's length here is known only at run time");
}

Abstract split_from(Specialiser& s, Abstracts& values, std::size_t position, const Boxed& boxed,
                    std::size_t option, const Computation& computation) {
  const Form& form = boxed.forms.options[option];
  const auto assuming = [&] {
    Abstracts certain = values;
    certain[position] = unbox(s, boxed.operand, {.options = {form}});
    if (certain[position].is_unbound()) {
      fail("UnboundLocalError", "a value is used before it is set");
    }
    return computation(s, std::move(certain));
  };
  if (option + 1 == boxed.forms.options.size()) return assuming();
  return s.branch(compare(s, Operation::Eq, boxed.key, form.key), assuming,
                  [&] { return split_from(s, values, position, boxed, option + 1, computation); });
}

}  // namespace

bool any_uncertain(const Abstracts& values, std::size_t count) {
  const auto end = values.begin() + static_cast<std::ptrdiff_t>(std::min(count, values.size()));
  return std::any_of(values.begin(), end,
                     [](const Abstract& value) { return value.is_uncertain(); });
}

Abstract split(Specialiser& s, DispatchSite::Kind kind, const std::string& name, Abstracts values,
               const Computation& computation, const Forms& result) {
  const auto first = std::ranges::find_if(values, &Abstract::is_uncertain);
  const BoxedRef boxed = *first->get_if<BoxedRef>();
  if (boxed->forms.any) return dispatch(s, kind, name, values, computation, result);
  return split_from(s, values, first - values.begin(), *boxed, 0, computation);
}

Abstract dispatch(Specialiser& s, DispatchSite::Kind kind, const std::string& name,
                  const Abstracts& values, const Computation& computation, const Forms& result) {
  s.prefer_unrolling();
  forbid_handlers(s);
  if (s.world.is_closed) {
    require_bounded(s, kind, values);
    kind = DispatchSite::Kind::Direct;
  }
  const bool only_reads = kind == DispatchSite::Kind::Operator;
  const std::int64_t id = site_for(s, kind, name, values, computation);
  const DispatchSite& site = s.world.sites[id];
  std::vector<ir::Operand> arguments;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (!site.values[i].is_unbound()) continue;
    Packed packed = only_reads ? snapshot(s, values[i]) : box(s, values[i]);
    if (site.arguments != nullptr) {
      s.world.forms.put(*site.arguments, site.arguments->fields[std::to_string(i)], packed.forms);
    } else if (!only_reads) {
      s.world.forms.open(packed.forms);
    }
    arguments.push_back(std::move(packed.operand));
  }

  ir::Var* output = s.graph.add_var(ir::Type::Boxed);
  s.builder().add(ir::Op::Dispatch, std::move(arguments), {output}, {{"site", id}});
  if (!only_reads) s.path.remembered.clear();
  s.writes_shared = true;
  if (site.result == nullptr) return unbox(s, output, result);
  site.result->read = true;
  return unbox(s, output, site.result->items);
}

ir::Operand run_direct_site(Specialiser& s, const DispatchSite& site) {
  site.arguments->read = true;
  Abstracts values = site.values;
  std::vector<std::pair<std::size_t, ir::Var*>> parameters;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (values[i].is_unbound())
      parameters.emplace_back(i, s.graph.add_parameter(s.graph.entry(), ir::Type::Boxed));
  }
  for (const auto& [i, parameter] : parameters) {
    values[i] = unbox(s, parameter, site.arguments->fields[std::to_string(i)]);
  }
  return box_into(s, site.computation(s, std::move(values)), site.result, &Container::items);
}

}  // namespace braze::specialise
