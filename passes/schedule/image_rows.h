#pragma once

#include <optional>

#include "passes/schedule/rewriting.h"

/// Kernels that make images row by row, and which rows of each other's images they read.
namespace braze::passes::scheduling {

/// A kernel's axes, in the order of its one result in memory.
struct ImageAxes {
  [[nodiscard]] std::int64_t height() const { return row.extent.constant(); }
  [[nodiscard]] std::int64_t row_elements() const {
    return (pixel.extent * channel.extent).constant();
  }

  Axis image;
  Axis row;
  Axis pixel;
  Axis channel;
};

/// Nothing, unless each row can be made by itself without repeating work.
std::optional<ImageAxes> image_axes_of(const ir::Kernel& kernel);

/// Row `y` of one image needs `count` rows of another, from `stride * y + first`, if they exist.
struct RowsRead {
  std::int64_t stride = 0;
  std::int64_t first = 0;
  std::int64_t count = 0;
};

/// What `reader` needs of the images in its buffer `slot`, if that is a few rows for each of its
/// own.
std::optional<RowsRead> rows_read_by(const ir::Kernel& reader, int slot, const ImageAxes& source);

/// An offset that `rows_read_by` has accepted, as a row and a place within that.
struct RowOffset {
  Sym row;
  Sym within;
};
RowOffset split_offset(const Sym& offset, const ImageAxes& reader, const ImageAxes& source);

}  // namespace braze::passes::scheduling
