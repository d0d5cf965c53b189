#pragma once

namespace braze {

/// If a destructor could not give something back to the GPU's driver, throws that `Error`, once.
/// Nothing else reports it, as no result depends on it.
void check_cleanup();

}  // namespace braze
