#include "braze/error.h"

#include <fmt/core.h>

#include <algorithm>
#include <string_view>
#include <utility>

namespace braze {
namespace {

constexpr std::string_view kBold = "1";
constexpr std::string_view kRed = "1;31";
constexpr std::string_view kGreen = "1;32";
constexpr std::string_view kCyan = "1;36";

std::string paint(std::string_view text, std::string_view style, bool colour) {
  return colour ? fmt::format("\x1b[{}m{}\x1b[0m", style, text) : std::string(text);
}

std::string location_of(const Place& place) {
  if (place.line > 0) return fmt::format("{}:{}:{}: ", place.file, place.line, place.column);
  return place.file.empty() ? "" : place.file + ": ";
}

/// Blanks up to the column. The line's own tabs are kept, so that the caret fits any tab width.
std::string indent_to(const Place& place) {
  std::string indent;
  for (const char byte : place.text) {
    if (std::ssize(indent) + 1 >= place.column) break;
    const bool continues_character = (byte & 0xc0) == 0x80;
    if (!continues_character) indent += byte == '\t' ? '\t' : ' ';
  }
  return indent;
}

std::string excerpt_of(const Place& place, bool colour) {
  if (place.line <= 0 || place.text.empty()) return "";
  const std::string caret = '^' + std::string(std::max(place.width, 1) - 1, '~');
  return fmt::format("{}\n{}{}\n", place.text, indent_to(place), paint(caret, kGreen, colour));
}

}  // namespace

Error::Error(Kind kind, std::string type, std::string message, std::vector<Place> places)
    : kind(kind), type(std::move(type)), message(std::move(message)), places(std::move(places)) {}

std::string Error::render(bool colour) const {
  const std::string summary = type + (type.empty() || message.empty() ? "" : ": ") + message;
  const Place first = places.empty() ? Place{} : places.front();
  std::string text = paint(location_of(first), kBold, colour) + paint("error: ", kRed, colour) +
                     paint(summary, kBold, colour) + '\n' + excerpt_of(first, colour);
  for (std::size_t i = 1; i < places.size(); ++i) {
    // Of a deep recursion, only both ends are of use.
    constexpr std::size_t kShownAtEachEnd = 10;
    if (i > kShownAtEachEnd && i + kShownAtEachEnd < places.size() - 1) {
      const std::size_t hidden = places.size() - kShownAtEachEnd - i;
      text += paint("note: ", kCyan, colour) + std::to_string(hidden) + " more calls\n";
      i += hidden;
    }
    const Place& caller = places[i];
    text += paint(location_of(caller), kBold, colour) + paint("note: ", kCyan, colour) +
            (caller.note.empty() ? "called here" : caller.note) + '\n';
  }
  return text;
}

}  // namespace braze
