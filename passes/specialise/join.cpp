#include "passes/specialise/join.h"

#include <algorithm>
#include <numeric>

#include "passes/specialise/boxing.h"
#include "passes/specialise/heap.h"
#include "passes/specialise/look_ahead.h"
#include "passes/specialise/scalars.h"
#include "passes/specialise/tensors.h"

namespace braze::specialise {
namespace {

using Kind = Object::Kind;

/// A counter that moves by at most kSmallStep a trip would take hours to get this far, even at one
/// trip a nanosecond.
constexpr std::int64_t kMaxCounter = ir::kMaxSize / 2;
constexpr std::int64_t kSmallStep = 2;

struct SymsOrder {
  bool operator()(const Syms& a, const Syms& b) const {
    return std::ranges::lexicographical_compare(a, b, Sym::Order());
  }
};

template <class Items, class Project>
auto each(const Items& items, Project project) {
  std::vector<std::remove_cvref_t<decltype(project(items[0]))>> parts;
  parts.reserve(items.size());
  for (const auto& item : items) parts.push_back(project(item));
  return parts;
}

template <class Items, class Project>
bool all_agree(const Items& items, Project project) {
  return std::ranges::all_of(items,
                             [&](const auto& item) { return project(item) == project(items[0]); });
}

bool is_dense_in(const ir::Layout& layout, const std::vector<int>& order) {
  const Syms strides = ir::Layout::dense(layout.sizes, order).strides;
  for (int dim = 0; dim < layout.rank(); ++dim) {
    if (layout.sizes[dim] != 1 && layout.strides[dim] != strides[dim]) return layout.numel() == 0;
  }
  return true;
}

/// Walks the states of several paths side by side. Each vector of values has one for each path.
class Joiner {
 public:
  /// At the head of a loop, the first path is the header that was tried last.
  Joiner(Specialiser& s, std::vector<Path>& paths, const ir::Block* dominator, bool is_loop)
      : s_(s), paths_(paths), is_loop_(is_loop), arguments_(paths.size()) {
    joined_.block = s.add_block(dominator);
  }

  Path run(const source::LiveSlots* live) try {
    joined_.facts = paths_[0].facts;
    joined_.casting = paths_[0].casting;
    for (const Path& path : paths_) {
      joined_.facts.intersect(path.facts);
      if (path.casting != joined_.casting) unsupported("autocast that depends on data");
    }
    for (std::size_t slot = 0; slot < paths_[0].locals.size(); ++slot) {
      const bool is_live = live == nullptr || (*live)[slot];
      joined_.locals.push_back(
          is_live ? merge(each(paths_, [&](const Path& p) { return p.locals[slot]; }))
                  : Abstract());
    }
    joined_.result = merge(each(paths_, [](const Path& path) { return path.result; }));
    merge_changes();
    if (!is_loop_) keep_remembered_state();
    return std::move(joined_);
  } catch (const Error& error) {
    s_.give_up(error);
  }

  std::vector<ir::Operand>& arguments(std::size_t path) { return arguments_[path]; }
  /// Whether the result is wider than the last header in a way that its parameters do not show.
  [[nodiscard]] bool widened() const { return widened_; }

 private:
  /// Runs `step` with `path` as the current one.
  template <class Step>
  auto on(Path& path, const Step& step) {
    std::swap(s_.path, path);
    auto result = step();
    std::swap(s_.path, path);
    return result;
  }

  ir::Var* parameter(ir::Type type, std::vector<ir::Operand> operands, ir::Interval range = {}) {
    for (std::size_t i = 0; i < paths_.size(); ++i) arguments_[i].push_back(std::move(operands[i]));
    return s_.graph.add_parameter(*joined_.block, type, range);
  }

