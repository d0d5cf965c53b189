#include "runtime/code.h"

#include <algorithm>

namespace braze::runtime {

void Variants::add(VariantPtr variant) {
  if (std::ssize(by_site_) <= variant->site) by_site_.resize(variant->site + 1);
  std::vector<Group>& groups = by_site_[variant->site];
  const Pattern& pattern = variant->pattern;
  auto group = std::ranges::find(groups, pattern.unpacking, &Group::unpacking);
  if (group == groups.end()) group = groups.insert(group, {pattern.unpacking});
  group->by_structure[pattern.structure].push_back(std::move(variant));
}

const VariantPtr* Variants::find(std::int64_t site, std::span<const Value> arguments,
                                 Signature& scratch) const {
  if (std::ssize(by_site_) <= site) return nullptr;
  for (const Group& group : by_site_[site]) {
    scratch.describe(group.unpacking, arguments);
    const auto alike = group.by_structure.find(scratch.structure);
    if (alike == group.by_structure.end()) continue;
    for (const VariantPtr& variant : alike->second) {
      if (variant->pattern.fits(scratch.numbers)) return &variant;
    }
  }
  return nullptr;
}

}  // namespace braze::runtime
