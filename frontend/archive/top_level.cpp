#include "frontend/archive/top_level.h"

#include <charconv>
#include <unordered_map>
#include <utility>

#include "frontend/archive/dialect.h"
#include "frontend/archive/stored_tensors.h"
#include "runtime/fail.h"

namespace braze::archive {
namespace {

using ir::source::Node;
using ir::source::Op;
using ir::source::Operation;
using ir::source::Temp;
using Kind = Pickled::Kind;
using Temps = std::vector<Temp>;

constexpr int kNewestVersion = 10;
constexpr int kMaxDepth = 200;
/// Counting each use of a shared part, as later walks over the values will.
constexpr std::int64_t kMostValues = 20'000'000;

int version_of(const Zip& zip) {
  const std::string text = zip.read(zip.has(".data/version") ? ".data/version" : "version");
  int version = 0;
  std::from_chars(text.data(), text.data() + text.size(), version);
  if (version < 1) zip.reject("its format version is no positive number");
  if (version > kNewestVersion) unsupported("{}: format version {}", zip.path().string(), version);
  return version;
}

class TopLevel {
 public:
  TopLevel(const Zip& zip, const ir::SourceFile& file)
      : zip_(zip),
        function_{.name = "<module>", .range = {&file}},
        loading_(add(Op::Import, {}, "torch._script.loading").result) {}

  ir::source::Function lower(const std::string& entry,
                             const std::optional<std::map<std::string, Tensor>>& weights) {
    const Temp version = constant(version_of(zip_));
    call("begin", {version, pickle("constants")});
    const Temp module = call("top_module", {pickle("data")});
    if (weights) {
      Temps items;
      for (const auto& [name, tensor] : *weights) {
        items.insert(items.end(), {constant(name), constant(tensor)});
      }
      call("load_weights", {module, apply(Operation::Dict, std::move(items))});
    }
    const Temp method = call("entry_of", {module, constant(entry)});
    add(Op::Store, {method}, "model", false).scope = ir::source::Scope::Global;
    add(Op::Return, {method}, "", false);
    return std::move(function_);
  }

 private:
  struct Lowered {
    Temp temp;
    std::int64_t values;
  };

  Node& add(Op op, Temps inputs, std::string_view name = "", bool has_result = true) {
    return function_.body.emplace_back(Node{.op = op,
                                            .range = function_.range,
                                            .result = has_result ? function_.temps++ : -1,
                                            .inputs = std::move(inputs),
                                            .name = std::string(name)});
  }

  Temp constant(Value value) {
    Node& node = add(Op::Constant, {});
    node.constant = std::move(value);
    return node.result;
  }

  Temp apply(Operation operation, Temps inputs) {
    Node& node = add(Op::Apply, std::move(inputs));
    node.operation = operation;
    return node.result;
  }

  Temp call(std::string_view function, Temps arguments) {
    arguments.insert(arguments.begin(), add(Op::GetAttr, {loading_}, function).result);
    Node& node = add(Op::Call, std::move(arguments));
    node.keywords.resize(node.inputs.size() - 1);
    return node.result;
  }

  /// At a file's top level, what Braze lacks is an error only once it is used.
  Temp lacking(std::string_view what) { return add(Op::Unsupported, {}, what).result; }

  Temp pickle(const std::string& name) {
    return zip_.parse(name + ".pkl", [&](std::string_view bytes) {
      const Pickle pickle(bytes);
      tensors_.emplace(zip_, name);
      holds_constants_ = name == "constants";
      lowered_.clear();
      return value(*pickle.root, 0);
    });
  }

  Temp value(const Pickled& part, int depth) {
    if (depth > kMaxDepth) fail("", "a value contains itself, or is nested too deeply");
    auto found = lowered_.find(&part);
    if (found == lowered_.end()) {
      const std::int64_t before = values_++;
      const Temp temp = new_value(part, depth + 1);
      found = lowered_.emplace(&part, Lowered{temp, values_ - before}).first;
    } else {
      values_ += found->second.values;
    }
    if (values_ > kMostValues) fail("", "it holds over {} values", kMostValues);
    return found->second.temp;
  }

