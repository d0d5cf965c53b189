#pragma once

#include <string>
#include <string_view>

namespace emulator {

/// Rewrites what macros cannot, and keeps the numbers of the lines. Shared variables become
/// references into the block's memory, and each kernel gets an `Entry`: `only` that one, if named.
std::string translate(std::string_view cuda, std::string_view only);

}  // namespace emulator
