#pragma once

#include <cstddef>

namespace braze::runtime {

/// The bytes that remain of this thread's stack. A host's thread may have very few.
std::size_t stack_left();

/// Throws unless that is enough to start a compile. What recurses as deep as a program is nested
/// also checks as it goes.
void require_stack_to_compile();

}  // namespace braze::runtime
