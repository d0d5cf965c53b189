#pragma once

#include "runtime/linked/parts.h"

namespace braze::runtime {

/// `open` gives the device for the machine that the image asks for, or throws.
std::unique_ptr<Library> read_image(const LinkedParts& parts, DeviceOpener open);

}  // namespace braze::runtime
