#include "frontend/lexer.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "frontend/source_text.h"

namespace braze::frontend {
namespace {

using Kind = Token::Kind;

// CPython's limits.
constexpr std::size_t kMaxBrackets = 200;
constexpr std::size_t kMaxIndents = 100;

constexpr auto kReservedWords = std::to_array<std::string_view>(
    {"False", "None",     "True",  "and",    "as",   "assert", "async",  "await",    "break",
     "class", "continue", "def",   "del",    "elif", "else",   "except", "finally",  "for",
     "from",  "global",   "if",    "import", "in",   "is",     "lambda", "nonlocal", "not",
     "or",    "pass",     "raise", "return", "try",  "while",  "with",   "yield"});

char lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }
bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_ascii(char c) { return (c & 0x80) == 0; }
bool is_quote(char c) { return c == '"' || c == '\''; }
bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\f'; }
bool starts_name(char c) {
  return (lower(c) >= 'a' && lower(c) <= 'z') || c == '_' || !is_ascii(c);
}
bool continues_name(char c) { return starts_name(c) || is_digit(c); }

bool is_digit_in(int base, char c) {
  return is_digit(c) ? c - '0' < base : base == 16 && lower(c) >= 'a' && lower(c) <= 'f';
}

bool is_reserved(std::string_view word) {
  return std::any_of(kReservedWords.begin(), kReservedWords.end(), [&](std::string_view reserved) {
    return reserved.front() == word.front() && reserved == word;
  });
}

bool is_string_prefix(std::string_view word) {
  const bool is_raw = has_prefix(word, 'r');
  const bool has_type = has_prefix(word, 'b') || has_prefix(word, 'f');
  if (word.size() == 2) return is_raw && has_type;
  return word.size() == 1 && (is_raw || has_type || has_prefix(word, 'u'));
}

class Lexer {
 public:
  explicit Lexer(const ir::SourceFile& file) : file_(file), text_(file.text) {}

  std::vector<Token> run() {
    tokens_.reserve(text_.size() / 4);
    while (start_line()) {
      for (skip_space(); peek() != '\n' && !at_end(); skip_space()) lex_token();
      emit(Kind::Newline, position_);
    }
    for (; indents_.size() > 1; indents_.pop_back()) emit(Kind::Dedent, position_);
    emit(Kind::End, position_);
    return std::move(tokens_);
  }

 private:
  /// Measured twice, since a block's meaning must not depend on how wide a tab is.
  struct Indentation {
    int columns = 0;
    int characters = 0;
  };

  struct Quoting {
    std::uint32_t begin;
    std::string_view quote;
    bool is_raw;
    bool is_formatted;
  };

  [[nodiscard]] bool at_end() const { return position_ >= text_.size(); }
  [[nodiscard]] char peek(std::size_t ahead = 0) const {
    return position_ + ahead < text_.size() ? text_[position_ + ahead] : '\0';
  }
  [[nodiscard]] std::string_view since(std::uint32_t begin) const {
    return text_.substr(begin, position_ - begin);
  }
  [[nodiscard]] bool at(std::string_view text) const {
    return peek() == text.front() && text_.substr(position_).starts_with(text);
  }
  void emit(Kind kind, std::uint32_t begin) { tokens_.push_back({kind, begin, since(begin)}); }
  void take(Kind kind, std::size_t length) {
    position_ += length;
    emit(kind, position_ - length);
  }
  [[noreturn]] void error(std::uint32_t at, std::string message,
                          const char* type = "SyntaxError") const {
    syntax_error({&file_, at, at + 1}, std::move(message), type);
  }

  void skip_comment() { position_ = std::min(text_.find('\n', position_), text_.size()); }

  /// Moves to the first token of the next line that has one, if there is such a line.
  bool start_line() {
    while (!at_end()) {
      Indentation indentation;
      for (; is_blank(peek()); ++position_) {
        indentation.columns += peek() == '\t' ? 8 - indentation.columns % 8 : 1;
        ++indentation.characters;
        if (peek() == '\f') indentation = {};
      }
      skip_space();
      if (at_end()) break;
      if (peek() != '\n') {
        indent_to(indentation);
        return true;
      }
      ++position_;
    }
    return false;
  }

