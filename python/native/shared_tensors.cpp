#include "python/native/shared_tensors.h"

#include <algorithm>
#include <functional>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "python/native/outside.h"

namespace braze::python {
namespace {

/// So few are hashed about as fast as PyTorch is asked about them.
constexpr std::size_t kMostBytesUnwatched = 512;

nb::handle interned(const char* name) { return PyUnicode_InternFromString(name); }

/// References to `braze._watch`, which imports PyTorch. They are never dropped.
struct Watch {
  explicit Watch(nb::handle module)
      : address_of(nb::getattr(module, "address_of").release()),
        is_marked(nb::getattr(module, "is_marked").release()),
        contents_of(nb::getattr(module, "contents_of").release()),
        announce_write(nb::getattr(module, "announce_write").release()),
        give_up(nb::getattr(module, "give_up").release()),
        find_exports(nb::getattr(module, "Exports").release()) {}

  nb::handle address_of, is_marked, contents_of, announce_write, give_up, find_exports;
};

const Watch& watcher() {
  // Importing lets other threads run, so this cannot be a static's initialiser.
  static std::optional<Watch> found;
  if (!found) found = Watch(nb::module_::import_("braze._watch"));
  return *found;
}

std::size_t hash_of(const void* bytes, std::size_t count) {
  return std::hash<std::string_view>()({static_cast<const char*>(bytes), count});
}

}  // namespace

void stop_watching(nb::handle tensor) { watcher().give_up(tensor); }

SharedTensors::Layout SharedTensors::Layout::of(const Crossing::Input& input) {
  static const nb::handle dtype = interned("dtype");
  static const nb::handle is_contiguous = interned("is_contiguous");
  static const nb::handle shape = interned("shape");
  static const nb::handle stride = interned("stride");
  static const nb::handle strides = interned("strides");
  const nb::handle x = input.given;
  if (input.is_torchs()) {
    // That is asked faster, and then the sizes say what the strides are.
    const bool is_dense = x.attr(is_contiguous)().is(Py_True);
    return {watcher().address_of(x), x.attr(dtype), x.attr(shape),
            is_dense ? nb::none() : x.attr(stride)()};
  }
  if (!is_numpy_array(x)) return {nb::none(), nb::none(), nb::none(), nb::none()};
  return {nb::none(), x.attr(dtype), x.attr(shape), x.attr(strides)};
}

bool SharedTensors::Layout::operator==(const Layout& other) const {
  return address.equal(other.address) && dtype.equal(other.dtype) && sizes.equal(other.sizes) &&
         strides.equal(other.strides);
}

bool SharedTensors::View::is_untouched() const {
  if (is_private) return true;
  return !contents.is_none() && !contents().is_none() &&
         watcher().is_marked(input.given).is(Py_True);
}

bool SharedTensors::Block::is_always_hashed() const {
  return is_exposed || tensor().storage()->bytes() <= kMostBytesUnwatched;
}

std::size_t SharedTensors::Block::present_hash() const {
  const Storage& storage = *tensor().storage();
  return hash_of(storage.data(), storage.bytes());
}

std::vector<nb::object> SharedTensors::Block::watch(nb::object& exports) const {
  std::vector<nb::object> contents;
  contents.reserve(views.size());
  for (const View& view : views) {
    if (view.input.is_torchs() && !exports) exports = watcher().find_exports();
    contents.push_back(view.input.is_torchs() ? watcher().contents_of(view.input.given, exports)
                                              : nb::none());
  }
  return contents;
}

void SharedTensors::Block::trust(std::vector<nb::object> contents) {
  for (std::size_t i = 0; i < views.size(); ++i) views[i].contents = std::move(contents[i]);
}

bool SharedTensors::Block::is_unchanged(nb::object& exports) {
  if (is_always_hashed()) return present_hash() == hash;
  if (std::ranges::all_of(views, &View::is_untouched)) return true;
  // Much that only reads clears the mark too. It is set first, so that no write falls between.
  std::vector<nb::object> contents = watch(exports);
  if (present_hash() != hash) return false;
  trust(std::move(contents));
  return true;
}

std::size_t SharedTensors::Original::present_hash() const {
  const auto bytes = nb::cast<nb::bytes>(array.attr("tobytes")());
  return hash_of(bytes.data(), bytes.size());
}

void SharedTensors::add(Crossing& crossing, bool may_be_state) {
  const nb::handle helper = crossing.helper();
  std::unordered_map<const Storage*, std::size_t> places;
  for (const Crossing::Input& input : crossing.inputs()) {
    const auto [place, is_new] = places.try_emplace(input.tensor.storage().get(), blocks_.size());
    if (is_new) blocks_.push_back({.may_be_state = may_be_state});
    const bool is_private = helper.attr("is_private")(input.given).is(Py_True);
    blocks_[place->second].views.push_back({input, is_private, Layout::of(input), nb::none()});
    has_torchs_ = has_torchs_ || input.is_torchs();
  }
  for (const nb::handle pair : nb::list(helper.attr("copied_arrays"))) {
    originals_.push_back({pair[0]});
  }
}

void SharedTensors::start_watching() {
  nb::object exports;
  for (Block& block : blocks_) {
    if (!block.is_always_hashed()) block.trust(block.watch(exports));
    block.hash = block.present_hash();
  }
  for (Original& original : originals_) original.hash = original.present_hash();
  is_watching_ = true;
}

bool SharedTensors::are_current(const Model& model) {
  if (!is_watching_) return true;
  nb::object exports;
  for (Block& block : blocks_) {
    for (const View& view : block.views) {
      if (Layout::of(view.input) != view.layout) return false;
    }
    if (block.is_state || block.is_unchanged(exports)) continue;
    find_state(model);
    if (!block.is_state) return false;
  }
  return std::ranges::all_of(originals_,
                             [](const Original& each) { return each.present_hash() == each.hash; });
}

void SharedTensors::find_state(const Model& model) {
  std::vector<Block*> found;
  {
    const Outside outside;
    for (Block& block : blocks_) {
      if (block.may_be_state && !model.is_frozen(block.tensor())) found.push_back(&block);
    }
  }
  for (Block* block : found) block->is_state = true;
}

void SharedTensors::announce_writes(const Model& model) {
  if (!is_watching_ || !has_torchs_) return;
  find_state(model);
  for (const Block& block : blocks_) {
    if (!block.is_state) continue;
    for (const View& view : block.views) {
      if (view.input.is_torchs()) watcher().announce_write(view.input.given);
    }
  }
}

nb::object SharedTensors::view_for(const Tensor& x) const {
  for (const Block& block : blocks_) {
    for (const View& view : block.views) {
      if (nb::object found = view.input.view_for(x)) return found;
    }
  }
  return {};
}

void SharedTensors::expose(const Storage& storage) {
  for (Block& block : blocks_) {
    if (block.is_exposed || block.tensor().storage().get() != &storage) continue;
    block.is_exposed = true;
    for (const View& view : block.views) {
      if (view.input.is_torchs()) stop_watching(view.input.given);
    }
  }
}

bool SharedTensors::need_gradients() const {
  const auto needs_one = [](const View& view) {
    return view.input.is_torchs() && requires_grad(view.input.given);
  };
  return has_torchs_ && is_grad_enabled() && std::ranges::any_of(blocks_, [&](const Block& block) {
           return std::ranges::any_of(block.views, needs_one);
         });
}

}  // namespace braze::python
