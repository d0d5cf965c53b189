#pragma once

#include <memory>

#include "runtime/library.h"

/// This folder is the part of the runtime that only compiled libraries have.
namespace braze::runtime {

/// The model that was linked with this runtime. Throws an `Error` if this machine cannot run it.
std::unique_ptr<Library> load_linked_library();

}  // namespace braze::runtime
