#include "passes/specialise/construction.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "braze/cancel.h"
#include "passes/specialise/tensors.h"
#include "runtime/complex.h"

namespace braze::specialise {
namespace {

using Kind = Object::Kind;
using Visit = std::function<void(const std::string&, const TensorObject&)>;

/// Walks breadth first, so that each thing is named by a shortest path.
class Walk {
 public:
  explicit Walk(const Visit& visit) : visit_(visit) {}

  void from(const Abstract& root) {
    add(root, "");
    for (; !queue_.empty(); queue_.pop_front()) expand(queue_.front().first, queue_.front().second);
  }

  /// In how many places it has met this.
  [[nodiscard]] int meetings(const void* identity) const {
    const auto found = met_.find(identity);
    return found == met_.end() ? 0 : found->second;
  }

 private:
  void add(const Abstract& value, std::string path) {
    const void* identity =
        value.object() != nullptr ? static_cast<const void*>(value.object()) : value.tensor();
    if (value.tuple() != nullptr || (identity != nullptr && ++met_[identity] == 1)) {
      queue_.emplace_back(value, std::move(path));
    }
  }

  void add_items(const Abstracts& items, const Abstracts& keys, const std::string& path) {
    for (std::size_t i = 0; i < items.size(); ++i) {
      if (items[i].known()) continue;
      const std::string key =
          keys.empty() || !keys[i].known() ? std::to_string(i) : str(*keys[i].known());
      add(items[i], path.empty() ? key : fmt::format("{}.{}", path, key));
    }
  }

  void expand(const Abstract& value, const std::string& path) {
    if (const TupleObject* tuple = value.tuple()) return add_items(tuple->items, {}, path);
    if (const TensorObject* tensor = value.tensor()) {
      visit_(path, *tensor);
      if (tensor->attributes != nullptr) add(tensor->attributes, path);
      return;
    }
    Object& object = *value.object();
    if (object.is(Kind::Instance) && object.name.empty()) object.name = path;
    add_items(object.contents.items, object.contents.keys, path);
    add_items(object.defaults, {}, path);
    add(object.function, path);
    add(object.receiver, path);
    if (object.attributes != nullptr) {
      add_items(object.attributes->contents.items, object.attributes->contents.keys, path);
    }
    if (object.type != nullptr) add(object.type, object.type->name);
    for (Object* base : object.bases) add(base, base->name);
    add_items(object.cells, {}, path);
  }

  const Visit& visit_;
  std::unordered_map<const void*, int> met_;
  std::deque<std::pair<Abstract, std::string>> queue_;
};

/// Computes views of the construction's graph. Stores count only if their target does.
std::vector<Tensor> compute_views(Specialiser& s, const std::vector<ir::View>& views) {
  ir::Graph graph = s.graph.clone();
  ir::Block& block = graph.entry();
  std::vector<ir::Operand> results;
  std::vector<bool> needed(graph.var_count());
  for (ir::View view : views) {
    view.buffer = graph.var(view.buffer->id);
    needed[view.buffer->id] = true;
    results.emplace_back(std::move(view));
  }
  for (auto node = block.nodes.end(); node != block.nodes.begin();) {
    --node;
    if (needed[(node->outputs.empty() ? node->view(0).buffer : node->output())->id]) {
      graph.for_each_use(*node, [&](const ir::Var* used) { needed[used->id] = true; });
    } else {
      node = block.nodes.erase(node);
    }
  }
  ir::Builder builder(graph, block, block.nodes.end(), nullptr);
  ir::Var* tuple = graph.add_var(ir::Type::Boxed);
  builder.add(ir::Op::Builtin, std::move(results), {tuple}, {{"name", "tuple"}});
  builder.add(ir::Op::Return, {tuple});
  const Value computed = s.world.run(graph.clone());
  std::vector<Tensor> tensors;
  for (const Value& item : computed.as_tuple().items) tensors.push_back(item.as_tensor());
  return tensors;
}

void compute_lazy_tensors(Specialiser& s, const Abstract& result) {
  std::vector<TensorStorage*> lazy;
  std::vector<ir::View> buffers;
  std::unordered_set<const TensorStorage*> seen;
  const Visit collect = [&](const std::string& path, const TensorObject& tensor) {
    TensorStorage& storage = *tensor.storage;
    if (storage.name.empty()) storage.name = path;
    if (storage.constant || !seen.insert(&storage).second) return;
    lazy.push_back(&storage);
    buffers.push_back(ir::View::of(storage.buffer));
  };
  Walk walk(collect);
  walk.from(result);
  if (s.graph.entry().nodes.empty()) return;
  for (const auto& [name, module] : s.world.modules) walk.from(module);
  if (lazy.empty()) return;
  const std::vector<Tensor> tensors = compute_views(s, buffers);
  for (std::size_t i = 0; i < lazy.size(); ++i) {
    lazy[i]->constant = tensors[i].storage();
    lazy[i]->buffer = nullptr;
  }
}

}  // namespace

Abstract construct(World& world, const std::function<Abstract(Specialiser&)>& build) {
  // What it adds to a model that exists must be whole, as when a call imports a module.
  std::optional<Cancellation::Scope> shield;
  if (world.modules.contains("<program>")) shield.emplace(nullptr);
  Specialiser s(world, nullptr);
  // The modules that did load stay, even if construction fails.
  const auto keep_arena = [&](Specialiser* done) {
    world.arenas.push_back(std::move(done->arena));
  };
  const std::unique_ptr<Specialiser, decltype(keep_arena)> keeper(&s, keep_arena);
  try {
    Abstract result = build(s);
    if (!s.path.casting.empty()) unsupported("autocast that outlasts a top level or a constructor");
    compute_lazy_tensors(s, result);
    return result;
  } catch (const Failure& failure) {
    throw failure.error;
  }
}

std::vector<Tensor> evaluate(Specialiser& s, const std::vector<const TensorObject*>& tensors) {
  std::vector<ir::View> views;
  views.reserve(tensors.size());
  for (const TensorObject* tensor : tensors) views.push_back(view_of(s, *tensor));
  std::vector<Tensor> results = compute_views(s, views);
  for (std::size_t i = 0; i < results.size(); ++i) {
    results[i] = runtime::viewed_as(results[i], tensors[i]->is_complex, tensors[i]->signs);
  }
  return results;
}

bool holds_tensors(const Abstract& value) {
  if (value.object() != nullptr && value.object()->kind > Kind::Instance) return false;
  bool found = false;
  for_each_tensor(value, [&](const std::string&, const TensorObject&) { found = true; });
  return found;
}

int count_references(const World& world, const Object& object) {
  const Visit ignore = [](const std::string&, const TensorObject&) {};
  Walk walk(ignore);
  for (const auto& [name, module] : world.modules) walk.from(module);
  for (const DispatchSite& site : world.sites) {
    if (site.unpacking.kind == DispatchSite::Kind::Entry) walk.from(site.values.front());
  }
  return walk.meetings(&object);
}

void for_each_tensor(const Abstract& value, const Visit& visit) { Walk(visit).from(value); }

}  // namespace braze::specialise
