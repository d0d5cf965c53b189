#include "passes/folded_constants.h"

#include <utility>

namespace braze::passes {

FoldedConstants::Name FoldedConstants::name_of(const std::shared_ptr<Storage>& constant) {
  return constants_.try_emplace(constant, ++last_name_).first->second;
}

FoldedConstants::Name FoldedConstants::name_of(std::string kernel) {
  return kernels_.try_emplace(std::move(kernel), ++last_name_).first->second;
}

FoldedConstants::Name FoldedConstants::name_of(std::vector<std::int64_t> recipe) {
  return recipes_.try_emplace(std::move(recipe), ++last_name_).first->second;
}

std::shared_ptr<Storage> FoldedConstants::find(Name result) const {
  const auto found = results_.find(result);
  return found == results_.end() ? nullptr : found->second.lock();
}

}  // namespace braze::passes
