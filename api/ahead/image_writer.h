#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "runtime/linked/image.h"

namespace braze::api {

/// See runtime/linked/image.h. It points into the storages that it was made from.
struct Image {
  using Block = std::vector<std::span<const std::byte>>;

  std::string bytes;
  std::vector<Block> blocks;        ///< Each piece is to be padded to `padded_size`.
  std::vector<std::string> tables;  ///< The topics of the builtins that it imports.
};

constexpr std::size_t padded_size(std::size_t bytes) {
  constexpr std::size_t kUnit = runtime::image::kAlignment;
  return bytes == 0 ? kUnit : (bytes + kUnit - 1) / kUnit * kUnit;
}

/// What a backend gives for the kernel that a library will have at `position`, which outlives it.
inline runtime::CompiledKernel placeholder_at(const std::size_t& position) {
  return {.closure = &position};
}
inline std::size_t position_of(const runtime::CompiledKernel& placeholder) {
  return *static_cast<const std::size_t*>(placeholder.closure);
}

Image write_image(const runtime::image::Machine& machine,
                  const runtime::Library::Contents& contents);

}  // namespace braze::api
