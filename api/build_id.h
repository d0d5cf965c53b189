#pragma once

#include <string>

namespace braze::api {

/// The linker's hash of the program or library that holds the compiler. Empty if it has none.
std::string build_id();

}  // namespace braze::api
