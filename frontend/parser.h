#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "frontend/ast.h"
#include "frontend/lexer.h"

namespace braze::frontend {

/// A recursive-descent parser for Python 3.12, good for one parse. The tree points into the file.
/// It keeps annotations as text, and drops what has no effect in Braze, such as type parameters.
class Parser {
 public:
  explicit Parser(const ir::SourceFile& file) : file_(file), tokens_(tokenize(file)) {}

  ast::Tree parse_file();        ///< The root is a Group of statements.
  ast::Tree parse_expression();  ///< The file must be one expression.

 private:
  using Kind = ast::Kind;
  using Node = ast::Node;
  using Nodes = ast::Nodes;
  using Offset = std::uint32_t;
  using Rule = const Node* (Parser::*)();

  /// What encloses the code being parsed.
  struct Context {
    bool in_function = false;
    bool in_loop = false;
    std::string_view class_name;
  };

  /// Counts one level of a rule's recursion while it lives.
  class Nesting {
   public:
    explicit Nesting(Parser& parser);
    Nesting(const Nesting&) = delete;
    Nesting& operator=(const Nesting&) = delete;
    ~Nesting() { --parser_.nesting_; }

   private:
    Parser& parser_;
  };

  // parser.cpp
  [[nodiscard]] const Token& peek() const { return tokens_[next_]; }
  [[nodiscard]] const Token& peek(std::size_t ahead) const {
    return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
  }
  [[nodiscard]] Offset here() const { return peek().begin; }
  [[nodiscard]] bool at(std::string_view symbol) const { return peek().is(symbol); }
  [[nodiscard]] bool at(Token::Kind kind) const { return peek().is(kind); }
  [[nodiscard]] bool at_word(std::string_view word) const {
    return at(Token::Kind::Name) && peek().text == word;
  }
  bool accept(std::string_view symbol) { return at(symbol) && (advance(), true); }
  bool accept(Token::Kind kind) { return at(kind) && (advance(), true); }
  const Token& advance();
  void expect(std::string_view symbol);
  [[noreturn]] void error(std::string message, const char* type = "SyntaxError") const;
  [[noreturn]] void expected(std::string_view what) const;
  /// A node that reaches from `begin` to the end of the last token taken.
  Node* make(Kind kind, Offset begin, Nodes children = {}, std::string_view text = {});
  std::string_view keep(std::string text);
  std::string_view identifier();
  const Node* name();
  const Node* name_of(std::string_view identifier, Offset begin);
  /// Adds items separated by commas, and takes the `closing` symbol.
  Nodes list_until(std::string_view closing, Rule item, Nodes items = {});
  void end_item(const Node& item, std::string_view closing);
  /// One item, or several, which a comma makes a node of this kind.
  const Node* one_or_many(Rule item, Kind kind = Kind::Tuple);

  // parse_expressions.cpp
  [[nodiscard]] bool at_expression() const;
  const Node* expressions();
  const Node* yield_or_expressions();
  const Node* starred_or_named();
  const Node* starred_or_plain();
  const Node* named_expression();
  const Node* expression();
  const Node* lambda();
  const Node* boolean_chain(Kind kind, std::string_view word, Rule operand);
  const Node* disjunction();
  const Node* conjunction();
  const Node* inversion();
  std::string_view comparison_operator();
  const Node* comparison();
  const Node* binary(int least_precedence = 1);
  const Node* unary();
  const Node* primary();
  const Node* argument();
  Nodes arguments(Nodes items);
  const Node* slice();
  const Node* atom();
  const Node* parenthesised();
  const Node* dict_item();
  const Node* display();
  [[nodiscard]] bool at_comprehension() const { return at("for") || at("async"); }
  Nodes clauses(const Node* element);
  const Node* target();
  const Node* targets();
  static void check_target(const Node& target, std::string_view action = "assign to");

  // parse_strings.cpp
  struct StringParts;
  const Node* strings();
  void string_body(bool is_raw, StringParts& parts);
  void field(bool is_raw, StringParts& parts);
  void flush_text(StringParts& parts);

  // parse_statements.cpp
  void statement(Nodes& out);
  void simple_statements(Nodes& out);
  const Node* simple_statement();
  const Node* jump();
  const Node* declaration();
  const Node* assignment();
  std::string dotted_name();
  const Node* import();
  const Node* import_from();
  const Node* alias();
  const Node* block();
  const Node* else_block();
  const Node* loop_body();
  const Node* compound_statement();
  const Node* if_statement();
  const Node* while_statement();
  const Node* for_statement(Offset begin, bool is_async);
  [[nodiscard]] bool at_parenthesised_with_items() const;
  const Node* with_items(bool is_async, bool in_parentheses);
  const Node* try_statement();
  const Node* handlers();

  // parse_definitions.cpp
  const Node* definition();
  const Node* function_definition(const Node* decorators);
  const Node* class_definition(const Node* decorators);
  const Node* parameters(std::string_view closing);
  std::string_view annotation();
  void skip_type_parameters();

  // parse_patterns.cpp
  [[nodiscard]] bool at_match_statement() const;
  const Node* match_statement();
  const Node* cases();
  const Node* sequence_item_pattern();
  const Node* pattern();
  const Node* closed_pattern();
  const Node* named_pattern();
  const Node* capture_pattern();
  const Node* class_argument_pattern();
  const Node* mapping_item_pattern();

  const ir::SourceFile& file_;
  std::vector<Token> tokens_;
  std::size_t next_ = 0;
  Offset taken_end_ = 0;
  int nesting_ = 0;
  Context context_;
  ast::Tree tree_;
};

}  // namespace braze::frontend