  Abstract merge(const Abstracts& values) {
    const Abstract& first = values[0];
    if (std::ranges::all_of(values,
                            [&](const Abstract& value) { return identical(value, first); })) {
      return first;
    }
    const auto are = [&](auto test) { return std::ranges::all_of(values, test); };
    if (are([](const Abstract& value) { return value.is(Tag::Int); })) {
      return merge_ints(each(values, [](const Abstract& value) { return *value.get_if<Sym>(); }),
                        false);
    }
    if (first.is_number() && all_agree(values, [](const Abstract& value) { return value.tag(); })) {
      return scalar_in(parameter(first.is(Tag::Bool) ? ir::Type::Bool : ir::Type::Float,
                                 each(values, operand_of)));
    }
    if (are([](const Abstract& value) { return value.tensor() != nullptr; }) &&
        all_agree(values, [](const Abstract& value) {
          const TensorObject& tensor = *value.tensor();
          return std::tuple(tensor.dtype(), tensor.layout.rank(), tensor.signs);
        })) {
      return merge_tensors(each(values, [](const Abstract& value) { return value.tensor(); }));
    }
    if (are([](const Abstract& value) { return value.tuple() != nullptr; }) &&
        all_agree(values, [](const Abstract& value) {
          return std::pair(value.tuple()->type, value.tuple()->items.size());
        })) {
      return tuple_of(
          merge_items(each(values, [](const Abstract& value) { return &value.tuple()->items; })),
          first.tuple()->type);
    }
    if (are([](const Abstract& value) { return value.object() != nullptr; })) {
      if (Object* twin =
              merge_objects(each(values, [](const Abstract& value) { return value.object(); }))) {
        return twin;
      }
    }
    return merge_boxed(values);
  }

  Abstracts merge_items(const std::vector<const Abstracts*>& lists) {
    Abstracts items;
    for (std::size_t i = 0; i < lists[0]->size(); ++i) {
      items.push_back(merge(each(lists, [&](const Abstracts* list) { return (*list)[i]; })));
    }
    return items;
  }

  /// Ints that agree on every path share a symbol, so the caches of all layers keep one length.
  Sym merge_ints(const Syms& values, bool is_size) {
    if (all_agree(values, std::identity())) return values[0];
    if (const auto found = sizes_.find(values); found != sizes_.end()) return found->second;
    const auto [entry, is_new] = (is_size ? sizes_ : ints_).try_emplace(values);
    if (is_new) {
      const ir::Interval range{lower_bound(values, is_size), upper_bound(values, is_size)};
      widened_ |= range != values[0].range();
      entry->second = parameter(ir::Type::Int, {values.begin(), values.end()}, range)->symbol;
    }
    return entry->second;
  }

  /// Whether `sign * value <= limit` on every path.
  bool all_within(const Syms& values, int sign, std::int64_t limit) {
    const bool starts_small = (values[1] * sign).constant() <= kMaxCounter / 2;
    for (std::size_t i = 0; i < values.size(); ++i) {
      const Sym value = values[i] * sign;
      const bool is_counter = is_loop_ && i > 0 && starts_small && limit >= kMaxCounter &&
                              known_le(value - values[0] * sign, kSmallStep);
      if (!is_counter && !paths_[i].facts.proves(Condition::at_most(value, limit))) return false;
    }
    return true;
  }

  std::int64_t lower_bound(const Syms& values, bool is_size) {
    std::int64_t low = values[0].range().low;
    if (!is_loop_) {
      for (const Sym& value : values) low = std::min(low, value.range().low);
      if (low >= 1) return low;
    } else if (low > 1 && low <= kMaxCounter && all_within(values, -1, -low)) {
      return low;
    }
    for (const std::int64_t bound : {std::int64_t{1}, std::int64_t{0}}) {
      if (all_within(values, -1, -bound)) return bound;
    }
    if (is_size) return 0;
    if (!is_loop_) return low;
    return all_within(values, -1, kMaxCounter) ? -kMaxCounter : ir::Interval::kLowest;
  }

