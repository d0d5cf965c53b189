#pragma once

#include <optional>
#include <string>

#include "codegen/cuda/printer.h"
#include "codegen/cuda/tiling.h"

/// The lambdas that fill the holes of the skeletons in device/, and the grid around them.
namespace braze::codegen::cuda {

/// Axes that count as one: a product's rows, say, whether those are tokens or a batch of pixels.
struct Dimension {
  explicit Dimension(ir::Axes axes);

  [[nodiscard]] ir::Sym tiles() const { return ceil_div(extent, tile); }
  /// About how far a step along it moves `offset`. Infinite where it has no steps or moves nothing.
  [[nodiscard]] double stride_in(const ir::Sym& offset) const;
  /// `value` at the `position` of this dimension.
  [[nodiscard]] ir::Expr at(const ir::Expr& value, const ir::Sym& position) const;

  ir::Axes axes;
  ir::Sym extent;
  int tile = 1;
  /// Text for the number of the current tile.
  std::string current = "0";
};

/// The half that `factor` widens, if tensor cores take it.
std::optional<DType> tensor_core_source(const ir::Expr& factor, int architecture);

/// An operand of a product of tiles.
struct Factor {
  /// `value` is taken as an `element`, which is its own dtype or the half that it widens.
  Factor(const ir::Expr& value, DType element, const Dimension& outer, const Dimension& depth);

  ir::Expr value;
  Dimension outer;
  Dimension depth;
  TileShape shape;
};

class HoleWriter {
 public:
  /// Starts the work of one block: a batch's element, and a tile of each of `rows` and `columns`.
  HoleWriter(const ir::Kernel& kernel, const Dimension& batch, Dimension& rows, Dimension& columns,
             const ir::Sym& steps);

  /// Writes the type `type` of the factor's tiles, and `name(step, outer, depth)` to load them.
  void write_load(const std::string& name, const std::string& type, const Factor& factor);
  /// Writes `name(step, row, key, ...)`, which gives `value`, or `outside` past either end.
  /// If there is a `product`, it is a last parameter.
  void write_element(const std::string& name, const ir::Expr& value, const ir::Expr& outside,
                     const Dimension& rows, const Dimension& keys, const ir::Expr& product = {});
  /// Writes `finish(row, chunk, sums)`, which runs the stores, and gives the width of its chunks.
  int write_finish(const Dimension& rows, const Dimension& columns, DType sum);

  void write_alias(const std::string& name, const std::string& type);
  /// Ends the kernel with a call of `skeleton`, on the number of steps and then on `holes`.
  KernelSource finish(const std::string& name, const std::string& skeleton, std::string_view holes,
                      int threads, int shared_bytes);

 private:
  void open_lambda(const std::string& name, std::string_view parameters, std::string_view result);
  /// The position of the chunk that `local` numbers within the current tile, after code that runs
  /// `leave` if it lies past the end.
  ir::Sym enter(const Dimension& dimension, std::string_view local, int width,
                std::string_view leave);

  const ir::Kernel& kernel_;
  Printer printer_;
  Dimension batch_;
  ir::Sym batch_index_;
  ir::Sym steps_;
  ir::Sym blocks_;
};

}  // namespace braze::codegen::cuda
