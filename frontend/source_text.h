#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "ir/source.h"

namespace braze::frontend {

/// Of one file. Dense code takes some hundred times its size in memory.
constexpr std::size_t kMostSourceBytes = std::size_t{16} << 20;

[[noreturn]] void syntax_error(const ir::SourceRange& range, std::string message,
                               const char* type = "SyntaxError");

/// A file as `SourceFile` describes it, from the bytes that were saved.
ir::SourceFile decode_source(std::string name, std::string bytes);

/// Rejects punctuation, spaces and pictures beyond ASCII in what was lexed as an identifier.
void check_identifier(const ir::SourceRange& range);

/// The value of the text between a string's quotes. Empty if it has a surrogate or a named escape.
std::optional<std::string> unescape(const ir::SourceRange& range);

inline std::string_view text_of(const ir::SourceRange& range) {
  return std::string_view(range.file->text).substr(range.begin, range.end - range.begin);
}

}  // namespace braze::frontend
