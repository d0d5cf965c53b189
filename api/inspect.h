#pragma once

#include "api/engine.h"

namespace braze::api {

/// See Model's functions of these names. `site` and `arguments` are a call of the entry.
std::string describe(Engine& engine);
std::string inspect(Engine& engine, Stage stage, std::int64_t site,
                    std::span<const Value> arguments);
std::vector<Error> check(Engine& engine, std::int64_t site, std::span<const Value> arguments);

}  // namespace braze::api
