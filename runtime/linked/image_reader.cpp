#include "runtime/linked/image_reader.h"

#include <sys/mman.h>

#include <bit>
#include <map>

#include "runtime/fail.h"

namespace braze::runtime {
namespace {

using Tag = Value::Tag;

/// Pages that take no memory for as long as they are only read.
std::shared_ptr<Storage> zeros(std::size_t bytes) {
  void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) fail("MemoryError", "cannot map {} bytes", bytes);
  return Storage::wrap(pages, bytes, {pages, [bytes](void* own) { munmap(own, bytes); }});
}

class Reader {
 public:
  explicit Reader(const LinkedParts& parts) : parts_(parts), next_(parts.image) {}

  std::unique_ptr<Library> library(DeviceOpener open) && {
    device_ = open(take<image::Machine>());
    read(contents_.entries);
    read(contents_.variants);
    read(contents_.random_seed);
    read(contents_.random_draws);
    read(contents_.reads_offsets);
    // More of them turn up meanwhile.
    for (std::size_t i = 0; i < containers_.size(); ++i) fill(Value(containers_[i]));
    return std::make_unique<Library>(std::move(contents_), std::move(device_.make_accelerator));
  }

 private:
  std::uint64_t number() {
    std::uint64_t bits = 0;
    for (int shift = 0;; shift += 7) {
      const auto byte = static_cast<std::uint64_t>(*next_++);
      bits |= (byte & 0x7f) << shift;
      if (byte < 0x80) return bits;
    }
  }

  template <class T>
  T take() {
    T result{};
    read(result);
    return result;
  }

  /// What `known` has at the position that comes next, or else what `read_new` adds to it.
  template <class T, class ReadNew>
  T identified(std::vector<T>& known, const ReadNew& read_new) {
    if (const std::uint64_t position = number()) return known[position - 1];
    T fresh = read_new();
    return known.emplace_back(std::move(fresh));
  }

  template <image::Number T>
  void read(T& target) {
    target = static_cast<T>(number());
  }
  void read(double& target) { target = std::bit_cast<double>(number()); }
  void read(Slot& slot) { read(slot.integer); }

  void read(std::string& text) {
    text = identified(strings_, [this] {
      const std::size_t size = number();
      return std::string_view(reinterpret_cast<const char*>(std::exchange(next_, next_ + size)),
                              size);
    });
  }

  template <image::Record T>
  void read(T& record) {
    std::apply([this](auto&... fields) { (this->read(fields), ...); }, image::fields_of(record));
  }

  template <class T>
  void read(std::vector<T>& items) {
    items.resize(number());
    for (T& item : items) read(item);
  }

  template <class Key, class T>
  void read(std::map<Key, T>& items) {
    for (std::uint64_t left = number(); left > 0; --left) read(items[take<Key>()]);
  }

  void read(VariantPtr& variant) { variant = std::make_shared<Variant>(take<Variant>()); }

  void read(CompiledKernel& kernel) {
    const std::uint64_t position = number();
    kernel = device_.make_accelerator ? device_.kernels[position]
                                      : CompiledKernel{.entry = parts_.kernels[position]};
  }

  void read(const Builtin*& builtin) {
    const BuiltinTable table = *parts_.tables[number()];
    builtin = &table()[number()];
  }

  void read(std::shared_ptr<const ClassInfo>& type) {
    if (!take<bool>()) return;
    type = identified(classes_, [this] { return std::make_shared<ClassInfo>(take<ClassInfo>()); });
  }

  void read(std::shared_ptr<Storage>& storage) {
    storage = identified(storages_, [this] {
      const auto [bytes, is_state, is_zero, block, offset] = take<image::StoredStorage>();
      std::shared_ptr<Storage> fresh =
          is_zero ? zeros(bytes)
                  : Storage::wrap(const_cast<std::byte*>(parts_.blocks[block] + offset), bytes, {});
      if (is_state) contents_.state.insert(fresh.get());
      return fresh;
    });
  }

  void read(Value& value) { value = value_of(take<Tag>()); }

  Value value_of(Tag tag) {
    switch (tag) {
      case Tag::None: break;
      case Tag::Bool: return take<bool>();
      case Tag::Int: return take<std::int64_t>();
      case Tag::Float: return take<double>();
      case Tag::Complex: return take<Complex>();
      case Tag::Str: return take<std::string>();
      case Tag::DType: return take<DType>();
      case Tag::Storage: return take<std::shared_ptr<Storage>>();
      case Tag::Tensor:
        // Braces keep the order.
        return Tensor{take<std::shared_ptr<Storage>>(),
                      take<DType>(),
                      take<Shape>(),
                      take<Shape>(),
                      take<std::int64_t>(),
                      take<Signs>()};
      case Tag::Tuple: return identified(tuples_, [this] { return take<Tuple>(); });
      case Tag::List: return identified(containers_, [] { return List(); });
      case Tag::Dict: return identified(containers_, [] { return Dict(); });
      case Tag::Object:
        return identified(containers_, [this] {
          return Object{take<std::shared_ptr<const ClassInfo>>(), take<bool>()};
        });
    }
    return {};
  }

  void fill(const Value& container) {
    if (container.is(Tag::List)) return read(container.as_list());
    Dict& dict = container.is(Tag::Dict) ? container.as_dict() : container.as_object().fields;
    for (std::uint64_t left = number(); left > 0; --left) {
      const auto key = take<Value>();
      dict.set(key, take<Value>());
    }
  }

  const LinkedParts& parts_;
  const std::byte* next_;
  LinkedDevice device_;
  Library::Contents contents_;

  std::vector<std::string_view> strings_;
  std::vector<std::shared_ptr<const ClassInfo>> classes_;
  std::vector<std::shared_ptr<Storage>> storages_;
  std::vector<Value> tuples_;
  std::vector<Value> containers_;
};

}  // namespace

std::unique_ptr<Library> read_image(const LinkedParts& parts, DeviceOpener open) {
  return Reader(parts).library(open);
}

}  // namespace braze::runtime
