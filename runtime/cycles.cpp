#include "runtime/cycles.h"

#include <unordered_set>
#include <utility>
#include <vector>

namespace braze::runtime {
namespace {

using Tag = Value::Tag;

/// A store is suspect unless so short a search shows that it closes no cycle.
constexpr int kDeepestSearch = 8;
constexpr std::size_t kMostSearchedItems = 1024;
/// Within a call, a collection waits for so many suspect stores.
constexpr std::size_t kFewestStores = 256;
/// A collection may look at so many living items for each suspect store.
constexpr std::size_t kItemsPerStore = 16;

thread_local Cycles* current = nullptr;

/// A tuple, list, dict or object, or else nothing.
struct Container {
  static Container of(const Value& value) {
    switch (value.tag()) {
      case Tag::Tuple: return {Tag::Tuple, &value.as_tuple()};
      case Tag::List: return {Tag::List, &value.as_list()};
      case Tag::Dict: return {Tag::Dict, &value.as_dict()};
      case Tag::Object: return {Tag::Object, &value.as_object()};
      default: return {};
    }
  }

  [[nodiscard]] bool is_table() const { return tag == Tag::Dict || tag == Tag::Object; }
  [[nodiscard]] const List& sequence() const {
    return tag == Tag::List ? *static_cast<const List*>(address)
                            : static_cast<const Tuple*>(address)->items;
  }
  [[nodiscard]] const Dict& table() const {
    return tag == Tag::Dict ? *static_cast<const Dict*>(address)
                            : static_cast<const Object*>(address)->fields;
  }
  [[nodiscard]] std::size_t size() const {
    return is_table() ? table().items().size() : sequence().size();
  }

  /// Of the keys and items, those that are containers.
  template <class Visit>
  void for_each_inner(const Visit& visit) const {
    const auto meet = [&](const Value& value) {
      if (of(value).address != nullptr) visit(value);
    };
    if (!is_table()) {
      for (const Value& item : sequence()) meet(item);
      return;
    }
    for (const auto& [key, item] : table().items()) {
      meet(key);
      meet(item);
    }
  }

  /// Not for a tuple.
  void clear() const {
    if (is_table()) {
      const_cast<Dict&>(table()) = {};
    } else {
      const_cast<List&>(sequence()).clear();
    }
  }

  Tag tag = Tag::None;
  const void* address = nullptr;
};

bool may_lead_to(Container from, const void* goal, std::size_t& searched, int depth) {
  searched += from.size();
  if (from.address == goal || depth == kDeepestSearch || searched > kMostSearchedItems) return true;
  bool may = false;
  from.for_each_inner([&](const Value& inner) {
    may = may || may_lead_to(Container::of(inner), goal, searched, depth + 1);
  });
  return may;
}

/// The addresses of `pending` and of all that they lead to, each of which `visit` sees once.
template <class Visit>
std::unordered_set<const void*> walk(std::vector<Container> pending, const Visit& visit) {
  std::unordered_set<const void*> seen;
  while (!pending.empty()) {
    const Container next = pending.back();
    pending.pop_back();
    if (next.address == nullptr || !seen.insert(next.address).second) continue;
    visit(next);
    next.for_each_inner([&](const Value& inner) { pending.push_back(Container::of(inner)); });
  }
  return seen;
}

}  // namespace

Cycles::Scope::Scope(Cycles& cycles) : outer_(std::exchange(current, &cycles)) {}

Cycles::Scope::~Scope() { current = outer_; }

void Cycles::note_store(const Value& container, const Value& item) {
  const Container inner = Container::of(item);
  if (inner.address == nullptr || current == nullptr) return;
  const Container outer = Container::of(container);
  std::size_t searched = 0;
  if (!may_lead_to(inner, outer.address, searched, 0)) return;
  current->suspects_[outer.address] = {outer.tag, container.container()};
  ++current->noted_;
  current->collect_if_due(kFewestStores);
}

void Cycles::drop(Value value) {
  Cycles cycles;
  walk({Container::of(value)}, [&](Container each) {
    each.for_each_inner([&](const Value& inner) {
      if (inner.is(Tag::Tuple)) return;
      cycles.suspects_[Container::of(inner).address] = {inner.tag(), inner.container()};
    });
  });
  value = {};
}

void Cycles::hand_over(std::span<const Value> values) {
  std::vector<Container> roots;
  for (const Value& value : values) roots.push_back(Container::of(value));
  walk(std::move(roots), [this](Container each) { suspects_.erase(each.address); });
}

void Cycles::collect_if_due(std::size_t fewest) {
  if (noted_ >= fewest && noted_ >= alive_ / kItemsPerStore) collect();
}

void Cycles::collect() {
  noted_ = alive_ = 0;
  if (suspects_.empty()) return;

  struct Node {
    Container container;
    std::shared_ptr<const void> held;
    long references = 1;  ///< From `held`, and from other nodes.
  };
  std::unordered_map<const void*, Node> nodes;
  std::vector<Container> roots;
  for (const auto& [address, suspect] : suspects_) {
    std::shared_ptr<const void> held = suspect.container.lock();
    if (!held) continue;
    roots.push_back({suspect.tag, address});
    nodes[address] = {roots.back(), std::move(held)};
  }
  walk(std::exchange(roots, {}), [&](Container each) {
    each.for_each_inner([&](const Value& inner) {
      const Container container = Container::of(inner);
      Node& node = nodes[container.address];
      if (!node.held) node = {container, inner.container()};
      ++node.references;
    });
  });

  for (const auto& [address, node] : nodes) {
    if (node.held.use_count() > node.references) roots.push_back(node.container);
  }
  const auto living = walk(std::move(roots), [this](Container each) { alive_ += each.size(); });
  std::erase_if(suspects_, [&](const auto& suspect) {
    if (living.contains(suspect.first)) return false;
    if (const auto node = nodes.find(suspect.first); node != nodes.end()) {
      node->second.container.clear();
    }
    return true;
  });
}

}  // namespace braze::runtime
