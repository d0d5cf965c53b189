#pragma once

#include "passes/specialise/specialiser.h"

/// Lists, dicts and instances are virtual: the specialiser keeps their contents, path by path, and
/// no code is made for them. One that cannot stay so escapes. If the call made it, it is made at
/// run time instead. If it is older, it, or the one attribute, becomes run-time state.
namespace braze::specialise {

/// The site of lists and dicts that were passed in.
constexpr Site kArgumentSite = 0;

Abstract make_list(Specialiser& s, Abstracts items, Object* type = nullptr,
                   const void* about = nullptr);
Abstract make_dict(Specialiser& s, Object* type = nullptr);
Abstract make_instance(Specialiser& s, Object* type);
Object* make_table(Specialiser& s);
/// The form of a list that a builtin is about to make at run time, of such items.
Forms new_list_of(Specialiser& s, const Forms& items);

/// The run-time list or dict that has the contents of this one, if there is one; else itself.
Abstract holder_of(const Specialiser& s, const Abstract& container);
const Contents& contents_of(const Path& path, Object* object);
inline const Contents& contents_of(const Specialiser& s, Object* object) {
  return contents_of(s.path, object);
}
Contents& contents_to_change(Specialiser& s, Object* object);
/// Calls for another attempt, as this one took for a constant what has now become state.
void state_changed(Specialiser& s);
[[noreturn]] void escape(Specialiser& s, Object* object);

/// Unbound if the table lacks the name.
Abstract read_entry(Specialiser& s, Object* table, const std::string& name);
/// An unbound `value` removes it.
void write_entry(Specialiser& s, Object* table, const std::string& name, const Abstract& value);

/// A closure's cell is a list of one value, which may be unbound.
Abstract read_cell(Specialiser& s, const Abstract& cell);
void write_cell(Specialiser& s, const Abstract& cell, const Abstract& value);

/// A bool: whether a variable or an attribute that holds `value` is set.
Abstract is_bound(Specialiser& s, const Abstract& value);
/// `value` where it is bound, and `otherwise` where it is not.
Abstract if_bound(Specialiser& s, const Abstract& value, const Arm& otherwise);

/// The value as this path knows it: state for an object that has become state, and unboxed if the
/// facts leave it only one form.
Abstract refine(Specialiser& s, Abstract value);

}  // namespace braze::specialise
