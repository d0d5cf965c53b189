#include "frontend/parser.h"
#include "frontend/source_text.h"

namespace braze::frontend {

struct Parser::StringParts {
  Offset begin = 0;
  bool is_bytes = false;
  bool is_decoded = true;
  Nodes nodes;
  std::string text;  ///< What follows the last of `nodes`.
};

const ast::Node* Parser::strings() {
  StringParts parts{.begin = here(), .is_bytes = has_prefix(peek().text, 'b')};
  while (at(Token::Kind::StringStart)) {
    if (has_prefix(peek().text, 'b') != parts.is_bytes) {
      error("cannot mix bytes and nonbytes literals");
    }
    string_body(has_prefix(advance().text, 'r') || parts.is_bytes, parts);
    advance();
  }
  if (parts.is_bytes) return make(Kind::Unsupported, parts.begin, {}, "a bytes literal");
  if (!parts.is_decoded) {
    return make(Kind::Unsupported, parts.begin, {}, "a named or surrogate escape in a string");
  }
  if (parts.nodes.empty()) return make(Kind::String, parts.begin, {}, keep(std::move(parts.text)));
  flush_text(parts);
  return make(Kind::FString, parts.begin, std::move(parts.nodes));
}

void Parser::string_body(bool is_raw, StringParts& parts) {
  while (at(Token::Kind::StringText) || at("{")) {
    if (at("{")) {
      field(is_raw, parts);
      continue;
    }
    const Token& piece = advance();
    if (is_raw) {
      parts.text += piece.text;
    } else if (const auto value = unescape({&file_, piece.begin, piece.end()})) {
      parts.text += *value;
    } else {
      parts.is_decoded = false;
    }
  }
}

void Parser::field(bool is_raw, StringParts& parts) {
  const Offset begin = advance().begin;
  const Node* value = yield_or_expressions();
  const bool shows_source = accept("=");
  if (shows_source) parts.text += text_of({&file_, begin + 1, here()});
  flush_text(parts);

  std::string_view conversion = shows_source && at("}") ? "r" : "";
  if (accept("!")) {
    if (!at_word("r") && !at_word("s") && !at_word("a")) expected("'s', 'r' or 'a'");
    conversion = advance().text;
  }
  const Node* specification = nullptr;
  if (accept(":")) {
    StringParts inner{.begin = here()};
    string_body(is_raw, inner);
    flush_text(inner);
    parts.is_decoded = parts.is_decoded && inner.is_decoded;
    specification = make(Kind::FString, inner.begin, std::move(inner.nodes));
  }
  expect("}");
  parts.nodes.push_back(make(Kind::Field, begin, {value, specification}, conversion));
}

void Parser::flush_text(StringParts& parts) {
  if (parts.text.empty()) return;
  parts.nodes.push_back(make(Kind::String, parts.begin, {}, keep(std::exchange(parts.text, {}))));
}

}  // namespace braze::frontend
