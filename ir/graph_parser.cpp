#include <algorithm>
#include <cctype>
#include <charconv>
#include <cstring>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ir/graph_text.h"
#include "runtime/fail.h"
#include "runtime/stack.h"

namespace braze::ir {
namespace {

/// Variables and blocks are made for every id up to the highest.
constexpr int kMaxId = 1 << 20;
/// Constants come back as zeros, which take memory however short their text is.
constexpr double kMostBytes = 16 << 20;
constexpr std::size_t kStackReserve = 64 << 10;

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_word(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

/// The tokens of one line. Spaces and a comment count for nothing.
class Line {
 public:
  Line() = default;
  Line(std::string_view text, int number) : rest_(text), number_(number) { skip(0); }

  [[noreturn]] void reject(std::string_view why) const {
    fail("SyntaxError", "line {} of the graph: {}, at '{}'", number_, why, rest_);
  }

  void require_small(double bytes) const {
    if (bytes > kMostBytes) reject("the constant is too large");
  }
  /// Before a part that may hold others.
  void descend() const {
    if (runtime::stack_left() < kStackReserve) reject("it is nested too deeply");
  }

  [[nodiscard]] bool at_end() const { return rest_.empty(); }
  [[nodiscard]] bool at(std::string_view token) const {
    return is_word(token.front()) ? next_word() == token : rest_.starts_with(token);
  }
  /// At `%3`, `s3` or `b3`, by `prefix`.
  [[nodiscard]] bool at_id(char prefix) const {
    return rest_.size() > 1 && rest_[0] == prefix && is_digit(rest_[1]);
  }
  [[nodiscard]] bool at_digit() const { return !at_end() && is_digit(rest_.front()); }
  [[nodiscard]] std::string_view next_word() const {
    return rest_.substr(0, std::find_if_not(rest_.begin(), rest_.end(), is_word) - rest_.begin());
  }

  bool accept(std::string_view token) {
    if (!at(token)) return false;
    skip(token.size());
    return true;
  }
  void expect(std::string_view token) {
    if (!accept(token)) reject(fmt::format("expected '{}'", token));
  }

  std::string_view word() {
    const std::string_view text = next_word();
    if (text.empty()) reject("expected a name");
    skip(text.size());
    return text;
  }

  int id(char prefix) {
    if (!at_id(prefix)) reject(fmt::format("expected '{}' and a number", prefix));
    skip(1);
    const auto value = number<std::uint64_t>();
    if (value > kMaxId) reject("the id is too large");
    return static_cast<int>(value);
  }

  template <class Number>
  Number number() {
    Number value{};
    const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), value);
    if (error != std::errc()) reject("expected a number");
    skip(end - rest_.begin());
    return value;
  }

  /// Whether the next token is a number that is no integer.
  [[nodiscard]] bool at_float() const {
    double value = 0;
    const char* end = std::from_chars(rest_.begin(), rest_.end(), value).ptr;
    return std::any_of(rest_.begin(), end, [](char c) { return !is_digit(c) && c != '-'; });
  }

  std::string string() {
    if (!at("\"")) reject("expected a string");
    std::string text;
    for (std::size_t i = 1; i < rest_.size(); ++i) {
      if (rest_[i] == '"') {
        skip(i + 1);
        return text;
      }
      const bool escaped = rest_[i] == '\\' && i + 1 < rest_.size();
      if (escaped) ++i;
      text += escaped && rest_[i] == 'n' ? '\n' : rest_[i];
    }
    reject("the string does not end");
  }

  /// Reads items between commas, up to and including `close`.
  template <class Read>
  auto list(std::string_view close, Read read) {
    std::vector<decltype(read())> items;
    while (!accept(close)) {
      if (!items.empty()) expect(",");
      items.push_back(read());
    }
    return items;
  }

 private:
  void skip(std::size_t count) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(' ', count), rest_.size()));
    if (rest_.starts_with('#')) rest_ = {};
  }

  std::string_view rest_;
  int number_ = 0;
};

std::shared_ptr<Storage> zeroed_storage(const Line& line, double bytes) {
  line.require_small(bytes);
  auto storage = Storage::allocate(static_cast<std::size_t>(bytes));
  std::memset(storage->data(), 0, storage->bytes());
  return storage;
}

DType read_dtype(Line& line) {
  const std::optional<DType> dtype = dtype_named(line.next_word());
  if (!dtype) line.reject("expected a type");
  line.word();
  return *dtype;
}

/// The literals that stand for something whose contents the text leaves out.
std::optional<Value> read_opaque(Line& line) {
  Value value;
  if (line.accept("...")) return Value(List{});
  if (line.accept("tensor")) {
    line.expect("<");
    const DType dtype = read_dtype(line);
    line.expect("[");
    const Shape sizes = line.list("]", [&] { return line.number<std::int64_t>(); });
    double bytes = size_of(dtype);
    for (const std::int64_t size : sizes) bytes *= size;
    line.require_small(bytes);
    const Tensor tensor = Tensor::empty(dtype, sizes);
    std::memset(tensor.data(), 0, tensor.numel() * size_of(dtype));
    value = tensor;
  } else if (line.accept("object")) {
    line.expect("<");
    value = Object{.type = std::make_shared<ClassInfo>(ClassInfo{.name = line.string()})};
  } else if (line.accept("storage")) {
    line.expect("<");
    value = zeroed_storage(line, line.number<std::size_t>());
  } else {
    return std::nullopt;
  }
  line.expect(">");
  return value;
}