  std::int64_t upper_bound(const Syms& values, bool is_size) {
    if (!is_loop_) {
      const std::int64_t high =
          std::ranges::max(each(values, [](const Sym& v) { return v.range().high; }));
      return is_size ? std::min(high, ir::kMaxSize) : high;
    }
    if (is_size) return ir::kMaxSize;
    if (all_within(values, 1, kMaxCounter)) return kMaxCounter;
    return all_within(values, 1, ir::kMaxSize + 1) ? ir::kMaxSize + 1 : ir::Interval::kHighest;
  }

  ir::Layout merge_layouts(const std::vector<ir::Layout>& layouts) {
    const auto merge_all = [&](Syms ir::Layout::* part) {
      Syms merged;
      for (int dim = 0; dim < layouts[0].rank(); ++dim) {
        merged.push_back(
            merge_ints(each(layouts, [&](const ir::Layout& l) { return (l.*part)[dim]; }), true));
      }
      return merged;
    };
    ir::Layout result{merge_all(&ir::Layout::sizes)};
    std::vector<std::vector<int>> orders(1, std::vector<int>(result.rank()));
    std::iota(orders[0].begin(), orders[0].end(), 0);
    for (const ir::Layout& layout : layouts) orders.push_back(layout.order());
    const auto shared = std::ranges::find_if(orders, [&](const std::vector<int>& order) {
      return std::ranges::all_of(layouts,
                                 [&](const ir::Layout& l) { return is_dense_in(l, order); });
    });
    const bool same_strides = all_agree(layouts, [](const ir::Layout& l) { return l.strides; });
    result.strides = shared != orders.end() && !same_strides
                         ? ir::Layout::dense(result.sizes, *shared).strides
                         : merge_all(&ir::Layout::strides);
    result.offset = merge_ints(each(layouts, [](const ir::Layout& l) { return l.offset; }), true);
    return result;
  }

  Abstract merge_tensors(const std::vector<TensorObject*>& tensors) {
    std::shared_ptr<TensorStorage> storage = tensors[0]->storage;
    if (!all_agree(tensors, [](const TensorObject* tensor) { return tensor->storage; })) {
      auto& merged = storages_[each(
          tensors, [](const TensorObject* tensor) { return tensor->storage.get(); })];
      if (!merged) {
        ir::Var* buffer =
            parameter(ir::Type::Buffer, each(tensors, [&](const TensorObject* tensor) {
                        return ir::Operand(view_of(s_, *tensor).buffer);
                      }));
        buffer->dtype = storage->dtype;
        merged =
            std::make_shared<TensorStorage>(TensorStorage{buffer->dtype, buffer, nullptr, true});
      }
      for (const TensorObject* tensor : tensors) tensor->storage->shared = true;
      storage = merged;
    }
    ir::Layout layout =
        merge_layouts(each(tensors, [](const TensorObject* tensor) { return tensor->layout; }));
    const bool has_one_class =
        all_agree(tensors, [](const TensorObject* tensor) { return tensor->type; });
    return std::make_shared<TensorObject>(
        TensorObject{.storage = storage,
                     .layout = std::move(layout),
                     .is_complex = tensors[0]->is_complex,
                     .signs = tensors[0]->signs,
                     .type = has_one_class ? tensors[0]->type : nullptr,
                     .generation = s_.generation,
                     .born = kMayHaveTwin});
  }

