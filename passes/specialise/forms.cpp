#include "passes/specialise/forms.h"

#include <algorithm>
#include <utility>

#include "runtime/builtins.h"

namespace braze::specialise {
namespace {

/// Each use of a value is specialised once for each of its forms, so there must be few.
constexpr std::size_t kMaxForms = 8;
/// Stand-ins cannot multiply, and a list of layers may be long.
constexpr std::size_t kMaxStandIns = 64;
constexpr int kMaxTupleDepth = 4;

/// Few ranges are possible, so that widening ends soon.
ir::Interval widened(ir::Interval range, ir::Interval other, std::int64_t top) {
  if (range.low <= other.low && other.high <= range.high) return range;
  const std::int64_t low = std::min(range.low, other.low);
  if (low < 0 || std::max(range.high, other.high) > top) return {};
  return {std::min<std::int64_t>(low, 2), top};
}

int tuple_depth(const Forms& forms) {
  int depth = 0;
  for (const Form& form : forms.options) {
    for (const Forms& item : form.items) depth = std::max(depth, 1 + tuple_depth(item));
  }
  return depth;
}

bool is_too_wide(const Forms& forms) {
  const std::size_t stand_ins = std::ranges::count_if(forms.options, [](const Form& form) {
    return form.tag == Value::Tag::Object && form.container == nullptr;
  });
  return stand_ins > kMaxStandIns || forms.options.size() - stand_ins > kMaxForms ||
         tuple_depth(forms) > kMaxTupleDepth;
}

template <class Visit>
void for_each_container(const Forms& forms, const Visit& visit) {
  for (const Form& form : forms.options) {
    if (form.container != nullptr) visit(form.container);
    for (const Forms& item : form.items) for_each_container(item, visit);
  }
}

std::vector<Forms*> parts_of(Container& container) {
  std::vector<Forms*> parts{&container.keys, &container.items};
  for (auto& [name, field] : container.fields) parts.push_back(&field);
  return parts;
}

}  // namespace

Forms Forms::anything() { return {.any = true}; }

Forms Forms::of(Value::Tag tag) {
  return {.options = {{.tag = tag, .key = runtime::type_key(tag)}}};
}

bool Forms::operator==(const Forms&) const = default;

Container& FormTable::resolve(Container* container) {
  while (container->merged_into != nullptr) container = container->merged_into;
  return *container;
}

bool FormTable::widen(Form& form, const Form& other) {
  bool grew = false;
  const auto cover = [&](ir::Interval& range, ir::Interval added, std::int64_t top) {
    const ir::Interval wider = widened(range, added, top);
    grew = grew || wider != range;
    range = wider;
  };
  // Only true sizes end at kMaxSize: products of them are trusted not to wrap.
  cover(form.range, other.range, ir::kMaxSize + 1);
  for (std::size_t i = 0; i < form.sizes.size(); ++i) {
    cover(form.sizes[i], other.sizes[i], ir::kMaxSize);
  }
  for (std::size_t i = 0; i < form.items.size(); ++i) grew |= widen(form.items[i], other.items[i]);
  if (form.contiguous && !other.contiguous) {
    form.contiguous = false;
    grew = true;
  }
  if (form.container != nullptr) unify(form.container, other.container);
  return grew;
}

bool FormTable::widen(Forms& forms, const Forms& other) {
  if (forms.any) {
    open(other);
    return false;
  }
  // Unifying containers may reach `forms` itself, so work on copies.
  Forms wider = forms;
  bool grew = other.any;
  for (const Form& form : std::vector(other.options)) {
    const auto same = std::ranges::find(wider.options, form.key, &Form::key);
    if (same == wider.options.end()) {
      wider.options.push_back(form);
      grew = true;
    } else {
      grew |= widen(*same, form);
    }
  }
  if (!grew) return false;
  if (other.any || forms.any || is_too_wide(wider)) {
    open(wider);
    wider = Forms::anything();
  }
  forms = std::move(wider);
  return true;
}

void FormTable::changed(const Container& container) {
  if (!container.read) return;
  ++revision;
  if (container.lasting) ++state_revision;
}

void FormTable::put(Container& container, Forms& part, const Forms& other) {
  if (container.open) return open(other);
  if (!widen(part, other)) return;
  changed(container);
  if (container.lasting) for_each_container(part, [&](Container* inner) { make_lasting(inner); });
}

void FormTable::unify(Container* a, Container* b) {
  Container& kept = resolve(a);
  Container& gone = resolve(b);
  if (&kept == &gone) return;
  if (kept.open || gone.open) {
    open(&kept);
    open(&gone);
  }
  if (kept.lasting || gone.lasting) {
    make_lasting(&kept);
    make_lasting(&gone);
  }
  gone.merged_into = &kept;
  // Each side's readers must hear of what the other side holds.
  const auto exchange = [&](Forms& ours, Forms& theirs) {
    put(kept, ours, theirs);
    put(gone, theirs, ours);
  };
  exchange(kept.keys, gone.keys);
  exchange(kept.items, gone.items);
  for (auto& [name, field] : kept.fields) gone.fields[name];
  for (auto& [name, field] : gone.fields) exchange(kept.fields[name], field);
  kept.read |= gone.read;
}

void FormTable::open(const Forms& forms) {
  for_each_container(forms, [&](Container* container) { open(container); });
}

void FormTable::open(Container* container) {
  Container& opened = resolve(container);
  if (std::exchange(opened.open, true)) return;
  changed(opened);
  for (const Forms* part : parts_of(opened)) open(*part);
}

void FormTable::make_lasting(Container* container) {
  Container& outer = resolve(container);
  if (std::exchange(outer.lasting, true)) return;
  for (const Forms* part : parts_of(outer)) {
    for_each_container(*part, [&](Container* inner) { make_lasting(inner); });
  }
}

}  // namespace braze::specialise
