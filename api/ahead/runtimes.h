#pragma once

#include <string_view>

#include "codegen/llvm/cpu.h"

namespace braze::api {

/// The object that runtime/linked/CMakeLists.txt makes. Throws an `Error` if there is none.
std::string_view prelinked_runtime(codegen::Family family);

}  // namespace braze::api
