#pragma once

#include <cstdint>

#include "tools/command.h"

namespace braze::tools {

enum class Status : std::uint8_t {
  Done = 0,
  Fault = 1,
  Usage = 2,
  Unsupported = 3,
  Bug = 70,  ///< EX_SOFTWARE
};

// Each throws an `Error` or a `UsageError` for a fault that ends it.
Status run(const Command& command);
Status bench(const Command& command);
Status compile(const Command& command);
Status inspect(const Command& command);
Status check(const Command& command);

}  // namespace braze::tools