Value read_literal(Line& line) {
  line.descend();
  const auto item = [&] { return read_literal(line); };
  const auto entry = [&] {
    Value key = item();
    line.expect(":");
    return Dict::Item(std::move(key), item());
  };
  if (line.accept("None")) return {};
  if (line.accept("True")) return true;
  if (line.accept("False")) return false;
  if (line.at("\"")) return line.string();
  if (line.accept("(")) return Tuple{line.list(")", item)};
  if (line.accept("[")) return line.list("]", item);
  if (line.accept("{")) {
    Dict dict;
    for (const auto& [key, value] : line.list("}", entry)) dict.set(key, value);
    return dict;
  }
  if (line.accept("complex")) {
    line.expect("(");
    const List parts = line.list(")", item);
    if (parts.size() != 2) line.reject("a complex number has two parts");
    return Complex{parts[0].as_float(), parts[1].as_float()};
  }
  if (std::optional<Value> opaque = read_opaque(line)) return *opaque;
  if (dtype_named(line.next_word())) return read_dtype(line);
  if (line.at_float()) return line.number<double>();
  return line.number<std::int64_t>();
}

std::int64_t read_bound(Line& line) {
  if (line.accept("-inf")) return Interval::kLowest;
  if (line.accept("inf")) return Interval::kHighest;
  return line.accept("max_size") ? kMaxSize : line.number<std::int64_t>();
}

Interval read_range(Line& line) {
  Interval range;
  if (!line.accept("in")) return range;
  line.expect("[");
  range.low = read_bound(line);
  line.expect(",");
  range.high = read_bound(line);
  line.expect("]");
  if (range.low > range.high) line.reject("the range is empty");
  return range;
}

Op read_op(Line& line) {
  if (line.at("launch")) line.reject("a launch cannot be read, as the text lacks its kernel");
#define BRAZE_ACCEPT(enumerator, name) \
  if (line.accept(name)) return Op::enumerator;
  BRAZE_GRAPH_OPS(BRAZE_ACCEPT)
#undef BRAZE_ACCEPT
  line.reject("expected an operation");
}

using SymFunction = Sym (*)(const Sym&, const Sym&);

SymFunction sym_function_named(std::string_view name) {
  if (name == "div") return floor_div;
  if (name == "mod") return mod;
  if (name == "min") return min;
  return name == "max" ? max : nullptr;
}

class Parser {
 public:
  Graph parse(std::string_view text) {
    for (int number = 1; !text.empty(); ++number) {
      const std::size_t length = std::min(text.find('\n'), text.size());
      line_ = Line(text.substr(0, length), number);
      text.remove_prefix(std::min(length + 1, text.size()));
      if (!line_.at_end()) read_line();
    }
    arrange_blocks();
    return std::move(graph_);
  }

 private:
  void read_line() {
    if (line_.accept("constant")) {
      read_constant();
    } else if (line_.at_id('b')) {
      read_block_header();
    } else {
      read_node();
    }
    if (!line_.at_end()) line_.reject("expected the end of the line");
  }

  void read_constant() {
    const int id = line_.id('%');
    if (id < graph_.var_count()) line_.reject("constants come first, in the order of their ids");
    std::string name = line_.at(":") ? "" : line_.string();
    line_.expect(":");
    const DType dtype = read_dtype(line_);
    line_.expect("x");
    const auto length = line_.number<std::size_t>();
    while (graph_.var_count() < id) graph_.add_var(Type::Boxed);
    graph_.constant(zeroed_storage(line_, static_cast<double>(length) * size_of(dtype)), dtype)
        ->name = std::move(name);
    defined_.insert(id);
  }

  void read_block_header() {
    Block* block = read_block();
    if (!defined_blocks_.insert(block).second) line_.reject("the block is defined twice");
    order_.push_back(block);
    if (line_.accept("(")) block->parameters = line_.list(")", [&] { return read_definition(); });
    for (Var* parameter : block->parameters) parameter->block = block;
    line_.expect(":");
  }

  void read_node() {
    if (order_.empty()) line_.reject("expected a block");
    Node node;
    if (line_.at_id('%') || line_.at_id('s')) {
      node.outputs = line_.list("=", [&] { return read_definition(); });
    }
    node.op = read_op(line_);
    node.inputs = read_operands();
    while (!line_.next_word().empty()) {
      const std::string name(line_.word());
      line_.expect("=");
      node.attributes[name] = read_literal(line_);
    }
    for (bool more = line_.accept("->"); more; more = line_.accept(",")) {
      node.targets.push_back(Edge{read_block(), read_operands()});
    }
    graph_.insert(*order_.back(), order_.back()->nodes.end(), std::move(node));
  }