  /// Lets one virtual object stand for several of one shape, such as each trip's new list of
  /// caches. That is right as long as none of them changes; if one does, they all escape.
  Object* merge_objects(const std::vector<Object*>& objects) {
    if (const auto found = twins_.find(objects); found != twins_.end()) return found->second;
    const Object* first = objects[0];
    if (first->is(Kind::Method) || first->is(Kind::Function)) return merge_callables(objects);
    if (first->kind > Kind::Instance) return nullptr;
    if (!all_agree(objects, [](const Object* o) { return std::pair(o->kind, o->type); }) ||
        std::ranges::any_of(objects, [&](const Object* o) { return s_.is_lasting(*o); })) {
      return nullptr;
    }
    const std::vector<const Contents*> contents = contents_on_each_path(objects);
    if (!first->is(Kind::Table) && !same_shape(contents)) return nullptr;

    Object* twin = twins_[objects] =
        on(joined_, [&] { return s_.allocate(first->kind, first->type); });
    widened_ |= first->born != paths_[0].block->id;
    twin->site = first->site;
    twin->raised_at = first->raised_at;
    twin->is_unsupported = first->is_unsupported;
    twin->twins = std::make_shared<std::set<Site>>();
    for (Object* object : objects) {
      if (!object->twins) object->twins = std::make_shared<std::set<Site>>(std::set{object->site});
      twin->twins->insert(object->twins->begin(), object->twins->end());
    }
    twin->contents = merge_contents(first, contents);

    twin->escaped_contents =
        merge(each(objects, [](const Object* object) { return object->escaped_contents; }));
    if (first->attributes != nullptr) {
      twin->attributes =
          merge_objects(each(objects, [](const Object* object) { return object->attributes; }));
    }
    return twin;
  }

  /// Closures of one piece of code, or methods of one function, differ only in their parts.
  Object* merge_callables(const std::vector<Object*>& objects) {
    if (!all_agree(objects, [](const Object* o) {
          return std::tuple(o->kind, o->code, o->function.object());
        })) {
      return nullptr;
    }
    const Object* first = objects[0];
    if (first->is(Kind::Function) && std::ranges::any_of(objects, [&](const Object* o) {
          return s_.is_lasting(*o) || o->attributes != nullptr;
        })) {
      return nullptr;
    }
    Object* twin = twins_[objects] = on(joined_, [&] { return s_.allocate(first->kind); });
    widened_ |= first->born != paths_[0].block->id;
    twin->name = first->name;
    twin->code = first->code;
    twin->globals = first->globals;
    twin->is_operator = first->is_operator;
    twin->function = first->function;
    twin->receiver = merge(each(objects, [](const Object* object) { return object->receiver; }));
    twin->defaults =
        merge_items(each(objects, [](const Object* object) { return &object->defaults; }));
    twin->cells = merge_items(each(objects, [](const Object* object) { return &object->cells; }));
    return twin;
  }

  std::vector<const Contents*> contents_on_each_path(const std::vector<Object*>& objects) {
    std::vector<const Contents*> contents;
    contents.reserve(objects.size());
    for (std::size_t i = 0; i < objects.size(); ++i) {
      contents.push_back(&contents_of(paths_[i], objects[i]));
    }
    return contents;
  }

  static bool same_shape(const std::vector<const Contents*>& contents) {
    return std::ranges::all_of(contents, [&](const Contents* other) {
      return other->items.size() == contents[0]->items.size() &&
             std::ranges::equal(other->keys, contents[0]->keys, identical);
    });
  }

  Contents merge_contents(const Object* object, const std::vector<const Contents*>& contents) {
    if (!object->is(Kind::Table)) {
      return {merge_items(each(contents, [](const Contents* c) { return &c->items; })),
              contents[0]->keys, contents[0]->positions};
    }
    Contents merged;
    for (const Contents* table : contents) {
      for (const Abstract& key : table->keys) {
        const std::string name = *key_of(key);
        if (merged.find(name) != nullptr) continue;
        merged.set(name, merge(each(contents, [&](const Contents* other) {
                     return other->find(name) != nullptr ? *other->find(name) : Abstract();
                   })));
      }
    }
    return merged;
  }

  Abstract merge_boxed(const Abstracts& values) {
    std::vector<ir::Operand> operands;
    Forms forms;
    for (std::size_t i = 0; i < values.size(); ++i) {
      Packed packed = on(paths_[i], [&] { return box(s_, values[i]); });
      operands.push_back(std::move(packed.operand));
      widened_ |= s_.world.forms.widen(forms, packed.forms) && i > 0;
    }
    if (is_loop_ && forms.options.size() != 1) s_.prefer_unrolling();
    ir::Var* merged = parameter(ir::Type::Boxed, std::move(operands));
    return on(joined_, [&] { return unbox(s_, merged, forms); });
  }

