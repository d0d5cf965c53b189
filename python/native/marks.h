#pragma once

#include <cstdint>

namespace braze::python {

/// Makes a storage that `braze._watch` has just marked as copy-on-write as safe to use as any.
///
/// PyTorch 2.14 keeps in such a storage a function that clears the mark before the next write. That
/// fails an assertion once `resize_` has given the storage new memory, and inside `parallel_for`,
/// and it frees the mark twice if two threads meet in it. So another takes its place, which calls
/// it only when that is safe. A PyTorch without that function is left alone.
///
/// `storage` is the address of a `c10::StorageImpl`, and `data` that of its bytes.
void secure_mark(std::uintptr_t storage, std::uintptr_t data);

}  // namespace braze::python
