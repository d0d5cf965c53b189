#pragma once

#include <vector>

#include "braze/model.h"
#include "tools/command.h"

namespace braze::tools {

/// The values of `--inputs` and of the ARGs.
Arguments read_arguments(const Command& command);

/// Likewise, but a tensor's type may have open sizes, and its elements mean nothing.
Example read_example(const Command::Call& call);

/// Gives the positional arguments, in order, to the parameters that no named one takes.
Arguments bind_arguments(Arguments arguments, const std::vector<Parameter>& parameters);

bool names_npy(std::string_view path);

}  // namespace braze::tools