  void indent_to(Indentation line) {
    bool is_consistent = line.characters > indents_.back().characters;
    if (line.columns > indents_.back().columns) {
      if (indents_.size() == kMaxIndents) {
        error(position_,
              fmt::format("too many levels of indentation: the limit is {}", kMaxIndents),
              "IndentationError");
      }
      indents_.push_back(line);
      emit(Kind::Indent, position_);
    } else {
      for (; line.columns < indents_.back().columns; indents_.pop_back()) {
        emit(Kind::Dedent, position_);
      }
      if (line.columns != indents_.back().columns) {
        tokens_.push_back(
            {Kind::BadIndent, position_, "unindent does not match any outer indentation level"});
      }
      is_consistent = line.characters == indents_.back().characters;
    }
    if (!is_consistent) {
      tokens_.push_back(
          {Kind::BadIndent, position_, "inconsistent use of tabs and spaces in indentation"});
    }
  }

  void skip_space() {
    while (true) {
      const char c = peek();
      if (is_blank(c) || (c == '\n' && !brackets_.empty())) {
        ++position_;
      } else if (c == '#') {
        skip_comment();
      } else if (c == '\\') {
        if (peek(1) != '\n') {
          error(position_, "unexpected character after line continuation character");
        }
        if (peek(2) == '\0') {
          error(position_, "unexpected end of file after line continuation character");
        }
        position_ += 2;
      } else {
        break;
      }
    }
    if (at_end() && !brackets_.empty()) {
      error(brackets_.back(), fmt::format("'{}' was never closed", text_[brackets_.back()]));
    }
  }

  void lex_token() {
    const char c = peek();
    if (starts_name(c)) {
      lex_word();
    } else if (is_digit(c) || (c == '.' && is_digit(peek(1)))) {
      lex_number();
    } else if (is_quote(c)) {
      lex_string(position_);
    } else {
      lex_symbol();
    }
  }

  void lex_word() {
    const std::uint32_t begin = position_;
    while (continues_name(peek())) ++position_;
    const std::string_view word = since(begin);
    if (is_quote(peek()) && is_string_prefix(word)) return lex_string(begin);
    if (!std::all_of(word.begin(), word.end(), is_ascii)) {
      check_identifier({&file_, begin, position_});
    }
    emit(is_reserved(word) ? Kind::Symbol : Kind::Name, begin);
  }

  void skip_digits(int base) {
    while (is_digit_in(base, peek(peek() == '_' ? 1 : 0))) ++position_;
  }

  void lex_number() {
    const std::uint32_t begin = position_;
    const std::size_t prefix = std::string_view("box").find(lower(peek(1)));
    if (peek() == '0' && prefix != std::string_view::npos) {
      position_ += 2;
      skip_digits(std::array{2, 8, 16}.at(prefix));
      if (position_ == begin + 2) error(begin, "invalid number literal");
    } else {
      skip_decimal();
    }
    // `1if x else 2` is valid.
    const auto follows = [&](std::string_view word) { return at(word); };
    if (continues_name(peek()) &&
        std::none_of(kReservedWords.begin(), kReservedWords.end(), follows)) {
      error(begin, "invalid number literal");
    }
    emit(Kind::Number, begin);
  }

  void skip_decimal() {
    const std::uint32_t begin = position_;
    skip_digits(10);
    const std::uint32_t integer_end = position_;
    if (peek() == '.') {
      ++position_;
      if (is_digit(peek())) skip_digits(10);
    }
    const int sign = peek(1) == '+' || peek(1) == '-' ? 1 : 0;
    if (lower(peek()) == 'e' && is_digit(peek(1 + sign))) {
      position_ += 1 + sign;
      skip_digits(10);
    }
    if (lower(peek()) == 'j') ++position_;
    if (position_ == integer_end && text_[begin] == '0' &&
        since(begin).find_first_not_of("0_") != std::string_view::npos) {
      error(begin, "leading zeros in decimal integer literals are not permitted");
    }
  }

