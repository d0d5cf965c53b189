#pragma once

#include <vector>

#include "braze/error.h"
#include "frontend/archive/zip.h"

namespace braze::archive {

/// Moves places in an archive's serialised code to the author's source, as far as the archive
/// records that. Those inside PyTorch's own files go, if any other is left.
void relocate(const Zip& zip, std::vector<Place>& places);

}  // namespace braze::archive