  Temps values(const std::vector<const Pickled*>& parts, int depth) {
    Temps temps;
    temps.reserve(parts.size());
    for (const Pickled* part : parts) temps.push_back(value(*part, depth));
    return temps;
  }

  Temp new_value(const Pickled& part, int depth) {
    switch (part.kind) {
      case Kind::Plain: return constant(part.value);
      case Kind::Tuple: return apply(Operation::Tuple, values(part.items, depth));
      case Kind::List: return apply(Operation::List, values(part.items, depth));
      case Kind::Dict: return apply(Operation::Dict, values(part.items, depth));
      case Kind::Call: return object(part, depth);
      default: fail("", "it holds a kind of value that no archive has");
    }
  }

  Temp object(const Pickled& part, int depth) {
    const std::string_view name = part.name();
    if (&untagged(part) != &part) return value(untagged(part), depth);
    if (name == "torch.device") return call("device", {});
    if (name == "builtins.complex") return call("number", values(part.arguments->items, depth));
    if (const std::optional<Definition> type = definition_of(zip_, name)) {
      const Temp cls = call("definition", {constant(type->module), constant(type->variable)});
      return part.state != nullptr ? call("instance", {cls, value(*part.state, depth)})
                                   : call("member", {cls, value(part.argument(0), depth)});
    }
    if (name == kPackedLinear && part.state != nullptr) {
      return call("packed_linear", {value(*part.state, depth)});
    }
    if (name.starts_with(kCppClasses)) {
      return lacking(fmt::format("the C++ class {}", name.substr(name.find('.') + 1)));
    }
    if (name.starts_with("__torch__.")) fail("", "the code of the class '{}' is missing", name);
    return tensor(part, depth);
  }

  Temp tensor(const Pickled& part, int depth) {
    std::optional<Tensor> stored;
    try {
      stored = tensors_->tensor_of(part);
    } catch (const Error& error) {
      if (error.kind != Error::Kind::Unsupported) throw;
      return lacking(error.message.substr(0, error.message.rfind(" is not supported")));
    }
    if (!stored) fail("", "it asks for a call of '{}', which no archive needs", part.name());
    const Temp plain = view(*stored);
    if (const Pickled* scheme = quantisation_of(part)) {
      Temps arguments{plain};
      for (std::size_t i = 1; i < scheme->items.size(); ++i) {
        arguments.push_back(value((*scheme)[i], depth));
      }
      return call("quantised", std::move(arguments));
    }
    const bool may_be_count =
        holds_constants_ && stored->rank() == 0 && stored->dtype() == DType::Int64;
    return may_be_count ? call("constant_count", {plain, constant(*stored->data<std::int64_t>())})
                        : plain;
  }

  /// Each storage is one constant, so that the specialiser sees which tensors alias.
  Temp view(const Tensor& tensor) {
    const auto [whole, is_new] = storages_.try_emplace(tensor.storage().get());
    if (is_new) {
      const auto count =
          static_cast<std::int64_t>(tensor.storage()->bytes() / size_of(tensor.dtype()));
      whole->second = constant(Tensor(tensor.storage(), tensor.dtype(), {count}, {1}));
    }
    return call("view", {whole->second, counts(tensor.sizes()), counts(tensor.strides()),
                         constant(tensor.offset())});
  }

  Temp counts(const Shape& shape) {
    Temps items;
    for (const std::int64_t count : shape) items.push_back(constant(count));
    return apply(Operation::Tuple, std::move(items));
  }

  const Zip& zip_;
  ir::source::Function function_;
  Temp loading_;
  std::unordered_map<const Storage*, Temp> storages_;
  std::int64_t values_ = 0;

  // Of the pickle under way.
  std::optional<StoredTensors> tensors_;
  bool holds_constants_ = false;
  std::unordered_map<const Pickled*, Lowered> lowered_;
};

}  // namespace

std::shared_ptr<const ir::source::Function> lower_top_level(
    const Zip& zip, const ir::SourceFile& file, const std::string& entry,
    const std::optional<std::map<std::string, Tensor>>& weights) {
  return std::make_shared<ir::source::Function>(TopLevel(zip, file).lower(entry, weights));
}

}  // namespace braze::archive
