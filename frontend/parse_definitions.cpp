#include "frontend/parser.h"
#include "frontend/source_text.h"
#include "ir/source_graph.h"

namespace braze::frontend {
namespace {

using ast::Node;
using Passing = ir::source::Parameter::Kind;

Passing passing_of(const Node& parameter) { return static_cast<Passing>(parameter.parameter_kind); }

/// Checks that `parameter` may come straight after `previous`, which may be null.
void check_parameter(const Node& parameter, const Node* previous) {
  const Passing passing = passing_of(parameter);
  const bool has_default = parameter.optional(1) != nullptr;
  if (has_default && (passing == Passing::Star || passing == Passing::StarStar)) {
    syntax_error(parameter.range, "a starred parameter cannot have a default value");
  }
  if (previous == nullptr) return;
  if (passing_of(*previous) == Passing::StarStar) {
    syntax_error(parameter.range, "parameters cannot follow the '**' parameter");
  }
  if (passing == Passing::Plain && !has_default && previous->optional(1) != nullptr) {
    syntax_error(parameter.range, "parameter without a default follows parameter with a default");
  }
}

}  // namespace

const Node* Parser::definition() {
  const Offset begin = here();
  Nodes decorators;
  while (accept("@")) {
    decorators.push_back(named_expression());
    if (!accept(Token::Kind::Newline)) expected("the end of the line");
  }
  const Node* group = make(Kind::Group, begin, std::move(decorators));
  return at("class") ? class_definition(group) : function_definition(group);
}

const Node* Parser::function_definition(const Node* decorators) {
  const Offset begin = here();
  const bool is_async = accept("async");
  expect("def");
  const std::string_view title = peek().text;
  const Node* variable = name();
  skip_type_parameters();
  expect("(");
  const Node* signature = parameters(")");
  if (accept("->")) annotation();
  const Context outer =
      std::exchange(context_, {.in_function = true, .class_name = context_.class_name});
  Node* function = make(Kind::Function, begin, {signature, block(), variable, decorators}, title);
  function->is_async = is_async;
  context_ = outer;
  return function;
}

const Node* Parser::class_definition(const Node* decorators) {
  const Offset begin = advance().begin;
  const std::string_view title = peek().text;
  const Node* variable = name();
  skip_type_parameters();
  const Node* bases = make(Kind::Group, begin, accept("(") ? arguments({}) : Nodes());
  const Context outer = std::exchange(context_, {.class_name = title});
  const Node* body = block();
  context_ = outer;
  return make(Kind::Class, begin, {bases, body, variable, decorators}, title);
}

const Node* Parser::parameters(std::string_view closing) {
  const Offset begin = here();
  std::vector<Node*> list;
  Passing unstarred = Passing::Plain;
  const auto add = [&](Passing passing) {
    const Node* variable = name();
    const std::string_view type = closing == ")" && accept(":") ? annotation() : "";
    Node* parameter = make(Kind::Parameter, variable->range.begin,
                           {variable, accept("=") ? expression() : nullptr}, type);
    parameter->parameter_kind = static_cast<std::uint8_t>(passing);
    check_parameter(*parameter, list.empty() ? nullptr : list.back());
    list.push_back(parameter);
  };
  while (!accept(closing)) {
    if (unstarred == Passing::Plain && !list.empty() &&
        passing_of(*list.front()) == Passing::Plain && passing_of(*list.back()) == Passing::Plain &&
        accept("/")) {
      for (Node* earlier : list) {
        earlier->parameter_kind = static_cast<std::uint8_t>(Passing::PositionalOnly);
      }
    } else if (unstarred == Passing::Plain && accept("*")) {
      unstarred = Passing::KeywordOnly;
      if (!at(",") || !peek(1).is(Token::Kind::Name)) add(Passing::Star);
    } else {
      add(accept("**") ? Passing::StarStar : unstarred);
    }
    if (!accept(",") && !at(closing)) expect(closing);
  }
  return make(Kind::Group, begin, Nodes(list.begin(), list.end()));
}

std::string_view Parser::annotation() {
  const Offset begin = here();
  accept("*");
  expression();
  return text_of({&file_, begin, taken_end_});
}

void Parser::skip_type_parameters() {
  if (!accept("[")) return;
  do {
    if (!accept("*")) accept("**");
    identifier();
    if (accept(":")) annotation();
    if (accept("=")) annotation();
  } while (accept(",") && !at("]"));
  expect("]");
}

}  // namespace braze::frontend
