#include "passes/specialise/look_ahead.h"

#include <utility>

#include "passes/specialise/boxing.h"
#include "passes/specialise/heap.h"

namespace braze::specialise {

bool look_ahead(Specialiser& s) {
  constexpr std::size_t kFewDecisions = 16;
  if (s.decisions->loops.size() + s.decisions->escaped.size() < kFewDecisions) return false;
  ++s.world.forms.revision;
  return true;
}

bool look_past_escape(Specialiser& s, Object* object, std::span<Path> paths) {
  if (object->state) return true;
  const bool is_plain = object->kind <= Object::Kind::Dict && object->type == nullptr &&
                        !object->twins && object->site != kArgumentSite;
  if (!is_plain || !look_ahead(s)) return false;
  Container*& container = s.decisions->escaped[object->site];
  if (container == nullptr) container = s.world.forms.add_container();
  object->state = {object->is(Object::Kind::List) ? Value(List()) : Value(Dict()), container};
  for (Path& path : paths) {
    const Contents contents = contents_of(path, object);
    std::swap(s.path, path);
    for (const Abstract& key : contents.keys) box_into(s, key, container, &Container::keys);
    for (const Abstract& item : contents.items) box_into(s, item, container, &Container::items);
    std::swap(s.path, path);
  }
  return true;
}

}  // namespace braze::specialise
