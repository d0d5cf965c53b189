#include "passes/specialise/open_tuples.h"

#include <algorithm>

#include "passes/specialise/calls.h"
#include "passes/specialise/classes.h"
#include "passes/specialise/containers.h"
#include "passes/specialise/dispatch.h"
#include "passes/specialise/intrinsics.h"

namespace braze::specialise {
namespace {

using SiteKind = DispatchSite::Kind;

bool may_change(const Forms& forms) {
  return forms.any || std::ranges::any_of(forms.options, [](const Form& form) {
           return form.container != nullptr || std::ranges::any_of(form.items, may_change);
         });
}

/// Whether a copy could be told from the value. That of a tensor is a view of the same elements.
bool has_identity(const Abstract& value) {
  if (const TupleObject* tuple = value.tuple())
    return std::ranges::any_of(tuple->items, has_identity);
  return value.boxed() != nullptr ? may_change(value.boxed()->forms) : value.object() != nullptr;
}

/// An operator's dispatch copies what it is given, but leaves the types of lists as they are. A
/// closed world refuses it, with the variable's name.
SiteKind kind_for(const Specialiser& s, bool keeps_identity) {
  return keeps_identity && !s.world.is_closed ? SiteKind::General : SiteKind::Operator;
}

/// Takes the class and the list; and its length, unless the dispatch has opened the list.
Abstract known_tuple(Specialiser& s, const Abstracts& values) {
  const Abstract size = values.size() > 2 ? values[2] : length(s, values[1]);
  const std::int64_t count = static_argument(s, size).as_int();
  Abstracts items;
  for (std::int64_t i = 0; i < count; ++i) items.push_back(item_at(s, values[1], i));
  Object* type = values[0].object();
  return tuple_of(std::move(items), type == builtin_class(s, "tuple") ? nullptr : type);
}

Abstract known_slice(Specialiser& s, const Abstracts& values) {
  const Abstracts bounds(values.begin() + 1, values.end());
  for (const Abstract& bound : bounds) {
    if (!bound.known()) s.demand(bound, "a slice of a tuple");
  }
  return get_item(s, values[0], call_helper(s, "slice", bounds));
}

}  // namespace

Abstract open_tuple(Specialiser& s, Object* type, const Abstract& list) {
  const bool keeps_identity = may_change(forms_in(list.form()->container, &Container::items));
  const SiteKind kind = kind_for(s, keeps_identity);
  Abstracts values{type, list};
  if (kind == SiteKind::General) values.emplace_back(length(s, list));
  return dispatch(s, kind, "tuple", values, known_tuple);
}

Abstract open_slice(Specialiser& s, const Abstract& tuple, const Abstracts& bounds) {
  return dispatch(s, kind_for(s, has_identity(tuple)), "tuple slice",
                  {tuple, bounds[0], bounds[1], bounds[2]}, known_slice);
}

}  // namespace braze::specialise
