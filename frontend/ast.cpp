#include "frontend/ast.h"

#include <array>

#include "braze/value.h"

namespace braze::frontend::ast {
namespace {

void print(const Node* node, int indent, std::string& out) {
#define BRAZE_NAME(kind) #kind,
  static constexpr std::array kNames{BRAZE_SYNTAX_KINDS(BRAZE_NAME)};
#undef BRAZE_NAME
  out.append(indent, ' ');
  if (node == nullptr) {
    out += "-\n";
    return;
  }
  if (node->is_async) out += "Async";
  out += kNames.at(static_cast<std::size_t>(node->kind));
  const std::string text =
      node->is(Kind::String) ? repr(std::string(node->text)) : std::string(node->text);
  out += text.empty() ? "\n" : " " + text + "\n";
  for (const Node* child : node->children) print(child, indent + 2, out);
}

}  // namespace

std::string to_text(const Node& node) {
  std::string text;
  print(&node, 0, text);
  return text;
}

}  // namespace braze::frontend::ast
