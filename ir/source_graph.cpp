#include "ir/source_graph.h"

#include <array>
#include <utility>

#include "runtime/fail.h"

namespace braze::ir::source {
namespace {

const char* name_of(Op op) {
  constexpr std::array kNames{"constant",    "load",  "store",  "delete",     "getattr",  "setattr",
                              "apply",       "call",  "unpack", "function",   "class",    "import",
                              "import_from", "if",    "loop",   "break",      "continue", "return",
                              "yield",       "raise", "try",    "unsupported"};
  static_assert(kNames.size() == static_cast<std::size_t>(Op::Unsupported) + 1);
  return kNames.at(static_cast<std::size_t>(op));
}

bool names_a_variable(Op op) { return op == Op::Load || op == Op::Store || op == Op::Delete; }

bool is_exit(Op op) {
  return op == Op::Break || op == Op::Continue || op == Op::Return || op == Op::Raise;
}

std::string place_text(const Node& node) {
  switch (node.scope) {
    case Scope::Local: return fmt::format("@local{}", node.index);
    case Scope::Cell: return fmt::format("@cell{}", node.index);
    case Scope::Global: return "@global";
    case Scope::Class: return "@class";
  }
  return "";
}

std::string slots_text(const char* label, const LiveSlots& live) {
  std::string slots;
  for (std::size_t slot = 0; slot < live.size(); ++slot) {
    if (live[slot]) slots += fmt::format("{}{}", slots.empty() ? "" : " ", slot);
  }
  return slots.empty() ? "" : fmt::format(" {}[{}]", label, slots);
}

std::string head_text(const Node& node) {
  std::string text = node.result >= 0 ? fmt::format("%{} = ", node.result) : "";
  text += node.op == Op::Apply ? source::name_of(node.operation) : name_of(node.op);
  if (node.in_place) text += '_';
  if (node.op == Op::Constant) text += " " + repr(node.constant);
  if (!node.name.empty()) text += " " + node.name;
  if (names_a_variable(node.op)) text += place_text(node);
  for (std::size_t i = 0; i < node.inputs.size(); ++i) {
    text += i == 0 ? " " : ", ";
    if (node.op == Op::Call && i > 0 && !node.keywords[i - 1].empty()) {
      const std::string& keyword = node.keywords[i - 1];
      text += keyword.starts_with('*') ? keyword : keyword + "=";
    }
    text += fmt::format("%{}", node.inputs[i]);
  }
  if (node.op == Op::Unpack) text += fmt::format(" into {}", node.index);
  if (node.star >= 0) text += fmt::format(" star {}", node.star);
  for (const int cell : node.cells) text += fmt::format(" @cell{}", cell);
  return text + slots_text("inside", node.live_inside) + slots_text("after", node.live_after);
}

void print(const Function& function, int indent, std::string& out);

void print(const Block& block, int indent, std::string& out) {
  for (const Node& node : block) {
    out.append(indent, ' ') += head_text(node) + '\n';
    if (node.function && node.function->complete) node.function->complete();
    if (node.function) print(*node.function, indent + 2, out);
    for (std::size_t i = 0; i < node.blocks.size(); ++i) {
      if (i > 0 && !node.blocks[i].empty()) {
        out.append(indent, ' ') += node.op == Op::Try ? "except\n" : "else\n";
      }
      print(node.blocks[i], indent + 2, out);
    }
  }
}

void print(const Function& function, int indent, std::string& out) {
  out.append(indent, ' ') += "def " + function.name + "(";
  for (const Parameter& parameter : function.parameters) {
    if (&parameter != function.parameters.data()) out += ", ";
    if (parameter.kind == Parameter::Kind::Star) out += "*";
    if (parameter.kind == Parameter::Kind::StarStar) out += "**";
    out += parameter.name;
    if (!parameter.annotation.empty()) out += ": " + parameter.annotation;
    if (parameter.default_index >= 0) out += fmt::format(" = #{}", parameter.default_index);
  }
  out += ")\n";
  print(function.body, indent + 2, out);
}

class Verifier {
 public:
  Verifier(const Function& function, int captured)
      : function_(function), cells_(function.own_cells + captured), temps_(function.temps) {}

