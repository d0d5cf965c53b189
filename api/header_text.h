#pragma once

#include <span>
#include <string>

#include "runtime/library.h"

namespace braze::api {

/// The self-contained C header of a compiled library. `name` is a C identifier.
std::string header_text(const std::string& name, std::span<const runtime::Library::Entry> entries,
                        const std::string& target);

}  // namespace braze::api
