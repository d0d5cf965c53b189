#include "api/ahead/image_writer.h"

#include <llvm/Support/xxhash.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <map>
#include <unordered_map>

#include "runtime/builtin_tables.h"
#include "runtime/fail.h"

namespace braze::api {
namespace {

namespace image = runtime::image;
using Tag = Value::Tag;

/// The linker holds a block in memory while it copies it.
constexpr std::size_t kBlockBytes = std::size_t{32} << 20;
/// Fewer zeros are not worth pages of their own.
constexpr std::size_t kFewestZeros = 16 << 10;

constexpr std::pair<std::string_view, runtime::BuiltinTable> kTables[] = {
#define BRAZE_ENTRY(topic) {#topic, runtime::topic##_builtins},
    BRAZE_BUILTIN_TABLES(BRAZE_ENTRY)
#undef BRAZE_ENTRY
};

bool is_many_zeros(std::span<const std::byte> bytes) {
  return bytes.size() >= kFewestZeros && bytes[0] == std::byte{0} &&
         std::memcmp(bytes.data(), bytes.data() + 1, bytes.size() - 1) == 0;
}

/// Finds for each storage the first one with the same bytes.
class Twins {
 public:
  const Storage& first_like(const Storage& storage) {
    const Storage*& first = firsts_[&storage];
    if (first != nullptr) return *first;
    const auto* bytes = reinterpret_cast<const std::uint8_t*>(storage.data());
    std::vector<const Storage*>& alike = by_hash_[llvm::xxh3_64bits({bytes, storage.bytes()})];
    const auto found = std::ranges::find_if(alike, [&](const Storage* other) {
      return other->bytes() == storage.bytes() &&
             (storage.bytes() == 0 || std::memcmp(other->data(), bytes, storage.bytes()) == 0);
    });
    first = found != alike.end() ? *found : alike.emplace_back(&storage);
    return *first;
  }

 private:
  std::unordered_map<const Storage*, const Storage*> firsts_;
  std::unordered_map<std::uint64_t, std::vector<const Storage*>> by_hash_;
};

class Writer {
 public:
  explicit Writer(const runtime::Library::Contents& contents) : contents_(contents) {}

  Image image_for(const image::Machine& machine) && {
    write_all(machine, contents_.entries, contents_.variants, contents_.random_seed,
              contents_.random_draws, contents_.reads_offsets);
    // More of them turn up meanwhile.
    for (std::size_t i = 0; i < unfilled_.size(); ++i) write_items(Value(unfilled_[i]));
    return std::move(image_);
  }

 private:
  template <class Key>
  using Positions = std::unordered_map<Key, std::size_t>;

  void write_all(const auto&... items) { (write(items), ...); }

  /// Refers to `key` if it is known, and else calls `write_new`.
  template <class Key, class WriteNew>
  void identified(Positions<Key>& known, const std::type_identity_t<Key>& key,
                  const WriteNew& write_new) {
    if (const auto found = known.find(key); found != known.end()) return write(found->second);
    write(0);
    write_new();
    known.emplace(key, known.size() + 1);
  }

  template <image::Number T>
  void write(T number) {
    auto bits = static_cast<std::uint64_t>(number);
    for (; bits >= 0x80; bits >>= 7) image_.bytes += static_cast<char>(bits | 0x80);
    image_.bytes += static_cast<char>(bits);
  }
  void write(double number) { write(std::bit_cast<std::uint64_t>(number)); }
  void write(runtime::Slot slot) { write(std::bit_cast<std::uint64_t>(slot)); }

  void write(const std::string& text) {
    identified(strings_, text, [&] {
      write(text.size());
      image_.bytes += text;
    });
  }

  template <image::Record T>
  void write(const T& record) {
    std::apply([this](const auto&... fields) { this->write_all(fields...); },
               image::fields_of(record));
  }

  template <class T>
  void write(const std::vector<T>& items) {
    write(items.size());
    for (const T& item : items) write(item);
  }

  template <class Key, class T>
  void write(const std::map<Key, T>& items) {
    write(items.size());
    for (const auto& [key, item] : items) write_all(key, item);
  }

