#include "frontend/archive/dialect.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "frontend/source_text.h"
#include "runtime/text.h"

namespace braze::archive {
namespace {

using frontend::text_of;
using frontend::ast::Kind;
using frontend::ast::Node;
using frontend::ast::Nodes;

constexpr std::string_view kRoot = "__torch__.";

bool is_name(const Node& node, std::string_view name) {
  return node.is(Kind::Name) && node.text == name;
}

/// "a.b.c" for an expression that is no more than that, and else empty.
std::string dotted_name(const Node& node) {
  if (node.is(Kind::Name)) return std::string(text_of(node.range));
  const std::string owner = node.is(Kind::Attribute) ? dotted_name(node[0]) : "";
  return owner.empty() ? "" : owner + '.' + dotted_name(node[1]);
}

/// Whether a value of this type may be a list of several types, or a dict of several.
bool is_ambiguous_type(const Node& node) {
  if (!node.is(Kind::Subscript) || !is_name(node[0], "Union")) return is_name(node, "Any");
  const std::string_view text = text_of(node.range);
  return text.find("List[") != text.rfind("List[") || text.find("Dict[") != text.rfind("Dict[");
}

class Translator {
 public:
  Translator(frontend::ast::Tree& tree, const Zip& zip)
      : tree_(tree),
        zip_(zip),
        has_ambiguous_types_(std::ranges::any_of(tree.nodes, is_ambiguous_type)) {}

  void run() {
    // Backwards, a node comes before its children.
    for (std::size_t i = tree_.nodes.size(); i-- > 0;) rewrite(tree_.nodes[i]);
    Nodes statements{make(*tree_.root, Kind::ImportFrom, "torch._script.names",
                          {make(*tree_.root, Kind::Alias, "*", {nullptr})})};
    for (const Node* statement : tree_.root->children) statements.push_back(hidden(*statement));
    // A default argument may use an enum or a named tuple that the file defines later.
    std::stable_partition(statements.begin() + 1, statements.end(), [](const Node* statement) {
      const Node& s = *statement;
      return s.is(Kind::Class) && s[0].size() == 1 &&
             (is_name(s[0][0], "Enum") || is_name(s[0][0], "NamedTuple"));
    });
    tree_.root = make(*tree_.root, Kind::Group, "", std::move(statements));
  }

 private:
  Node* make(const Node& like, Kind kind, std::string text, Nodes children = {}) {
    return &tree_.nodes.emplace_back(Node{.kind = kind,
                                          .range = like.range,
                                          .text = tree_.texts.emplace_back(std::move(text)),
                                          .children = std::move(children)});
  }

  void become_call(Node& node, const char* function, Nodes arguments) {
    arguments.insert(arguments.begin(), make(node, Kind::Name, function));
    node = *make(node, Kind::Call, "", std::move(arguments));
  }

  /// A definition under a name that cannot hide one of the dialect's, as `class Module` would.
  const Node* hidden(const Node& statement) {
    if (!statement.is(Kind::Class) && !statement.is(Kind::Function)) return &statement;
    Node& renamed = tree_.nodes.emplace_back(statement);
    renamed.children[2] = make(statement[2], Kind::Name, fmt::format(".{}", statement.text));
    return &renamed;
  }

  void rewrite(Node& node) {
    switch (node.kind) {
      case Kind::Name: node.text = text_of(node.range); break;  // No name is private.
      case Kind::String: read_escapes_as_bytes(node); break;
      case Kind::Attribute: resolve(node); break;
      case Kind::Subscript: become_call(node, "__item__", node.children); break;
      case Kind::Call:
        quote_type(node);
        if (has_ambiguous_types_ && is_name(node[0], "isinstance")) {
          node.children.push_back(make(node, Kind::Singleton, "True"));
        }
        break;
      case Kind::Class:
        if (node[0].size() > 0) break;
        node.children[0] =
            make(node, Kind::Group, "", {make(node, Kind::Name, "__script_class__")});
        break;
      case Kind::Assign:
        // `__annotations__["0"] = T` declares an attribute whose name is no identifier.
        if (node[1].is(Kind::Subscript) && is_name(node[1][0], "__annotations__")) {
          node = *make(node, Kind::Pass, "");
        } else if (node[1].is(Kind::Subscript)) {
          frontend::syntax_error(node[1].range, "serialised code never assigns to an item");
        }
        break;
      default: break;
    }
  }

  void read_escapes_as_bytes(Node& string) {
    const auto is_ascii = [](char byte) { return (byte & 0x80) == 0; };
    if (std::ranges::all_of(string.text, is_ascii) ||
        !std::ranges::all_of(text_of(string.range), is_ascii)) {
      return;
    }
    const std::wstring codes = runtime::decode(string.text);
    string.text = tree_.texts.emplace_back(codes.begin(), codes.end());
  }

  void resolve(Node& attribute) {
    const std::string name = dotted_name(attribute);
    if (!name.starts_with(kRoot)) return;
    if (const std::optional<Definition> found = definition_of(zip_, name)) {
      become_call(attribute, "__definition__",
                  {make(attribute, Kind::String, found->module),
                   make(attribute, Kind::String, found->variable)});
    } else if (name.starts_with(kCppClasses)) {
      attribute = *make(attribute, Kind::Unsupported, "the C++ class " + name.substr(kRoot.size()));
    }
  }

  /// These take a type first, which need not exist at run time.
  void quote_type(Node& call) {
    const bool takes_type = is_name(call[0], "annotate") || is_name(call[0], "uninitialized") ||
                            is_name(call[0], "unchecked_cast");
    if (!takes_type || call.size() < 2) return;
    call.children[1] = make(call[1], Kind::String, std::string(text_of(call[1].range)));
  }

  frontend::ast::Tree& tree_;
  const Zip& zip_;
  bool has_ambiguous_types_;
};

}  // namespace

std::string record_of(std::string_view module) { return fmt::format("code/{}.py", module); }

std::optional<Definition> definition_of(const Zip& zip, std::string_view qualified_name) {
  if (!qualified_name.starts_with(kRoot) || qualified_name.starts_with(kCppClasses))
    return std::nullopt;
  const std::size_t dot = qualified_name.rfind('.');
  std::string module(qualified_name.substr(0, dot));
  std::ranges::replace(module, '.', '/');
  if (!zip.has(record_of(module))) return std::nullopt;
  return Definition{std::move(module), std::string(qualified_name.substr(dot))};
}

void translate(frontend::ast::Tree& tree, const Zip& zip) { Translator(tree, zip).run(); }

std::vector<OperatorUse> operators_in(const frontend::ast::Tree& tree) {
  std::vector<OperatorUse> uses;
  for (const Node& node : tree.nodes) {
    const std::string callee = node.is(Kind::Call) ? dotted_name(node[0]) : "";
    const std::size_t dot = callee.rfind('.');
    if (callee.starts_with("torch.") && dot == callee.find('.')) {
      uses.push_back({"aten::" + callee.substr(dot + 1), node.range});
    } else if (callee.starts_with("ops.") && std::ranges::count(callee, '.') == 2) {
      const std::size_t first = callee.find('.') + 1;
      uses.push_back(
          {callee.substr(first, dot - first) + "::" + callee.substr(dot + 1), node.range});
    }
  }
  return uses;
}

}  // namespace braze::archive
