#pragma once

#include <cstddef>

/// The checked mode, which $BRAZE_GUARD_PAGES switches on, as no sanitizer sees into generated
/// code. Each buffer then has pages of its own between two that cannot be touched. It ends at the
/// second, or with the value "before" starts at the first. Its bytes start as 0xFF, which is a NaN,
/// and a write to the rest of its pages aborts the process when it is freed.
namespace braze::runtime {

bool has_guard_pages();

void* take_guarded(std::size_t bytes);
void give_back_guarded(void* buffer, std::size_t bytes) noexcept;

}  // namespace braze::runtime