  void lex_symbol() {
    const char c = peek();
    std::size_t length = 1;
    switch (c) {
      case '(':
      case '[':
      case '{': open_bracket(); break;
      case ')':
      case ']':
      case '}': close_bracket(); break;
      case ',':
      case ';':
      case '~': break;
      case '.': length = at("...") ? 3 : 1; break;
      case '*':
      case '/':
      case '<':
      case '>':
        if (peek(1) == c) ++length;
        [[fallthrough]];
      case '+':
      case '-':
      case '%':
      case '&':
      case '|':
      case '^':
      case '@':
      case '=':
      case '!':
      case ':':
        if (peek(length) == '=' || at("->")) ++length;
        break;
      default:
        error(position_, c > ' ' && c <= '~' ? fmt::format("invalid character '{}'", c)
                                             : fmt::format("invalid character U+{:04X}", int{c}));
    }
    take(Kind::Symbol, length);
  }

  void open_bracket() {
    if (brackets_.size() == kMaxBrackets) {
      error(position_, fmt::format("too many nested parentheses: the limit is {}", kMaxBrackets));
    }
    brackets_.push_back(position_);
  }

  void close_bracket() {
    if (brackets_.empty()) error(position_, fmt::format("unmatched '{}'", peek()));
    const char opening = text_[brackets_.back()];
    if (std::string_view("([{").find(opening) != std::string_view(")]}").find(peek())) {
      error(position_,
            fmt::format("closing parenthesis '{}' does not match opening parenthesis '{}'", peek(),
                        opening));
    }
    brackets_.pop_back();
  }

  void lex_string(std::uint32_t begin) {
    const std::string_view prefix = since(begin);
    const std::size_t length = peek(1) == peek() && peek(2) == peek() ? 3 : 1;
    const Quoting quoting{begin, text_.substr(position_, length), has_prefix(prefix, 'r'),
                          has_prefix(prefix, 'f')};
    position_ += length;
    emit(Kind::StringStart, begin);
    lex_string_body(quoting, false);
    take(Kind::StringEnd, length);
  }

  /// Stops at the closing quote, or at the brace that ends a format specification.
  void lex_string_body(const Quoting& quoting, bool in_specification) {
    while (true) {
      const std::uint32_t begin = position_;
      skip_string_text(quoting);
      const bool is_brace = !at(quoting.quote);
      const bool is_doubled = is_brace && !in_specification && peek(1) == peek();
      if (is_doubled) ++position_;
      if (position_ > begin) emit(Kind::StringText, begin);
      if (is_doubled) {
        ++position_;
      } else if (peek() == '{') {
        lex_field(quoting);
      } else if (is_brace && !in_specification) {
        error(position_, "f-string: single '}' is not allowed");
      } else {
        return;
      }
    }
  }

  void skip_string_text(const Quoting& quoting) {
    const auto is_brace = [&](char c) { return quoting.is_formatted && (c == '{' || c == '}'); };
    for (; !at(quoting.quote) && !is_brace(peek()); ++position_) {
      if (at_end() || (peek() == '\n' && quoting.quote.size() == 1)) {
        error(quoting.begin, "unterminated string literal");
      }
      if (peek() != '\\') continue;
      if (quoting.is_formatted && !quoting.is_raw && at("\\N{")) {
        position_ = std::min(text_.find_first_of("}\n", position_), text_.size());
      } else if (!is_brace(peek(1))) {
        ++position_;
      }
    }
  }

  void lex_field(const Quoting& quoting) {
    lex_symbol();
    const std::size_t depth = brackets_.size();
    for (skip_space(); brackets_.size() > depth || (peek() != '}' && peek() != ':'); skip_space()) {
      lex_token();
    }
    if (peek() == ':') {
      take(Kind::Symbol, 1);
      lex_string_body(quoting, true);
      if (peek() != '}') error(position_, "f-string: expecting '}'");
    }
    lex_symbol();
  }

  const ir::SourceFile& file_;
  std::string_view text_;
  std::uint32_t position_ = 0;
  std::vector<Token> tokens_;
  std::vector<Indentation> indents_{{}};
  std::vector<std::uint32_t> brackets_;  ///< Where each open one is.
};

}  // namespace

std::vector<Token> tokenize(const ir::SourceFile& file) { return Lexer(file).run(); }

bool has_prefix(std::string_view start, char letter) {
  return std::any_of(start.begin(), start.end(), [&](char c) { return lower(c) == letter; });
}

}  // namespace braze::frontend
