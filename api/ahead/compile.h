#pragma once

#include <filesystem>
#include <span>

#include "api/engine.h"

namespace braze::api {

/// See Model::compile. The caller holds the engine's `exclusive`.
void compile_library(Engine& engine, std::span<const Example> examples,
                     const std::filesystem::path& path, const CompileOptions& options);

}  // namespace braze::api