  void write(const Dict::Item& item) { write_all(item.first, item.second); }
  void write(const runtime::VariantPtr& variant) { write(*variant); }
  void write(const runtime::CompiledKernel& kernel) { write(position_of(kernel)); }

  void write(const runtime::Builtin* builtin) {
    for (const auto& [topic, table] : kTables) {
      if (runtime::find_in(table(), builtin->name) != builtin) continue;
      auto linked = std::ranges::find(image_.tables, topic);
      if (linked == image_.tables.end()) linked = image_.tables.emplace(linked, topic);
      return write_all(linked - image_.tables.begin(), builtin - table().data());
    }
    unsupported("calling the host's '{}' from a compiled library", builtin->name);
  }

  void write(const std::shared_ptr<const ClassInfo>& type) {
    write(type != nullptr);
    if (type) identified(classes_, type.get(), [&] { write(*type); });
  }

  /// Frozen storages with the same bytes become one.
  /// Those of the state only share their bytes.
  void write(const std::shared_ptr<Storage>& storage) {
    const bool is_state = contents_.state.contains(storage.get());
    const Storage& first = twins_.first_like(*storage);
    const void* identity = is_state ? storage.get() : static_cast<const void*>(&place_of(first));
    identified(storages_, identity, [&] {
      image::StoredStorage stored = place_of(first);
      stored.is_state = is_state;
      write(stored);
    });
  }

  const image::StoredStorage& place_of(const Storage& storage) {
    const auto [found, is_new] = places_.try_emplace(&storage);
    image::StoredStorage& place = found->second;
    if (!is_new) return place;
    const std::span<const std::byte> bytes(storage.data(), storage.bytes());
    place = {.bytes = bytes.size(), .is_zero = is_many_zeros(bytes)};
    if (place.is_zero) return place;
    if (image_.blocks.empty() || block_bytes_ + bytes.size() > kBlockBytes) {
      image_.blocks.emplace_back();
      block_bytes_ = 0;
    }
    image_.blocks.back().push_back(bytes);
    place.block = image_.blocks.size() - 1;
    place.offset = std::exchange(block_bytes_, block_bytes_ + padded_size(bytes.size()));
    return place;
  }

  void write(const Value& value) {
    const auto container = [&](const void* identity, const auto&... head) {
      identified(containers_, identity, [&] {
        write_all(head...);
        unfilled_.push_back(value);
      });
    };
    write(value.tag());
    switch (value.tag()) {
      case Tag::None: return;
      case Tag::Bool:
      case Tag::Int: return write(value.as_int());
      case Tag::Float: return write(value.as_float());
      case Tag::Complex: return write(value.as_complex());
      case Tag::Str: return write(value.as_str());
      case Tag::DType: return write(value.as_dtype());
      case Tag::Storage: return write(value.as_storage());
      case Tag::Tensor: {
        const Tensor& x = value.as_tensor();
        return write_all(x.storage(), x.dtype(), x.sizes(), x.strides(), x.offset(), x.signs());
      }
      case Tag::Tuple:
        return identified(tuples_, &value.as_tuple(), [&] { write(value.as_tuple()); });
      case Tag::List: return container(&value.as_list());
      case Tag::Dict: return container(&value.as_dict());
      case Tag::Object: {
        const Object& object = value.as_object();
        return container(&object, object.type, object.is_stand_in);
      }
    }
  }

  void write_items(const Value& container) {
    if (container.is(Tag::List)) return write(container.as_list());
    write((container.is(Tag::Dict) ? container.as_dict() : container.as_object().fields).items());
  }

  const runtime::Library::Contents& contents_;
  Image image_;

  Positions<std::string> strings_;
  Positions<const void*> classes_;
  Positions<const void*> storages_;
  Positions<const void*> tuples_;
  Positions<const void*> containers_;
  std::vector<Value> unfilled_;

  Twins twins_;
  std::unordered_map<const Storage*, image::StoredStorage> places_;
  std::size_t block_bytes_ = 0;
};

}  // namespace

Image write_image(const image::Machine& machine, const runtime::Library::Contents& contents) {
  return Writer(contents).image_for(machine);
}

}  // namespace braze::api
