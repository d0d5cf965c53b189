#include "frontend/parser.h"

namespace braze::frontend {

using ast::Node;

/// `match` is no reserved word, but no simple statement ends in a colon.
bool Parser::at_match_statement() const {
  if (!at_word("match")) return false;
  std::size_t ahead = 1;
  while (!peek(ahead).is(Token::Kind::Newline)) ++ahead;
  return peek(ahead - 1).is(":");
}

const Node* Parser::match_statement() {
  const Offset begin = advance().begin;
  const Node* subject = one_or_many(&Parser::starred_or_named);
  expect(":");
  if (!accept(Token::Kind::Newline) || !accept(Token::Kind::Indent)) {
    error("expected an indented block", "IndentationError");
  }
  return make(Kind::Match, begin, {subject, cases()});
}

const Node* Parser::cases() {
  const Nesting nesting(*this);
  if (!at_word("case")) expected("'case'");
  const Offset begin = advance().begin;
  const Node* shape = one_or_many(&Parser::sequence_item_pattern, Kind::MatchSequence);
  if (shape->is(Kind::Starred)) expected("','");
  return make(Kind::Case, begin,
              {shape, accept("if") ? named_expression() : nullptr, block(),
               accept(Token::Kind::Dedent) ? nullptr : cases()});
}

const Node* Parser::sequence_item_pattern() {
  const Offset begin = here();
  return accept("*") ? make(Kind::Starred, begin, {capture_pattern()}) : pattern();
}

const Node* Parser::pattern() {
  const Offset begin = here();
  const Node* choice = boolean_chain(Kind::MatchOr, "|", &Parser::closed_pattern);
  return accept("as") ? make(Kind::MatchAs, begin, {choice, name()}) : choice;
}

const Node* Parser::closed_pattern() {
  const Offset begin = here();
  if (at(Token::Kind::Name)) return named_pattern();
  if (accept("[")) {
    return make(Kind::MatchSequence, begin, list_until("]", &Parser::sequence_item_pattern));
  }
  if (accept("{")) {
    return make(Kind::MatchMapping, begin, list_until("}", &Parser::mapping_item_pattern));
  }
  if (accept("(")) {
    Nodes items = list_until(")", &Parser::sequence_item_pattern);
    const bool is_group =
        items.size() == 1 && !tokens_[next_ - 2].is(",") && !items[0]->is(Kind::Starred);
    return is_group ? items[0] : make(Kind::MatchSequence, begin, std::move(items));
  }
  constexpr int kTighterThanOr = 2;
  return make(Kind::MatchValue, begin, {binary(kTighterThanOr)});
}

const Node* Parser::named_pattern() {
  if (!peek(1).is(".") && !peek(1).is("(")) return capture_pattern();
  const Offset begin = here();
  const Node* value = name();
  while (accept(".")) value = make(Kind::Attribute, begin, {value, name()});
  if (!accept("(")) return make(Kind::MatchValue, begin, {value});
  return make(Kind::MatchClass, begin, list_until(")", &Parser::class_argument_pattern, {value}));
}

const Node* Parser::capture_pattern() {
  const Node* variable = name();
  return make(Kind::MatchAs, variable->range.begin,
              {nullptr, variable->text == "_" ? nullptr : variable});
}

const Node* Parser::class_argument_pattern() {
  if (!peek(1).is("=")) return pattern();
  const Offset begin = here();
  const std::string_view attribute = identifier();
  advance();
  return make(Kind::Keyword, begin, {pattern()}, attribute);
}

const Node* Parser::mapping_item_pattern() {
  const Offset begin = here();
  if (accept("**")) return make(Kind::DoubleStarred, begin, {capture_pattern()});
  const Node* key = binary();
  expect(":");
  return make(Kind::Pair, begin, {key, pattern()});
}

}  // namespace braze::frontend
