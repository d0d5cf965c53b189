#include <bit>

#include "braze/value.h"
#include "runtime/builtins.h"

namespace braze {
namespace {

/// Up to here, comparing with every key is as fast as hashing.
constexpr std::size_t kSmall = 8;

}  // namespace

/// The bucket that holds `key`, or else the empty one where it belongs.
std::size_t Dict::bucket_of(const Value& key) const {
  const std::size_t mask = buckets_.size() - 1;
  // An int is its own hash, so multiples of a power of two need scattering.
  const std::uint64_t scattered = runtime::hash(key) * std::uint64_t{0x9e3779b97f4a7c15};
  std::size_t bucket = scattered >> std::countl_zero(mask);
  while (buckets_[bucket] != 0 && !runtime::equal(items_[buckets_[bucket] - 1].first, key)) {
    bucket = (bucket + 1) & mask;
  }
  return bucket;
}

/// The number of items, if `key` is not there.
std::size_t Dict::position_of(const Value& key) const {
  if (!buckets_.empty()) {
    const std::uint32_t entry = buckets_[bucket_of(key)];
    return entry == 0 ? items_.size() : entry - 1;
  }
  if (key.tag() >= Value::Tag::Tensor) runtime::hash(key);  // Refuses what cannot be a key.
  std::size_t position = 0;
  while (position < items_.size() && !runtime::equal(items_[position].first, key)) ++position;
  return position;
}

void Dict::reindex() {
  buckets_.clear();
  if (items_.size() <= kSmall) return;
  buckets_.resize(std::bit_ceil(2 * items_.size() + 1));
  for (std::size_t i = 0; i < items_.size(); ++i) buckets_[bucket_of(items_[i].first)] = i + 1;
}

const Value* Dict::find(const Value& key) const {
  const std::size_t position = position_of(key);
  return position < items_.size() ? &items_[position].second : nullptr;
}

void Dict::set(const Value& key, Value value) {
  if (const std::size_t position = position_of(key); position < items_.size()) {
    items_[position].second = std::move(value);
    return;
  }
  items_.emplace_back(key, std::move(value));
  if (2 * items_.size() > buckets_.size()) return reindex();
  buckets_[bucket_of(items_.back().first)] = items_.size();
}

bool Dict::erase(const Value& key) {
  const std::size_t position = position_of(key);
  if (position == items_.size()) return false;
  // No search passes over the newest key's bucket, so that one can simply be emptied.
  const bool is_newest = position + 1 == items_.size();
  if (is_newest && !buckets_.empty()) buckets_[bucket_of(key)] = 0;
  items_.erase(items_.begin() + static_cast<std::ptrdiff_t>(position));
  if (!is_newest) reindex();
  return true;
}

}  // namespace braze
