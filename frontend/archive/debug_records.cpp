#include "frontend/archive/debug_records.h"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <optional>
#include <string>

#include "frontend/archive/pickle.h"
#include "ir/source.h"
#include "runtime/fail.h"
#include "runtime/text.h"

namespace braze::archive {
namespace {

/// The source of one function, or for a trace the Python stack of one operator.
struct Excerpt {
  std::string file;
  std::string text;
  std::int64_t first_line = 0;
  std::int64_t begin = 0;
  std::int64_t end = 0;
};

bool is_pytorchs(std::string file) {
  std::ranges::replace(file, '\\', '/');
  return file.find("-packages/torch/") != std::string::npos;
}

/// The records are (offset, ((text, file, line), begin, end)), each valid until the next offset.
/// Newer files put the lines of text, and the file's name, in a table.
Excerpt excerpt_at(const Pickled& root, std::size_t offset) {
  constexpr std::size_t kLongestText = 1 << 24;
  const bool has_table = root[0].is(Pickled::Kind::Plain);
  const Pickled* range = nullptr;
  for (const Pickled* record : (has_table ? root[2] : root).items) {
    if (std::cmp_less_equal((*record)[0].integer(), offset)) range = &(*record)[1];
  }
  if (range == nullptr) return {};
  const Pickled& source = (*range)[0];
  Excerpt excerpt{.first_line = static_cast<std::int32_t>(source[2].integer()),
                  .begin = (*range)[1].integer(),
                  .end = (*range)[2].integer()};
  if (has_table) {
    for (const Pickled* line : untagged(source[0]).items) {
      if (excerpt.text.size() < kLongestText) excerpt.text += root[1][line->integer()].text();
    }
    excerpt.file = root[1][source[1].integer()].text();
  } else if (source[1].value.is(Value::Tag::Str)) {
    excerpt.text = source[0].text();
    excerpt.file = source[1].text();
  }
  return excerpt;
}

/// The innermost of the author's frames, which read `FILE(LINE): FUNCTION`.
std::optional<Place> place_in_stack(llvm::StringRef stack) {
  std::optional<Place> innermost;
  for (const llvm::StringRef frame : llvm::split(stack, '\n')) {
    const auto [file, line] = frame.rsplit("): ").first.rsplit('(');
    Place place{.file = file.str(), .column = 1};
    if (!frame.contains("): ") || line.getAsInteger(10, place.line)) break;
    if (!is_pytorchs(place.file)) return place;
    if (!innermost) innermost = place;
  }
  return innermost;
}

std::optional<Place> place_in(const Excerpt& excerpt) {
  if (excerpt.file.empty() || excerpt.text.empty()) return std::nullopt;
  if (std::optional<Place> traced = place_in_stack(excerpt.text)) return traced;
  const ir::SourceFile file{excerpt.file, excerpt.text};
  Place place = ir::place_of(
      {&file, static_cast<std::uint32_t>(excerpt.begin), static_cast<std::uint32_t>(excerpt.end)});
  place.line = static_cast<int>(place.line + excerpt.first_line - 1);
  return place;
}

std::size_t offset_of(const Place& place, const std::string& code) {
  std::size_t offset = 0;
  for (int line = 1; line < place.line; ++line) offset = code.find('\n', offset) + 1;
  return offset + runtime::offset_of(place.text, place.column - 1);
}

std::optional<Place> original_of(const Zip& zip, const Place& place) try {
  const std::string prefix = zip.path().string() + '/';
  if (!place.file.starts_with(prefix)) return std::nullopt;
  const std::string record = place.file.substr(prefix.size());
  const Pickle records(zip.read(record + ".debug_pkl"));
  return place_in(excerpt_at(*records.root, offset_of(place, zip.read(record))));
} catch (const Error&) {
  // Records that are missing or damaged must not hide the error that is being reported.
  return std::nullopt;
}

}  // namespace

void relocate(const Zip& zip, std::vector<Place>& places) {
  std::vector<Place> moved;
  for (const Place& place : places) {
    if (place.file == zip.path().string()) continue;
    Place original = original_of(zip, place).value_or(place);
    original.note = place.note;
    const bool repeats =
        !moved.empty() && moved.back().file == original.file && moved.back().line == original.line;
    if (!repeats) moved.push_back(std::move(original));
  }
  const auto is_inside = [](const Place& place) { return is_pytorchs(place.file); };
  if (!std::ranges::all_of(moved, is_inside)) std::erase_if(moved, is_inside);
  if (moved.empty() && !places.empty()) moved.push_back({.file = zip.path().string()});
  places = std::move(moved);
}

}  // namespace braze::archive
