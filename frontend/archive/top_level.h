#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "frontend/archive/zip.h"
#include "ir/source_graph.h"

namespace braze::archive {

/// An archive's pickles as the top level of a program: calls of the prelude's
/// `torch._script.loading` that rebuild the module, give it the weights if there are any, and set
/// the global `model` to the method `entry`. The tensors are constants of that code.
std::shared_ptr<const ir::source::Function> lower_top_level(
    const Zip& zip, const ir::SourceFile& file, const std::string& entry,
    const std::optional<std::map<std::string, Tensor>>& weights);

}  // namespace braze::archive