  void merge_changes() {
    std::set<Object*, Path::ById> objects;
    for (const Path& path : paths_) {
      for (const auto& change : path.changed) {
        Object* object = change.first;
        const auto knows_it = [&](const Path& other) { return other.changed.contains(object); };
        // What only some paths have changed may be unknown to the others.
        if (std::ranges::all_of(paths_, knows_it) || s_.dominates(object->born, joined_.block)) {
          objects.insert(object);
        }
      }
    }
    for (Object* object : objects) {
      const std::vector<const Contents*> contents =
          contents_on_each_path(std::vector(paths_.size(), object));
      if (all_agree(contents, std::identity())) {
        joined_.changed[object] = paths_[0].changed.at(object);
        continue;
      }
      if (!object->is(Kind::Table) && !same_shape(contents)) {
        if (look_past_escape(s_, object, paths_)) continue;
        escape(s_, object);
      }
      joined_.changed[object] = std::make_shared<Contents>(merge_contents(object, contents));
    }
  }

  void keep_remembered_state() {
    for (const auto& entry : paths_[0].remembered) {
      const bool is_common = std::ranges::all_of(paths_, [&](const Path& path) {
        const auto found = path.remembered.find(entry.first);
        return found != path.remembered.end() && identical(found->second, entry.second);
      });
      if (is_common) joined_.remembered.insert(entry);
    }
  }

  Specialiser& s_;
  std::vector<Path>& paths_;
  bool is_loop_;
  bool widened_ = false;
  Path joined_;
  std::vector<std::vector<ir::Operand>> arguments_;
  std::map<Syms, Sym, SymsOrder> sizes_;
  std::map<Syms, Sym, SymsOrder> ints_;
  std::map<std::vector<TensorStorage*>, std::shared_ptr<TensorStorage>> storages_;
  std::map<std::vector<Object*>, Object*> twins_;
};

bool passes_itself(const ir::Operand& argument, const ir::Var* parameter) {
  if (const auto* value = std::get_if<Sym>(&argument)) {
    return parameter->type == ir::Type::Int && *value == parameter->symbol;
  }
  return std::holds_alternative<ir::Var*>(argument) && std::get<ir::Var*>(argument) == parameter;
}

}  // namespace

void join(Specialiser& s, std::vector<Path> paths, const source::LiveSlots* live) {
  if (paths.size() <= 1) {
    s.path = paths.empty() ? Path() : std::move(paths.front());
    return;
  }
  const ir::Block* dominator = paths[0].block;
  for (const Path& path : paths) dominator = s.common_dominator(dominator, path.block);
  Joiner joiner(s, paths, dominator, false);
  Path joined = joiner.run(live);
  for (std::size_t i = 0; i < paths.size(); ++i) {
    s.jump(paths[i].block, joined.block, std::move(joiner.arguments(i)));
  }
  s.path = std::move(joined);
}

std::optional<Path> close_loop(Specialiser& s, Path& entry, Path header, std::vector<Path> repeats,
                               const source::LiveSlots& live) {
  ir::Block* head = header.block;
  // The header has been ended since. What is boxed on its behalf is never used.
  ir::Block scratch{.id = head->id};
  header.block = &scratch;
  repeats.insert(repeats.begin(), {std::move(header), entry});
  Joiner joiner(s, repeats, entry.block, true);
  Path wider = joiner.run(&live);
  if (joiner.widened() ||
      !std::ranges::equal(joiner.arguments(0), head->parameters, passes_itself) ||
      !std::ranges::equal(wider.block->parameters, head->parameters, {}, &ir::Var::type,
                          &ir::Var::type)) {
    return wider;
  }
  s.graph.blocks.pop_back();
  for (std::size_t i = 1; i < repeats.size(); ++i) {
    s.jump(repeats[i].block, head, std::move(joiner.arguments(i)));
  }
  return std::nullopt;
}

}  // namespace braze::specialise
