#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "ir/source.h"

namespace braze::frontend {

struct Token {
  enum class Kind : std::uint8_t {
    Name,
    Symbol,  ///< An operator, a delimiter or a reserved word.
    Number,
    StringStart,  ///< The prefix and the opening quotes.
    StringText,   ///< Undecoded. In an f-string, the tokens of fields lie between such pieces.
    StringEnd,
    Newline,
    Indent,
    Dedent,
    BadIndent,  ///< The text is a message, which waits until the lines above have been parsed.
    End,
  };

  Kind kind;
  std::uint32_t begin;
  std::string_view text;

  [[nodiscard]] std::uint32_t end() const {
    return begin + static_cast<std::uint32_t>(text.size());
  }
  [[nodiscard]] bool is(Kind expected) const { return kind == expected; }
  [[nodiscard]] bool is(std::string_view symbol) const {
    return kind == Kind::Symbol && text == symbol;
  }
};

/// The tokens of a file, the last of which is `End`. Brackets and indents are balanced.
std::vector<Token> tokenize(const ir::SourceFile& file);

/// Whether a `StringStart` has this lower-case letter in its prefix, in either case.
bool has_prefix(std::string_view start, char letter);

}  // namespace braze::frontend
