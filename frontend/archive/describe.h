#pragma once

#include <map>
#include <string>

#include "frontend/archive/zip.h"

namespace braze::archive {

/// The top module's methods, the attributes of all modules, and the extra files, as text.
std::string describe(const Zip& zip);

/// What was given to `torch.jit.save` as `_extra_files`.
std::map<std::string, std::string> extra_files(const Zip& zip);

}  // namespace braze::archive
