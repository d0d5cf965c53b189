#include "ir/source.h"

#include <algorithm>
#include <string_view>

#include "ir/locator.h"

namespace braze::ir {
namespace {

int characters_in(std::string_view text) {
  const auto starts_character = [](char byte) { return (byte & 0xC0) != 0x80; };
  return static_cast<int>(std::count_if(text.begin(), text.end(), starts_character));
}

std::vector<std::uint32_t> line_starts_in(std::string_view text) {
  std::vector<std::uint32_t> starts{0};
  while (const std::size_t start = text.find('\n', starts.back()) + 1) starts.push_back(start);
  return starts;
}

}  // namespace

Place Locator::place_of(const SourceRange& range) {
  if (range.file == nullptr) return {};
  const std::string_view text = range.file->text;
  // The end of the file counts as the end of its last line.
  const std::size_t last = text.size() - (text.ends_with('\n') ? 1 : 0);
  const std::size_t begin = std::min<std::size_t>(range.begin, last);
  std::vector<std::uint32_t>& starts = line_starts_[range.file];
  if (starts.empty()) starts = line_starts_in(text);
  const auto next_line = std::ranges::upper_bound(starts, begin);
  const std::size_t line_begin = next_line[-1];
  const std::size_t line_end = std::min(text.find('\n', begin), text.size());
  const std::size_t end = std::clamp<std::size_t>(range.end, begin, line_end);
  return {.file = range.file->name,
          .line = static_cast<int>(next_line - starts.begin()),
          .column = 1 + characters_in(text.substr(line_begin, begin - line_begin)),
          .width = std::max(1, characters_in(text.substr(begin, end - begin))),
          .text = std::string(text.substr(line_begin, line_end - line_begin))};
}

std::vector<Place> Locator::places_of(const Origin& origin) {
  std::vector<Place> places;
  const Trace* callee = nullptr;
  for (const Trace* trace = origin.get(); trace != nullptr; trace = trace->caller.get()) {
    if (trace->range.file == nullptr) continue;
    places.push_back(place_of(trace->range));
    if (callee != nullptr) places.back().note = "in '" + callee->scope + "', called here";
    callee = trace;
  }
  return places;
}

Place place_of(const SourceRange& range) { return Locator().place_of(range); }
std::vector<Place> places_of(const Origin& origin) { return Locator().places_of(origin); }

}  // namespace braze::ir
