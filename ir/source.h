#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "braze/error.h"

namespace braze::ir {

struct SourceFile {
  std::string name;
  std::string text;  ///< UTF-8 without a byte order mark; lines end in '\n'.
  bool is_prelude = false;
};

/// Bytes of a file that outlives the range.
struct SourceRange {
  const SourceFile* file = nullptr;
  std::uint32_t begin = 0;
  std::uint32_t end = 0;
};

/// A place in the user's source and the calls that led there.
struct Trace {
  SourceRange range;
  std::string scope;  ///< The submodule or function that `range` lies in.
  std::shared_ptr<const Trace> caller;
};
using Origin = std::shared_ptr<const Trace>;

Place place_of(const SourceRange& range);
/// Innermost first. Each caller's note names the scope that it called.
std::vector<Place> places_of(const Origin& origin);

}  // namespace braze::ir
