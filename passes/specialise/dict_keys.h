#pragma once

#include "passes/specialise/specialiser.h"

/// Keys whose class defines `__hash__` and `__eq__`, which only a virtual dict can call.
namespace braze::specialise {

/// The text under which a virtual dict has the key, or would have it. Nothing if the key is known
/// only at run time. Throws for a key that this dict cannot take.
std::optional<std::string> dict_key(Specialiser& s, const Abstract& dict, const Abstract& key);
/// `text` is from `dict_key`.
void erase_key(Contents& dict, const std::string& text);
/// What stands for the key in a run-time copy that is only searched for plain keys.
Abstract searchable_key(Specialiser& s, const Abstract& key);

}  // namespace braze::specialise
