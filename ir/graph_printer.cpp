#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "ir/graph_text.h"

namespace braze::ir {
namespace {

/// A literal list may contain itself.
constexpr int kMaxLiteralDepth = 4;

template <class Items, class Print>
std::string joined(const Items& items, Print print) {
  std::string text;
  std::string_view separator;
  for (const auto& item : items) {
    text += separator;
    text += print(item);
    separator = ", ";
  }
  return text;
}

std::string string_text(std::string_view string) {
  std::string text = "\"";
  for (const char c : string) {
    if (c == '"' || c == '\\' || c == '\n') text += '\\';
    text += c == '\n' ? 'n' : c;
  }
  return text + '"';
}

std::string float_text(double value) {
  const std::string text = fmt::format("{}", value);
  return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
}

std::string literal_text(const Value& value, int depth = 0) {
  const auto item = [&](const Value& inner) { return literal_text(inner, depth + 1); };
  const auto entry = [&](const Dict::Item& pair) {
    return item(pair.first) + ": " + item(pair.second);
  };
  const bool too_deep = depth >= kMaxLiteralDepth;
  switch (value.tag()) {
    case Value::Tag::None: return "None";
    case Value::Tag::Bool: return value.as_bool() ? "True" : "False";
    case Value::Tag::Int: return std::to_string(value.as_int());
    case Value::Tag::Float: return float_text(value.as_float());
    case Value::Tag::Complex:
      return fmt::format("complex({}, {})", float_text(value.as_complex().real),
                         float_text(value.as_complex().imag));
    case Value::Tag::Str: return string_text(value.as_str());
    case Value::Tag::DType: return std::string(short_name_of(value.as_dtype()));
    case Value::Tag::Tensor: {
      const Tensor& tensor = value.as_tensor();
      return fmt::format("tensor<{}{}>", short_name_of(tensor.dtype()),
                         to_text(Syms(tensor.sizes().begin(), tensor.sizes().end())));
    }
    case Value::Tag::Tuple:
      return too_deep ? "..." : "(" + joined(value.as_tuple().items, item) + ")";
    case Value::Tag::List: return too_deep ? "..." : "[" + joined(value.as_list(), item) + "]";
    case Value::Tag::Dict:
      return too_deep ? "..." : "{" + joined(value.as_dict().items(), entry) + "}";
    case Value::Tag::Object:
      return fmt::format("object<{}>", string_text(value.as_object().type->name));
    case Value::Tag::Storage: return fmt::format("storage<{}>", value.as_storage()->bytes());
  }
  return "?";
}

std::string var_text(const Var* var) {
  if (var == nullptr) return "?";
  return fmt::format("{}{}", var->type == Type::Int ? 's' : '%', var->id);
}

/// Whether a primitive or a kernel made the buffer.
bool has_layout(const Var* var) {
  return var != nullptr && var->type == Type::Buffer && var->producer != nullptr &&
         var->producer->op <= Op::Launch;
}

/// Whatever sets a layout apart from the contiguous one of its sizes.
std::vector<std::string> peculiarities_of(const Layout& layout) {
  std::vector<std::string> parts;
  if (layout.strides != Layout::contiguous(layout.sizes).strides) {
    parts.push_back("strides " + to_text(layout.strides));
  }
  if (layout.offset != 0) parts.push_back("offset " + to_text(layout.offset));
  return parts;
}

std::string view_text(const View& view) {
  std::string text = var_text(view.buffer);
  if (has_layout(view.buffer) && view == View::of(view.buffer)) return text;
  text += "{sizes " + to_text(view.sizes);
  for (const std::string& part : peculiarities_of(view)) text += ", " + part;
  return text + "}";
}

std::string operand_text(const Operand& operand) {
  if (const auto* var = std::get_if<Var*>(&operand)) {
    return (*var != nullptr && (*var)->type == Type::Buffer ? "&" : "") + var_text(*var);
  }
  if (const auto* sym = std::get_if<Sym>(&operand)) return to_text(*sym);
  if (const auto* view = std::get_if<View>(&operand)) return view_text(*view);
  return literal_text(std::get<Value>(operand));
}

std::string bound_text(std::int64_t bound) {
  if (bound == Interval::kLowest) return "-inf";
  if (bound == Interval::kHighest) return "inf";
  return bound == kMaxSize ? "max_size" : std::to_string(bound);
}

std::string buffer_type_text(const Var& var) {
  std::string text(short_name_of(var.dtype));
  if (var.constant) return fmt::format("{} x {}", text, var.constant->bytes() / size_of(var.dtype));
  if (!has_layout(&var)) return text + " buffer";
  text += to_text(var.layout.sizes);
  for (const std::string& part : peculiarities_of(var.layout)) text += " " + part;
  return text;
}

std::string type_text(const Var& var) {
  switch (var.type) {
    case Type::Bool: return "bool";
    case Type::Float: return "float";
    case Type::Boxed: return "boxed";
    case Type::Buffer: return buffer_type_text(var);
    case Type::Int: break;
  }
  const Interval range = var.symbol.range();
  if (range == Interval{}) return "int";
  return fmt::format("int in [{}, {}]", bound_text(range.low), bound_text(range.high));
}

std::string definition_text(const Var* var) {
  if (var == nullptr) return "?";
  const std::string name = var->name.empty() ? "" : " " + string_text(var->name);
  return fmt::format("{}{}: {}", var_text(var), name, type_text(*var));
}

std::string edge_text(const Edge& edge) {
  std::string text = edge.block != nullptr ? fmt::format("b{}", edge.block->id) : "?";
  if (!edge.arguments.empty()) text += "(" + joined(edge.arguments, operand_text) + ")";
  return text;
}

std::string launch_text(const Node& node) {
  const auto bare = [](const Operand& operand) {
    const auto* var = std::get_if<Var*>(&operand);
    return var != nullptr ? var_text(*var) : operand_text(operand);
  };
  const auto input = [&](std::size_t i) {
    return i < node.inputs.size() ? bare(node.inputs[i]) : "?";
  };
  const auto output = [&](std::size_t i) {
    return var_text(i < node.outputs.size() ? node.outputs[i] : nullptr);
  };
  const Launch& launch = node.launch;
  std::string text = fmt::format("launch {}({})", launch.name, joined(node.inputs, bare));
  if (!launch.written.empty()) text += ", writes " + joined(launch.written, input);
  for (const auto& [made, dying] : launch.reuses) {
    text += fmt::format(", {} in place of {}", output(made), input(dying));
  }
  return text;
}

std::string origin_text(const SourceRange& range) {
  const std::string_view name = range.file->name;
  const std::string_view before = std::string_view(range.file->text).substr(0, range.begin);
  return fmt::format("{}:{}", name.substr(name.rfind('/') + 1),
                     std::count(before.begin(), before.end(), '\n') + 1);
}

std::string node_text(const Node& node) {
  std::string text;
  if (!node.outputs.empty()) text += joined(node.outputs, definition_text) + " = ";
  if (node.op == Op::Launch) {
    text += launch_text(node);
  } else {
    text += name_of(node.op);
    if (node.op != Op::Jump) text += "(" + joined(node.inputs, operand_text) + ")";
  }
  for (const auto& [name, value] : node.attributes) {
    text += fmt::format(" {}={}", name, literal_text(value));
  }
  if (!node.targets.empty()) text += " -> " + joined(node.targets, edge_text);
  if (node.origin && node.origin->range.file != nullptr) {
    text += "  # " + origin_text(node.origin->range);
  }
  return text;
}

/// A graph remembers every constant it ever had; those that passes have replaced are left out.
std::string constants_text(const Graph& graph) {
  std::vector<bool> used(graph.var_count());
  const auto note = [&](const std::vector<Operand>& operands) {
    for (const Operand& operand : operands) {
      const Var* var = nullptr;
      if (const auto* bare = std::get_if<Var*>(&operand)) var = *bare;
      if (const auto* view = std::get_if<View>(&operand)) var = view->buffer;
      if (var != nullptr && var->constant && var->id < graph.var_count()) used[var->id] = true;
    }
  };
  for (const auto& block : graph.blocks) {
    for (const Node& node : block->nodes) {
      note(node.inputs);
      for (const Edge& edge : node.targets) note(edge.arguments);
    }
  }
  std::string text;
  for (int id = 0; id < graph.var_count(); ++id) {
    if (used[id]) text += "constant " + definition_text(graph.var(id)) + "\n";
  }
  return text;
}

}  // namespace

std::string to_text(const Graph& graph) {
  std::string text = constants_text(graph);
  for (const auto& block : graph.blocks) {
    if (!text.empty()) text += '\n';
    text += fmt::format("b{}", block->id);
    if (!block->parameters.empty()) text += "(" + joined(block->parameters, definition_text) + ")";
    text += ":\n";
    for (const Node& node : block->nodes) text += "  " + node_text(node) + "\n";
  }
  return text;
}

}  // namespace braze::ir
