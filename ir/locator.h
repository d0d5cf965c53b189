#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "ir/source.h"

namespace braze::ir {

/// Finds places as `place_of` and `places_of` do, but searches each file for its lines only once.
/// The files outlive it.
class Locator {
 public:
  Place place_of(const SourceRange& range);
  std::vector<Place> places_of(const Origin& origin);

 private:
  std::unordered_map<const SourceFile*, std::vector<std::uint32_t>> line_starts_;
};

}  // namespace braze::ir
