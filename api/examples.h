#pragma once

#include <span>
#include <string>
#include <vector>

#include "braze/model.h"
#include "passes/specialise/session.h"
#include "runtime/bound_call.h"
#include "runtime/library.h"

namespace braze::api {

/// Examples as calls of a model's sites.
class BoundExamples {
 public:
  BoundExamples(runtime::Code& code, std::span<const Example> examples);
  BoundExamples(const BoundExamples&) = delete;
  BoundExamples& operator=(const BoundExamples&) = delete;

  /// What a library says of itself, given the specialisations for each request. Throws the error of
  /// an example for which no path returns.
  [[nodiscard]] std::vector<runtime::Library::Entry> entries(
      std::span<const std::vector<specialise::Specialisation>> groups,
      const std::string& entry_name) const;

  std::vector<specialise::Request> requests;

 private:
  [[nodiscard]] std::string signature_text(std::size_t i, const runtime::Pattern& pattern) const;

  std::vector<const runtime::Method*> methods_;
  std::vector<runtime::BoundCall> calls_;
};

}  // namespace braze::api
