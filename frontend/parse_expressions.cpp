#include <fmt/core.h>

#include <array>

#include "frontend/parser.h"
#include "frontend/source_text.h"

namespace braze::frontend {
namespace {

using ast::Kind;
using ast::Node;

/// Of the binary operators that group from the left; 0 for any other token.
int precedence_of(const Token& token) {
  if (!token.is(Token::Kind::Symbol) || token.text.back() == '=') return 0;
  switch (token.text.front()) {
    case '|': return 1;
    case '^': return 2;
    case '&': return 3;
    case '<':
    case '>': return token.text.size() == 2 ? 4 : 0;
    case '+':
    case '-': return token.text.size() == 1 ? 5 : 0;
    case '*':
    case '/':
    case '%':
    case '@': return 6;
    default: return 0;
  }
}

void reject_starred(const Node& node) {
  if (node.is(Kind::Starred) || node.is(Kind::DoubleStarred)) {
    syntax_error(node.range, "cannot use a starred expression here");
  }
}

void check_argument_order(const ast::Nodes& arguments) {
  std::vector<std::string_view> keywords;
  bool after_mapping = false;
  for (const Node* argument : arguments) {
    if (argument->is(Kind::DoubleStarred)) {
      after_mapping = true;
    } else if (argument->is(Kind::Keyword)) {
      if (std::find(keywords.begin(), keywords.end(), argument->text) != keywords.end()) {
        syntax_error(argument->range, fmt::format("keyword argument repeated: {}", argument->text));
      }
      keywords.push_back(argument->text);
    } else if (after_mapping) {
      syntax_error(argument->range, "positional argument follows keyword argument unpacking");
    } else if (!keywords.empty() && !argument->is(Kind::Starred)) {
      syntax_error(argument->range, "positional argument follows keyword argument");
    }
  }
}

}  // namespace

bool Parser::at_expression() const {
  constexpr auto kOpeners =
      std::to_array<std::string_view>({"(", "[", "{", "-", "+", "~", "*", "...", "None", "True",
                                       "False", "not", "lambda", "await"});
  if (at(Token::Kind::Symbol)) {
    return std::find(kOpeners.begin(), kOpeners.end(), peek().text) != kOpeners.end();
  }
  return at(Token::Kind::Name) || at(Token::Kind::Number) || at(Token::Kind::StringStart);
}

const Node* Parser::expressions() {
  const Node* node = one_or_many(&Parser::starred_or_plain);
  reject_starred(*node);
  return node;
}

const Node* Parser::yield_or_expressions() {
  if (!at("yield")) return expressions();
  if (!context_.in_function) error("'yield' outside function");
  const Offset begin = advance().begin;
  if (accept("from")) return make(Kind::YieldFrom, begin, {expression()});
  return make(Kind::Yield, begin, {at_expression() ? expressions() : nullptr});
}

const Node* Parser::starred_or_named() {
  const Offset begin = here();
  return accept("*") ? make(Kind::Starred, begin, {expression()}) : named_expression();
}

const Node* Parser::starred_or_plain() { return at("*") ? starred_or_named() : expression(); }

const Node* Parser::named_expression() {
  if (!at(Token::Kind::Name) || !peek(1).is(":=")) return expression();
  const Node* variable = name();
  advance();
  return make(Kind::Walrus, variable->range.begin, {variable, expression()});
}

const Node* Parser::expression() {
  const Nesting nesting(*this);
  if (at("lambda")) return lambda();
  const Offset begin = here();
  const Node* value = disjunction();
  if (!accept("if")) return value;
  const Node* test = disjunction();
  expect("else");
  return make(Kind::Conditional, begin, {test, value, expression()});
}

const Node* Parser::lambda() {
  const Offset begin = advance().begin;
  const Node* signature = parameters(":");
  const bool was_in_function = std::exchange(context_.in_function, true);
  const Node* value = expression();
  context_.in_function = was_in_function;
  return make(Kind::Lambda, begin, {signature, value});
}

const Node* Parser::boolean_chain(Kind kind, std::string_view word, Rule operand) {
  const Offset begin = here();
  const Node* first = (this->*operand)();
  if (!at(word)) return first;
  Nodes operands{first};
  while (accept(word)) operands.push_back((this->*operand)());
  return make(kind, begin, std::move(operands));
}

const Node* Parser::disjunction() { return boolean_chain(Kind::Or, "or", &Parser::conjunction); }

const Node* Parser::conjunction() { return boolean_chain(Kind::And, "and", &Parser::inversion); }

const Node* Parser::inversion() {
  if (!at("not")) return comparison();
  const Nesting nesting(*this);
  const Offset begin = advance().begin;
  return make(Kind::Not, begin, {inversion()});
}

std::string_view Parser::comparison_operator() {
  if (accept("is")) return accept("not") ? "is not" : "is";
  if (accept("not")) {
    expect("in");
    return "not in";
  }
  const bool found = at("==") || at("!=") || at("<") || at("<=") || at(">") || at(">=") || at("in");
  return found ? advance().text : "";
}

const Node* Parser::comparison() {
  const Offset begin = here();
  const Node* first = binary();
  std::string_view op = comparison_operator();
  if (op.empty()) return first;
  Nodes chain{first};
  for (; !op.empty(); op = comparison_operator()) {
    chain.push_back(make(Kind::Operand, begin, {binary()}, op));
  }
  return make(Kind::Compare, begin, std::move(chain));
}

const Node* Parser::binary(int least_precedence) {
  const Offset begin = here();
  const Node* first = unary();
  if (precedence_of(peek()) < least_precedence) return first;
  Nodes chain{first};
  while (precedence_of(peek()) >= least_precedence) {
    const Token& op = advance();
    chain.push_back(make(Kind::Operand, begin, {binary(precedence_of(op) + 1)}, op.text));
  }
  return make(Kind::Binary, begin, std::move(chain));
}

const Node* Parser::unary() {
  const Nesting nesting(*this);
  const Offset begin = here();
  if (at("-") || at("+") || at("~")) {
    const std::string_view op = advance().text;
    return make(Kind::Unary, begin, {unary()}, op);
  }
  const Node* base = accept("await") ? make(Kind::Await, begin, {primary()}) : primary();
  if (!accept("**")) return base;
  return make(Kind::Binary, begin, {base, make(Kind::Operand, begin, {unary()}, "**")});
}

const Node* Parser::primary() {
  const Offset begin = here();
  const Node* node = atom();
  while (true) {
    if (accept(".")) {
      node = make(Kind::Attribute, begin, {node, name()});
    } else if (accept("(")) {
      node = make(Kind::Call, begin, arguments({node}));
    } else if (accept("[")) {
      const Node* key = one_or_many(&Parser::slice);
      if (key->is(Kind::Starred)) key = make(Kind::Tuple, key->range.begin, {key});
      expect("]");
      node = make(Kind::Subscript, begin, {node, key});
    } else {
      return node;
    }
  }
}

const Node* Parser::argument() {
  const Offset begin = here();
  if (accept("**")) return make(Kind::DoubleStarred, begin, {expression()});
  if (at(Token::Kind::Name) && peek(1).is("=")) {
    const std::string_view keyword = advance().text;
    advance();
    return make(Kind::Keyword, begin, {expression()}, keyword);
  }
  const bool is_first = tokens_[next_ - 1].is("(");
  const Node* value = starred_or_named();
  if (!at_comprehension()) return value;
  const Node* generator = make(Kind::Comprehension, begin, clauses(value), "(");
  if (!is_first || !at(")")) {
    syntax_error(generator->range, "generator expression must be parenthesized");
  }
  return generator;
}

ast::Nodes Parser::arguments(Nodes items) {
  items.reserve(4);
  items = list_until(")", &Parser::argument, std::move(items));
  check_argument_order(items);
  return items;
}

const Node* Parser::slice() {
  const Offset begin = here();
  const Node* start = at(":") ? nullptr : starred_or_named();
  if (!accept(":")) return start;
  if (start != nullptr) reject_starred(*start);
  const Node* stop = at_expression() ? expression() : nullptr;
  const Node* step = accept(":") && at_expression() ? expression() : nullptr;
  return make(Kind::Slice, begin, {start, stop, step});
}

const Node* Parser::atom() {
  const Offset begin = here();
  if (at(Token::Kind::Name)) return name();
  if (at(Token::Kind::Number)) return make(Kind::Number, begin, {}, advance().text);
  if (at(Token::Kind::StringStart)) return strings();
  if (at("(")) return parenthesised();
  if (at("[") || at("{")) return display();
  if (at("None") || at("True") || at("False") || at("...")) {
    return make(Kind::Singleton, begin, {}, advance().text);
  }
  expected("an expression");
}

const Node* Parser::parenthesised() {
  const Offset begin = advance().begin;
  if (accept(")")) return make(Kind::Tuple, begin);
  const Node* first = at("yield") ? yield_or_expressions() : starred_or_named();
  if (accept(",")) {
    return make(Kind::Tuple, begin, list_until(")", &Parser::starred_or_named, {first}));
  }
  reject_starred(*first);
  Nodes parts = at_comprehension() ? clauses(first) : Nodes();
  expect(")");
  return parts.empty() ? first : make(Kind::Comprehension, begin, std::move(parts), "(");
}

const Node* Parser::dict_item() {
  const Offset begin = here();
  if (accept("**")) return make(Kind::DoubleStarred, begin, {binary()});
  const Node* key = expression();
  expect(":");
  return make(Kind::Pair, begin, {key, expression()});
}

const Node* Parser::display() {
  const Token& opening = advance();
  const bool is_list = opening.is("[");
  const std::string_view closing = is_list ? "]" : "}";
  if (accept(closing)) return make(is_list ? Kind::List : Kind::Dict, opening.begin);

  const Node* first = !is_list && at("**") ? dict_item() : starred_or_named();
  if (!is_list && accept(":")) {
    reject_starred(*first);
    first = make(Kind::Pair, first->range.begin, {first, expression()});
  }
  if (at_comprehension()) {
    Nodes parts = clauses(first);
    expect(closing);
    return make(Kind::Comprehension, opening.begin, std::move(parts), opening.text);
  }
  end_item(*first, closing);
  if (first->is(Kind::Pair) || first->is(Kind::DoubleStarred)) {
    return make(Kind::Dict, opening.begin, list_until(closing, &Parser::dict_item, {first}));
  }
  return make(is_list ? Kind::List : Kind::Set, opening.begin,
              list_until(closing, &Parser::starred_or_named, {first}));
}

ast::Nodes Parser::clauses(const Node* element) {
  reject_starred(*element);
  Nodes result{element};
  while (at_comprehension()) {
    const Offset begin = here();
    const bool is_async = accept("async");
    expect("for");
    Nodes parts{targets()};
    expect("in");
    do {
      parts.push_back(disjunction());
    } while (accept("if"));
    Node* clause = make(Kind::Clause, begin, std::move(parts));
    clause->is_async = is_async;
    result.push_back(clause);
  }
  return result;
}

const Node* Parser::target() {
  const Offset begin = here();
  return accept("*") ? make(Kind::Starred, begin, {binary()}) : binary();
}

const Node* Parser::targets() {
  const Node* node = one_or_many(&Parser::target);
  check_target(*node);
  return node;
}

void Parser::check_target(const Node& target, std::string_view action) {
  if (target.is(Kind::Name) || target.is(Kind::Attribute) || target.is(Kind::Subscript)) return;
  if (!target.is(Kind::Tuple) && !target.is(Kind::List)) {
    syntax_error(target.range, fmt::format("cannot {} this expression", action));
  }
  int stars = 0;
  for (const Node* item : target.children) {
    const bool is_starred = item->is(Kind::Starred) && action != "delete";
    if (is_starred && ++stars > 1) {
      syntax_error(item->range, "multiple starred expressions in assignment");
    }
    check_target(is_starred ? (*item)[0] : *item, action);
  }
}

}  // namespace braze::frontend
