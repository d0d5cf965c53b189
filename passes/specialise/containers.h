#pragma once

#include "passes/specialise/specialiser.h"

/// The few operations on strs, tuples, lists and dicts, virtual or not, in which the prelude writes
/// the rest. No argument is uncertain, except for one that is only stored.
namespace braze::specialise {

Sym length(Specialiser& s, const Abstract& given);
/// `position` is in range.
Abstract item_at(Specialiser& s, const Abstract& given, const Sym& position);
Abstract get_item(Specialiser& s, const Abstract& given, const Abstract& key);
void set_item(Specialiser& s, const Abstract& given, const Abstract& key, const Abstract& value);
void delete_item(Specialiser& s, const Abstract& given, const Abstract& key);
void append(Specialiser& s, const Abstract& given, const Abstract& value);
void insert(Specialiser& s, const Abstract& given, const Abstract& position, const Abstract& value);
Abstract has_key(Specialiser& s, const Abstract& given, const Abstract& key);
Abstract keys_of(Specialiser& s, const Abstract& given);

/// The items of a tuple or a virtual list; null for anything else.
const Abstracts* static_items(Specialiser& s, const Abstract& value);
/// What a run-time container may hold in `part`.
Forms forms_in(Container* container, Forms Container::* part);

}  // namespace braze::specialise