  /// Until `arrange_blocks`, a block's id is its index.
  Block* read_block() {
    const std::size_t id = line_.id('b');
    while (graph_.blocks.size() <= id) graph_.add_block();
    mentioned_blocks_.insert(graph_.blocks[id].get());
    return graph_.blocks[id].get();
  }

  /// Puts the blocks in the text's order, and drops those that only filled gaps between ids.
  void arrange_blocks() {
    if (order_.empty()) line_.reject("expected a block");
    for (const Block* block : mentioned_blocks_) {
      if (!defined_blocks_.contains(block)) {
        fail("SyntaxError", "the graph does not define b{}", block->id);
      }
    }
    std::vector<std::unique_ptr<Block>> by_id = std::exchange(graph_.blocks, {});
    for (const Block* block : order_) graph_.blocks.push_back(std::move(by_id[block->id]));
  }

  Var* read_definition() {
    const bool is_int = line_.at_id('s');
    const int id = line_.id(is_int ? 's' : '%');
    if (!defined_.insert(id).second) line_.reject("the variable is defined twice");
    while (graph_.var_count() <= id) graph_.add_var(Type::Boxed);
    Var* var = graph_.var(id);
    if (!line_.at(":")) var->name = line_.string();
    line_.expect(":");
    if (is_int) {
      line_.expect("int");
      var->type = Type::Int;
      var->symbol = Sym::symbol(id, read_range(line_));
    } else {
      read_type(*var);
    }
    return var;
  }

  void read_type(Var& var) {
    if (line_.accept("boxed")) return;
    if (line_.accept("float")) {
      var.type = Type::Float;
      return;
    }
    var.dtype = read_dtype(line_);
    var.type = Type::Buffer;
    if (line_.at("[")) {
      var.layout = read_layout();
      with_layout_.insert(&var);
    } else if (var.dtype == DType::Bool && !line_.at("buffer")) {
      var.type = Type::Bool;
    } else {
      line_.expect("buffer");
    }
  }

  /// A view has commas between its parts, and a type has none.
  Layout read_layout(bool with_commas = false) {
    Layout layout = Layout::contiguous(read_syms());
    if (with_commas) line_.accept(",");
    if (line_.accept("strides")) layout.strides = read_syms();
    if (with_commas) line_.accept(",");
    if (line_.accept("offset")) layout.offset = read_sum();
    return layout;
  }

  Var* read_use(char prefix) {
    const int id = line_.id(prefix);
    if (!defined_.contains(id) || (graph_.var(id)->type == Type::Int) != (prefix == 's')) {
      line_.reject(fmt::format("{}{} is not defined", prefix, id));
    }
    return graph_.var(id);
  }

  std::vector<Operand> read_operands() {
    if (!line_.accept("(")) return {};
    return line_.list(")", [&] { return read_operand(); });
  }

  Operand read_operand() {
    if (line_.accept("&")) return read_use('%');
    if (line_.at_id('%')) {
      Var* var = read_use('%');
      if (!line_.accept("{")) return with_layout_.contains(var) ? Operand(View::of(var)) : var;
      line_.expect("sizes");
      View view{read_layout(/*with_commas=*/true), var};
      line_.expect("}");
      return view;
    }
    const bool at_sym = line_.at_digit() || line_.at("-") || line_.at_id('s') ||
                        sym_function_named(line_.next_word()) != nullptr;
    if (at_sym && !line_.at_float()) return read_sum();
    return read_literal(line_);
  }

  Syms read_syms() {
    line_.expect("[");
    return line_.list("]", [&] { return read_sum(); });
  }

  Sym read_sum() {
    Sym sum = read_product();
    // A minus sign is left for the factor that follows it.
    while (line_.accept("+") || line_.at("-")) sum += read_product();
    return sum;
  }

  Sym read_product() {
    Sym result = read_factor();
    while (line_.accept("*")) result *= read_factor();
    return result;
  }

  Sym read_factor() {
    line_.descend();
    if (line_.accept("-")) return -read_factor();
    if (line_.at_id('s')) return read_use('s')->symbol;
    const SymFunction function = sym_function_named(line_.next_word());
    // Unsigned, because the lowest int has no positive counterpart.
    if (function == nullptr) return static_cast<std::int64_t>(line_.number<std::uint64_t>());
    line_.word();
    line_.expect("(");
    const Sym left = read_sum();
    line_.expect(",");
    const Sym right = read_sum();
    line_.expect(")");
    return function(left, right);
  }

  Graph graph_;
  Line line_;
  std::set<int> defined_;
  std::set<const Var*> with_layout_;
  std::vector<Block*> order_;
  std::set<const Block*> defined_blocks_;
  std::set<const Block*> mentioned_blocks_;
};

}  // namespace

Graph parse_graph(std::string_view text) { return Parser().parse(text); }

}  // namespace braze::ir
