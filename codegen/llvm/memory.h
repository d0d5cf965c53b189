#pragma once

#include <optional>
#include <vector>

#include "codegen/llvm/builder.h"
#include "codegen/llvm/indices.h"

namespace braze::codegen {

/// The lanes that take part.
struct Mask {
  Value* bits = nullptr;  ///< Null for all.
  bool may_be_empty = false;
};

/// An element of a buffer for each lane, or one for all.
struct Address {
  Value* buffer;
  DType dtype;
  ir::Sym offset;
  Value* gathered = nullptr;  ///< Added to the offset.
};

struct Write {
  Address address;
  Value* value;
};

/// Picks the cheapest instructions that read or write an address. For the lanes that take part they
/// touch nothing before the first element or after the last.
class Memory {
 public:
  Memory(Builder& builder, Indices& indices) : b_(builder), indices_(indices) {}

  Value* load(const Address& address, const Mask& mask);
  /// The bytes that start at the first lane's element.
  Value* load_as(Type* type, const Address& address);
  [[nodiscard]] bool is_gather(const Address& address) const;
  /// The loads from `address` and from the elements after it, one for each lane.
  std::vector<Value*> load_transposed(const Address& address);
  /// The load if the scalar `condition` holds, or else the scalar constant `otherwise`, without a
  /// branch. Null if that cannot be done.
  Value* load_if(Value* condition, const Address& address, llvm::Constant* otherwise);
  /// Without a vector among its operands, a write is made even if the mask is empty.
  void store(std::vector<Write> writes, const Mask& mask);
  /// Into the second-level cache.
  void prefetch(const Address& address);

 private:
  using Pattern = std::vector<std::int64_t>;

  Type* stored_type(DType dtype);
  Value* from_stored(Value* value, DType dtype);
  [[nodiscard]] bool varies(const Address& address) const;
  [[nodiscard]] std::optional<Pattern> pattern_of(const Address& address) const;
  Value* pointer(const Address& address, const ir::Sym& offset);
  Value* first_pointer(const Address& address, std::int64_t shift = 0);
  Value* lane_pointers(const Address& address);
  Value* constant_pointer(llvm::Constant* value);

  Value* load_uniform(const Address& address, const Mask& mask);
  Value* load_run(const Address& address, std::int64_t shift, int count, Value* bits);
  Value* load_dense(const Address& address, const Pattern& pattern, const Mask& mask);
  void store_run(const Address& address, Value* value, Value* bits);
  void store_one(const Write& write, const Mask& mask);
  bool store_interleaved(std::vector<Write>& writes, const Mask& mask);

  Builder& b_;
  Indices& indices_;
};

}  // namespace braze::codegen
