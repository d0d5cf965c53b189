#include "passes/specialise/changes.h"

#include <deque>
#include <unordered_set>
#include <utility>

namespace braze::specialise {
namespace {

using Kind = Object::Kind;

std::string joined(const std::string& path, const std::string& step) {
  return path.empty() || path == "." ? path + step : path + "." + step;
}

bool is_prelude(const Object& object) {
  return object.code != nullptr && object.code->range.file->is_prelude;
}

/// Walks breadth first, so that each thing is named by a shortest path.
class Search {
 public:
  Search(const World& world, const std::set<const Storage*>& ignored)
      : world_(world), ignored_(ignored) {}

  void from(const Abstract& root) {
    add(root, "");
    finish();
  }

  void from_globals(const Object& program) {
    met_.insert(&program);
    add_attributes(*program.attributes, ".");
    finish();
  }

  /// No accessor can follow such paths, so they are the last resort.
  void through_functions() {
    while (!functions_.empty()) {
      for (const auto& [function, path] : std::exchange(functions_, {})) {
        add_items(function->defaults, joined(path, "__defaults__"));
        add_items(function->cells, joined(path, "__closure__"));
        add_attributes(*function->globals, joined(path, "__globals__"));
      }
      finish();
    }
  }

  std::vector<std::string> paths;

 private:
  void finish() {
    for (; !queue_.empty(); queue_.pop_front()) expand(queue_.front().first, queue_.front().second);
  }

  void add(const Abstract& value, std::string path) {
    const void* identity =
        value.object() != nullptr ? static_cast<const void*>(value.object()) : value.tensor();
    if (value.tuple() != nullptr || (identity != nullptr && met_.insert(identity).second)) {
      queue_.emplace_back(value, std::move(path));
    }
  }

  void add_items(const Abstracts& items, const std::string& path) {
    for (std::size_t i = 0; i < items.size(); ++i) {
      add(items[i], joined(path, "#" + std::to_string(i)));
    }
  }

  void add_attributes(const Object& table, const std::string& path) {
    if (!tables_.insert(&table).second) return;
    for (const auto& [name, slot] : table.slots) {
      paths.push_back(joined(path, name) + (table.contents.find(name) != nullptr ? "" : "?"));
    }
    for (std::size_t i = 0; i < table.contents.items.size(); ++i) {
      const std::string name = str(*table.contents.keys[i].known());
      if (!table.slots.contains(name)) add(table.contents.items[i], joined(path, name));
    }
  }

  void expand(const Abstract& value, const std::string& path) {
    if (const TupleObject* tuple = value.tuple()) return add_items(tuple->items, path);
    if (const TensorObject* tensor = value.tensor()) {
      const Storage* constant = tensor->storage->constant.get();
      if (world_.unfrozen.contains(constant) && !ignored_.contains(constant)) {
        paths.push_back(path + "[:]");
      }
      return;
    }
    const Object& object = *value.object();
    if (is_prelude(object)) return;
    if (object.state) {
      paths.push_back(path + "[:]");
    } else if (!object.is(Kind::Table)) {
      add_items(object.contents.items, path);
    }
    if (object.attributes != nullptr) add_attributes(*object.attributes, path);
    if (object.type != nullptr) add(object.type, joined(path, "__class__"));
    add_items({object.bases.begin(), object.bases.end()}, joined(path, "__bases__"));
    add(object.receiver, joined(path, "__self__"));
    if (object.is(Kind::Method)) add(object.function, joined(path, "__func__"));
    if (object.is(Kind::Function)) functions_.emplace_back(&object, path);
  }

  const World& world_;
  const std::set<const Storage*>& ignored_;
  std::unordered_set<const void*> met_;
  std::unordered_set<const Object*> tables_;
  std::deque<std::pair<Abstract, std::string>> queue_;
  std::vector<std::pair<const Object*, std::string>> functions_;
};

}  // namespace

std::vector<std::string> changed_paths(const World& world, const Abstract& owner,
                                       const std::set<const Storage*>& ignored) {
  Search search(world, ignored);
  search.from_globals(*world.modules.at("<program>"));
  if (owner.object() != nullptr) search.from(owner);
  search.through_functions();
  return std::move(search.paths);
}

}  // namespace braze::specialise
