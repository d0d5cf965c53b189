#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "api/ahead/workshop.h"
#include "codegen/llvm/cpu.h"

namespace braze::api {

/// A constant with a name for the linker: either bytes or pointers.
struct Datum {
  std::string symbol;
  std::vector<std::span<const std::byte>> pieces;  ///< Each is padded to `padded_size`.
  std::vector<std::string> pointers;               ///< To symbols. An empty one is null.
  /// To be placed after all else, where its size takes nothing out of the code's reach.
  bool is_large = false;
};

/// Writes an ELF object straight from the pieces. An assembler would first copy them all.
void write_data_object(Workshop::File file, codegen::Family family, std::span<const Datum> data);

}  // namespace braze::api
