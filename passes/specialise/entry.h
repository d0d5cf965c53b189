#pragma once

#include "passes/specialise/specialiser.h"

namespace braze::specialise {

struct Entry {
  Abstract callable;
  const source::Function* code = nullptr;  ///< Of the function behind it, if there is one.
  std::size_t bound = 0;                   ///< How many of its parameters are taken, as `self` is.
};

/// See Session::construct.
Entry construct_entry(World& world, const std::shared_ptr<const source::Function>& top_level,
                      const std::shared_ptr<const source::Function>& expression,
                      const std::optional<std::map<std::string, Tensor>>& weights,
                      bool sets_eval_mode);
/// The object whose method the entry is, or else the entry.
Abstract owner_of(const Entry& entry);
/// See Session::method.
Entry method_beside(World& world, const Entry& entry, const std::string& path);
/// See Session::method_names.
std::vector<std::string> methods_beside(const World& world, const Entry& entry);

}  // namespace braze::specialise
