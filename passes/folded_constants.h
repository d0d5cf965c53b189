#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "braze/tensor.h"

namespace braze::passes {

/// What the graphs of one model have folded, so that each result is computed and held once. It owns
/// no storage: a result lives for as long as some code uses it.
///
/// A result is named after how it is made, so it is found without computing the steps before it.
class FoldedConstants {
 public:
  using Name = std::int64_t;
  /// The widths of panel in which each constant right operand has been packed.
  using PanelWidths = std::map<std::vector<std::int64_t>, std::set<int>>;

  /// Of a constant, with the elements that it has now.
  Name name_of(const std::shared_ptr<Storage>& constant);
  /// Of a kernel, by its text.
  Name name_of(std::string kernel);
  /// Of a result, by the names and numbers that determine it.
  Name name_of(std::vector<std::int64_t> recipe);

  /// For a constant that may be written: nothing that was made of it is found again.
  void forget(const std::shared_ptr<Storage>& constant) { constants_.erase(constant); }

  /// Null unless the result is in use.
  [[nodiscard]] std::shared_ptr<Storage> find(Name result) const;
  void note(Name result, const std::shared_ptr<Storage>& storage) { results_[result] = storage; }

  PanelWidths panel_widths;

 private:
  Name last_name_ = 0;
  /// By owner, since another storage may come to have the address of one that has died.
  std::map<std::weak_ptr<Storage>, Name, std::owner_less<>> constants_;
  std::unordered_map<std::string, Name> kernels_;
  std::map<std::vector<std::int64_t>, Name> recipes_;
  std::unordered_map<Name, std::weak_ptr<Storage>> results_;
};

}  // namespace braze::passes
