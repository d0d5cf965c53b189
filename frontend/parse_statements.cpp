#include <fmt/core.h>

#include "frontend/parser.h"
#include "frontend/source_text.h"

namespace braze::frontend {
namespace {

using ast::Kind;
using ast::Node;

bool is_augmented_assignment(const Token& token) {
  return token.is(Token::Kind::Symbol) && token.text.size() > 1 && token.text.back() == '=' &&
         (token.text.size() == 3 || token.text.find_first_of("=!<>:") != 0);
}

void check_single_target(const Node& target, const char* statement) {
  if (!target.is(Kind::Name) && !target.is(Kind::Attribute) && !target.is(Kind::Subscript)) {
    syntax_error(target.range, fmt::format("illegal target for {}", statement));
  }
}

}  // namespace

void Parser::statement(Nodes& out) {
  if (at(Token::Kind::Indent)) error("unexpected indent", "IndentationError");
  if (const Node* compound = compound_statement()) {
    out.push_back(compound);
  } else {
    simple_statements(out);
  }
}

void Parser::simple_statements(Nodes& out) {
  do {
    out.push_back(simple_statement());
  } while (accept(";") && !at(Token::Kind::Newline));
  if (!accept(Token::Kind::Newline)) expected("the end of the statement");
}

const Node* Parser::simple_statement() {
  const Offset begin = here();
  if (at("return") || at("raise") || at("break") || at("continue")) return jump();
  if (at("global") || at("nonlocal")) return declaration();
  if (at("from")) return import_from();
  if (accept("pass")) return make(Kind::Pass, begin);
  if (accept("import")) {
    Nodes imports{import()};
    while (accept(",")) imports.push_back(import());
    return make(Kind::Group, begin, std::move(imports));
  }
  if (accept("assert")) {
    return make(Kind::Assert, begin, {expression(), accept(",") ? expression() : nullptr});
  }
  if (accept("del")) {
    const Node* doomed = one_or_many(&Parser::target);
    check_target(*doomed, "delete");
    return make(Kind::Delete, begin, {doomed});
  }
  if (at_word("type") && peek(1).is(Token::Kind::Name)) {
    advance();
    const Node* alias = name();
    skip_type_parameters();
    expect("=");
    // Python evaluates an alias lazily, and only annotations use it: its text can stand for it.
    const Node* value = make(Kind::String, begin, {}, annotation());
    return make(Kind::Assign, begin, {value, alias});
  }
  return assignment();
}

const Node* Parser::jump() {
  const Offset begin = here();
  if (at("return")) {
    if (!context_.in_function) error("'return' outside function");
    advance();
    return make(Kind::Return, begin, {at_expression() ? expressions() : nullptr});
  }
  if (accept("raise")) {
    const Node* exception = at_expression() ? expression() : nullptr;
    if (exception != nullptr && accept("from")) expression();
    return make(Kind::Raise, begin, {exception});
  }
  if (!context_.in_loop) error(fmt::format("'{}' outside loop", peek().text));
  return make(advance().is("break") ? Kind::Break : Kind::Continue, begin);
}

const Node* Parser::declaration() {
  const Token& word = advance();
  Nodes names{name()};
  while (accept(",")) names.push_back(name());
  return make(word.is("global") ? Kind::Global : Kind::Nonlocal, word.begin, std::move(names));
}

const Node* Parser::assignment() {
  const Offset begin = here();
  const Node* first = yield_or_expressions();
  if (accept(":")) {
    check_single_target(*first, "annotation");
    const std::string_view type = annotation();
    return make(Kind::AnnAssign, begin, {first, accept("=") ? yield_or_expressions() : nullptr},
                type);
  }
  if (is_augmented_assignment(peek())) {
    check_single_target(*first, "augmented assignment");
    std::string_view op = advance().text;
    op.remove_suffix(1);
    return make(Kind::AugAssign, begin, {first, yield_or_expressions()}, op);
  }
  if (!at("=")) return first;
  Nodes parts{first};
  while (accept("=")) {
    check_target(*parts.back());
    parts.push_back(yield_or_expressions());
  }
  std::rotate(parts.begin(), parts.end() - 1, parts.end());
  return make(Kind::Assign, begin, std::move(parts));
}

std::string Parser::dotted_name() {
  std::string path(identifier());
  while (accept(".")) path.append(".").append(identifier());
  return path;
}

const Node* Parser::import() {
  const Offset begin = here();
  const std::string_view path = keep(dotted_name());
  if (accept("as")) return make(Kind::Import, begin, {name(), nullptr}, path);
  const std::string_view top = path.substr(0, path.find('.'));
  const Node* package = top == path ? nullptr : make(Kind::String, begin, {}, top);
  return make(Kind::Import, begin, {name_of(top, begin), package}, path);
}

const Node* Parser::import_from() {
  const Offset begin = advance().begin;
  std::string path;
  while (at(".") || at("...")) path += advance().text;
  if (path.empty() || !at("import")) path += dotted_name();
  expect("import");
  Nodes aliases;
  if (at("*")) {
    if (context_.in_function) error("import * only allowed at module level");
    aliases.push_back(make(Kind::Alias, begin, {nullptr}, advance().text));
  } else if (accept("(")) {
    if (at(")")) expected("a name");
    aliases = list_until(")", &Parser::alias);
  } else {
    do {
      aliases.push_back(alias());
    } while (accept(","));
  }
  if (path == "__future__") return make(Kind::Pass, begin);
  return make(Kind::ImportFrom, begin, std::move(aliases), keep(std::move(path)));
}

const Node* Parser::alias() {
  const Offset begin = here();
  const std::string_view imported = identifier();
  return make(Kind::Alias, begin, {accept("as") ? name() : name_of(imported, begin)}, imported);
}

const Node* Parser::block() {
  expect(":");
  const Offset begin = here();
  Nodes statements;
  if (accept(Token::Kind::Newline)) {
    if (!accept(Token::Kind::Indent)) error("expected an indented block", "IndentationError");
    while (!accept(Token::Kind::Dedent)) statement(statements);
  } else {
    simple_statements(statements);
  }
  return make(Kind::Group, begin, std::move(statements));
}

const Node* Parser::else_block() { return accept("else") ? block() : nullptr; }

const Node* Parser::loop_body() {
  const bool was_in_loop = std::exchange(context_.in_loop, true);
  const Node* body = block();
  context_.in_loop = was_in_loop;
  return body;
}

const Node* Parser::compound_statement() {
  if (at("if")) return if_statement();
  if (at("while")) return while_statement();
  if (at("try")) return try_statement();
  if (at("def") || at("class") || at("@") || (at("async") && peek(1).is("def"))) {
    return definition();
  }
  if (at_match_statement()) return match_statement();
  const Offset begin = here();
  const bool is_async = accept("async");
  if (accept("for")) return for_statement(begin, is_async);
  if (accept("with")) return with_items(is_async, at_parenthesised_with_items() && accept("("));
  if (is_async) expected("'def', 'for' or 'with'");
  return nullptr;
}

const Node* Parser::if_statement() {
  const Nesting nesting(*this);
  const Offset begin = advance().begin;
  return make(Kind::If, begin,
              {named_expression(), block(), at("elif") ? if_statement() : else_block()});
}

const Node* Parser::while_statement() {
  const Offset begin = advance().begin;
  return make(Kind::While, begin, {named_expression(), loop_body(), else_block()});
}

const Node* Parser::for_statement(Offset begin, bool is_async) {
  const Node* variables = targets();
  expect("in");
  Node* loop = make(Kind::For, begin, {variables, expressions(), loop_body(), else_block()});
  loop->is_async = is_async;
  return loop;
}

bool Parser::at_parenthesised_with_items() const {
  if (!at("(")) return false;
  bool has_items = false;
  std::size_t ahead = 1;
  for (int depth = 1; depth > 0; ++ahead) {
    const Token& token = peek(ahead);
    if (token.is("(") || token.is("[") || token.is("{")) ++depth;
    if (token.is(")") || token.is("]") || token.is("}")) --depth;
    if (depth == 1 && token.is("for")) return false;
    if (depth == 1 && (token.is("as") || token.is(","))) has_items = true;
  }
  return has_items && peek(ahead).is(":");
}

/// Several items make one statement inside another.
const Node* Parser::with_items(bool is_async, bool in_parentheses) {
  const Nesting nesting(*this);
  const Offset begin = here();
  const Node* manager = expression();
  const Node* variable = accept("as") ? target() : nullptr;
  if (variable != nullptr) check_target(*variable);
  const bool has_more = accept(",") && !at(")");
  if (!has_more && in_parentheses) expect(")");
  Node* with = make(Kind::With, begin,
                    {manager, variable, has_more ? with_items(is_async, in_parentheses) : block()});
  with->is_async = is_async;
  return with;
}

const Node* Parser::try_statement() {
  const Offset begin = advance().begin;
  const Node* body = block();
  if (at("except")) {
    body = make(Kind::Try, begin, {body, handlers(), else_block()});
  } else if (!at("finally")) {
    error("expected 'except' or 'finally' block");
  }
  return accept("finally") ? make(Kind::Finally, begin, {body, block()}) : body;
}

const Node* Parser::handlers() {
  const Nesting nesting(*this);
  const Offset begin = advance().begin;
  const bool is_group = accept("*");
  const Node* type = at(":") ? nullptr : expression();
  if (is_group) type = make(Kind::Unsupported, begin, {}, "except*");
  const Node* variable = accept("as") ? name() : nullptr;
  const Node* body = block();
  if (type == nullptr && at("except")) {
    syntax_error({&file_, begin, taken_end_}, "default 'except:' must be last");
  }
  return make(Kind::Handler, begin, {type, variable, body, at("except") ? handlers() : nullptr});
}

}  // namespace braze::frontend
