#include "frontend/parser.h"

#include <fmt/core.h>

#include "frontend/source_text.h"
#include "runtime/stack.h"

namespace braze::frontend {
namespace {

/// Keeps every recursion over the tree, and over the graph made from it, within the stack.
constexpr int kMaxDepth = 1000;
constexpr const char* kTooDeep = "the code is nested too deeply";
/// The most that any of them takes for one level. A host's thread may have no room for all.
constexpr std::size_t kStackPerLevel = 2 << 10;
constexpr std::size_t kStackReserve = 32 << 10;

std::string past_the_limit() {
  return fmt::format("{}: the limit is {} levels", kTooDeep, kMaxDepth);
}

void require_stack(const ir::SourceRange& range, int levels) {
  if (runtime::stack_left() < kStackReserve + levels * kStackPerLevel) {
    syntax_error(range, fmt::format("{} for this thread's stack", kTooDeep), "RecursionError");
  }
}

/// Whether each child is lowered inside a block that the one before it opens.
bool children_nest(ast::Kind kind) {
  using enum ast::Kind;
  return kind == And || kind == Or || kind == Compare || kind == Clause || kind == Comprehension ||
         kind == MatchOr || kind == MatchSequence || kind == MatchClass;
}

}  // namespace

Parser::Nesting::Nesting(Parser& parser) : parser_(parser) {
  if (++parser_.nesting_ > kMaxDepth) parser_.error(past_the_limit());
  require_stack({&parser_.file_, parser_.here(), parser_.here()}, 1);
}

ast::Tree Parser::parse_file() {
  Nodes statements;
  while (!at(Token::Kind::End)) statement(statements);
  tree_.root = make(Kind::Group, 0, std::move(statements));
  return std::move(tree_);
}

ast::Tree Parser::parse_expression() {
  accept(Token::Kind::Indent);
  tree_.root = expressions();
  accept(Token::Kind::Newline);
  accept(Token::Kind::Dedent);
  if (!at(Token::Kind::End)) expected("the end of the expression");
  return std::move(tree_);
}

const Token& Parser::advance() {
  const Token& token = tokens_[next_];
  if (!token.text.empty()) taken_end_ = token.end();
  if (!token.is(Token::Kind::End)) ++next_;
  return token;
}

void Parser::expect(std::string_view symbol) {
  if (!accept(symbol)) expected(fmt::format("'{}'", symbol));
}

void Parser::error(std::string message, const char* type) const {
  if (at(Token::Kind::BadIndent)) {
    syntax_error({&file_, here(), here()}, std::string(peek().text), "IndentationError");
  }
  syntax_error({&file_, here(), peek().end()}, std::move(message), type);
}

void Parser::expected(std::string_view what) const {
  std::string found = fmt::format("'{}'", peek().text);
  if (peek().text.empty()) found = "the end of the line";
  if (at(Token::Kind::StringStart)) found = "a string";
  error(fmt::format("expected {}, but found {}", what, found));
}

ast::Node* Parser::make(Kind kind, Offset begin, Nodes children, std::string_view text) {
  Node& node = tree_.nodes.emplace_back();
  node.kind = kind;
  node.range = {&file_, begin, std::max(begin, taken_end_)};
  node.text = text;
  node.children = std::move(children);
  const bool nests = children_nest(kind);
  for (const Node* child : node.children) {
    if (child == nullptr) continue;
    node.depth = nests ? node.depth + child->depth + 1 : std::max(node.depth, child->depth + 1);
  }
  if (node.depth > kMaxDepth) syntax_error(node.range, past_the_limit());
  require_stack(node.range, node.depth);
  return &node;
}

std::string_view Parser::keep(std::string text) {
  return tree_.texts.emplace_back(std::move(text));
}

std::string_view Parser::identifier() {
  if (!at(Token::Kind::Name)) expected("a name");
  return advance().text;
}

const ast::Node* Parser::name() {
  const Offset begin = here();
  return name_of(identifier(), begin);
}

const ast::Node* Parser::name_of(std::string_view identifier, Offset begin) {
  if (identifier.starts_with("__") && !identifier.ends_with("__")) {
    const std::size_t stem = context_.class_name.find_first_not_of('_');
    if (stem != std::string_view::npos) {
      identifier = keep(fmt::format("_{}{}", context_.class_name.substr(stem), identifier));
    }
  }
  return make(Kind::Name, begin, {}, identifier);
}

ast::Nodes Parser::list_until(std::string_view closing, Rule item, Nodes items) {
  while (!accept(closing)) {
    items.push_back((this->*item)());
    end_item(*items.back(), closing);
  }
  return items;
}

void Parser::end_item(const Node& item, std::string_view closing) {
  if (accept(",") || at(closing)) return;
  if (at_expression()) syntax_error(item.range, "invalid syntax; perhaps you forgot a comma?");
  expected(fmt::format("',' or '{}'", closing));
}

const ast::Node* Parser::one_or_many(Rule item, Kind kind) {
  const Offset begin = here();
  const Node* first = (this->*item)();
  if (!at(",")) return first;
  Nodes items{first};
  while (accept(",") && (at_expression() || (item == &Parser::slice && at(":")))) {
    items.push_back((this->*item)());
  }
  return make(kind, begin, std::move(items));
}

}  // namespace braze::frontend