  void run() {
    require(std::cmp_less_equal(function_.parameters.size(), function_.locals),
            "a parameter has no slot");
    require(!function_.body.empty() && is_exit(function_.body.back().op), "runs off its end");
    check(function_.body, false);
  }

 private:
  enum class State : std::uint8_t { Unset, Visible, Gone };

  void require(bool condition, const char* fault) const {
    if (!condition) BRAZE_BUG("source graph of '{}': {}", function_.name, fault);
  }

  State& state_of(Temp temp) {
    require(temp >= 0 && temp < function_.temps, "a temporary is out of range");
    return temps_[temp];
  }

  void define(Temp temp) {
    require(state_of(temp) == State::Unset, "a temporary is set twice");
    state_of(temp) = State::Visible;
  }

  void check(const Block& block, bool in_loop) {
    for (const Node& node : block) {
      require(!is_exit(node.op) || &node == &block.back(), "a node follows an exit");
      require(in_loop || (node.op != Op::Break && node.op != Op::Continue), "no loop to leave");
      check_operands(node);
      check_blocks(node, in_loop || node.op == Op::Loop);
      if (node.function && node.function->complete) node.function->complete();
      if (node.function) Verifier(*node.function, static_cast<int>(node.cells.size())).run();
      if (node.result >= 0 && node.op != Op::Try) define(node.result);
    }
    for (const Node& node : block) {
      if (node.result >= 0) state_of(node.result) = State::Gone;
    }
  }

  void check_operands(const Node& node) {
    require(node.range.file != nullptr && node.range.begin <= node.range.end, "a bad range");
    for (const Temp input : node.inputs) {
      require(state_of(input) == State::Visible, "a temporary is read out of its reach");
    }
    for (const int cell : node.cells) require(cell >= 0 && cell < cells_, "no such cell");
    if (names_a_variable(node.op) && (node.scope == Scope::Local || node.scope == Scope::Cell)) {
      const int count = node.scope == Scope::Local ? function_.locals : cells_;
      require(node.index >= 0 && node.index < count, "no such variable");
    }
    require(node.op != Op::Call || node.keywords.size() + 1 == node.inputs.size(),
            "keywords do not match arguments");
  }

  void check_blocks(const Node& node, bool in_loop) {
    const bool forks = node.op == Op::If || node.op == Op::Try;
    const std::size_t count = forks ? 2 : static_cast<std::size_t>(node.op == Op::Loop);
    require(node.blocks.size() == count, "a wrong number of blocks");
    if (count == 0) return;
    require(std::cmp_equal(node.live_after.size(), function_.locals), "liveness is missing");
    check(node.blocks[0], in_loop);
    if (node.op == Op::Try) define(node.result);
    if (forks) check(node.blocks[1], in_loop);
    if (node.op == Op::Try) state_of(node.result) = State::Gone;
  }

  const Function& function_;
  int cells_;
  std::vector<State> temps_;
};

}  // namespace

const char* name_of(Operation operation) {
#define BRAZE_NAME(enumerator, name) name,
  constexpr std::array kNames{BRAZE_SOURCE_OPERATIONS(BRAZE_NAME)};
#undef BRAZE_NAME
  return kNames.at(static_cast<std::size_t>(operation));
}

void for_each_node(const Block& block, const std::function<void(const Node&)>& visit) {
  for (const Node& node : block) {
    visit(node);
    for (const Block& inner : node.blocks) for_each_node(inner, visit);
  }
}

std::string to_text(const Function& function) {
  std::string text;
  print(function, 0, text);
  return text;
}

void verify(const Function& function) { Verifier(function, 0).run(); }

}  // namespace braze::ir::source
