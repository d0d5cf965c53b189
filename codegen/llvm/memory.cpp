#include "codegen/llvm/memory.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/Module.h>

#include <algorithm>

#include "ir/loop_nest.h"

namespace braze::codegen {
namespace {

/// A weight is read where its file has it, at any address.
constexpr llvm::Align kUnaligned;

llvm::Align alignment_of(DType dtype) { return llvm::Align(size_of(dtype)); }

bool has_stride(const std::optional<std::vector<std::int64_t>>& pattern, std::int64_t stride) {
  if (!pattern) return false;
  std::int64_t lane = 0;
  return std::ranges::all_of(*pattern, [&](std::int64_t at) { return at == stride * lane++; });
}

}  // namespace

Type* Memory::stored_type(DType dtype) {
  return dtype == DType::Bool ? b_.getInt8Ty() : b_.type_of(dtype);
}

Value* Memory::from_stored(Value* value, DType dtype) {
  return dtype == DType::Bool ? b_.CreateIsNotNull(value) : value;
}

bool Memory::varies(const Address& address) const {
  return address.offset.uses(indices_.lane().index) ||
         (address.gathered != nullptr && Builder::is_vector(address.gathered));
}

std::optional<Memory::Pattern> Memory::pattern_of(const Address& address) const {
  if (address.gathered != nullptr && Builder::is_vector(address.gathered)) return std::nullopt;
  return lane_pattern(address.offset, indices_.lane());
}

/// The constant is added last, to become the instruction's displacement.
Value* Memory::pointer(const Address& address, const ir::Sym& offset) {
  Type* const type = stored_type(address.dtype);
  Value* result = address.buffer;
  if (address.gathered != nullptr && !Builder::is_vector(address.gathered)) {
    result = b_.CreateGEP(type, result, address.gathered);
  }
  result = b_.CreateGEP(type, result, indices_.wide(offset - offset.constant()));
  return b_.CreateGEP(type, result, b_.getInt64(offset.constant()));
}

Value* Memory::first_pointer(const Address& address, std::int64_t shift) {
  return pointer(address, address.offset.substitute(indices_.lane().index, 0) + shift);
}

Value* Memory::lane_pointers(const Address& address) {
  const ir::Sym varying = terms_using(address.offset, indices_.lane().index);
  Value* const offsets = address.gathered != nullptr && Builder::is_vector(address.gathered)
                             ? b_.CreateAdd(address.gathered, b_.splat(indices_.wide(varying)))
                             : b_.splat(indices_.narrow(varying));
  return b_.CreateGEP(stored_type(address.dtype), pointer(address, address.offset - varying),
                      offsets);
}

Value* Memory::constant_pointer(llvm::Constant* value) {
  for (llvm::GlobalVariable& global : b_.module().globals()) {
    if (global.getInitializer() == value) return &global;
  }
  return new llvm::GlobalVariable(b_.module(), value->getType(), true,
                                  llvm::GlobalValue::PrivateLinkage, value);
}

Value* Memory::load(const Address& address, const Mask& mask) {
  if (!varies(address)) return from_stored(load_uniform(address, mask), address.dtype);
  const std::optional<Pattern> pattern = pattern_of(address);
  Value* value = nullptr;
  if (has_stride(pattern, 1)) {
    value = load_run(address, 0, b_.lanes(), mask.bits);
  } else if (pattern && ir::is_dense(*pattern)) {
    value = load_dense(address, *pattern, mask);
  }
  if (value == nullptr) {
    Type* const type = b_.vector_of(stored_type(address.dtype));
    value = b_.CreateMaskedGather(type, lane_pointers(address), kUnaligned, mask.bits,
                                  llvm::Constant::getNullValue(type));
  }
  return from_stored(value, address.dtype);
}

Value* Memory::load_as(Type* type, const Address& address) {
  return b_.CreateAlignedLoad(type, first_pointer(address), kUnaligned);
}

bool Memory::is_gather(const Address& address) const {
  if (!varies(address)) return false;
  const std::optional<Pattern> pattern = pattern_of(address);
  return !pattern || !ir::is_dense(*pattern);
}

std::vector<Value*> Memory::load_transposed(const Address& address) {
  const int half = b_.lanes() / 2;
  std::vector<Value*> rows;
  for (int lane = 0; lane < b_.lanes(); ++lane) {
    Address row = address;
    row.offset = address.offset.substitute(indices_.lane().index, lane);
    rows.push_back(load_run(row, 0, b_.lanes(), nullptr));
  }
  // Each round of interleaving rotates the bits of an element's row and column by one place.
  const auto weave = llvm::createInterleaveMask(b_.lanes(), 2);
  for (int round = 1; round < b_.lanes(); round *= 2) {
    std::vector<Value*> woven;
    for (int i = 0; i < half; ++i) {
      woven.push_back(b_.CreateShuffleVector(rows[i], rows[i + half],
                                             llvm::ArrayRef(weave).take_front(b_.lanes())));
      woven.push_back(b_.CreateShuffleVector(rows[i], rows[i + half],
                                             llvm::ArrayRef(weave).take_back(b_.lanes())));
    }
    rows = std::move(woven);
  }
  for (Value*& row : rows) row = from_stored(row, address.dtype);
  return rows;
}

Value* Memory::load_if(Value* condition, const Address& address, llvm::Constant* otherwise) {
  if (address.dtype == DType::Bool || !has_stride(pattern_of(address), 1)) return nullptr;
  auto* const fill = llvm::cast<llvm::Constant>(b_.splat(otherwise));
  Value* const source = b_.CreateSelect(condition, first_pointer(address), constant_pointer(fill));
  return b_.CreateAlignedLoad(fill->getType(), source, kUnaligned);
}

Value* Memory::load_uniform(const Address& address, const Mask& mask) {
  Type* const type = stored_type(address.dtype);
  Value* source = first_pointer(address);
  if (mask.may_be_empty) {
    source = b_.CreateSelect(b_.any(mask.bits), source,
                             constant_pointer(llvm::Constant::getNullValue(type)));
  }
  return b_.CreateLoad(type, source);
}

Value* Memory::load_run(const Address& address, std::int64_t shift, int count, Value* bits) {
  Type* const type = llvm::FixedVectorType::get(stored_type(address.dtype), count);
  Value* const source = first_pointer(address, shift);
  if (bits == nullptr) return b_.CreateAlignedLoad(type, source, kUnaligned);
  return b_.CreateMaskedLoad(type, source, kUnaligned, bits, llvm::Constant::getNullValue(type));
}

/// Loads runs that cover the pattern, of which the last ends with it, and shuffles. Null if under a
/// mask several lanes read one element.
Value* Memory::load_dense(const Address& address, const Pattern& pattern, const Mask& mask) {
  const auto [low, high] = std::ranges::minmax(pattern);
  const int span = static_cast<int>(high - low) + 1;
  const int length = std::min(span, b_.lanes());
  const int runs = (span + length - 1) / length;
  const int overlap = runs * length - span;
  llvm::SmallVector<int> picks;
  llvm::SmallVector<int> readers(static_cast<std::size_t>(runs) * length, b_.lanes());
  for (int lane = 0; lane < b_.lanes(); ++lane) {
    const int at = static_cast<int>(pattern[lane] - low);
    picks.push_back(at < (runs - 1) * length ? at : at + overlap);
    if (std::exchange(readers[picks.back()], lane) != b_.lanes() && mask.bits != nullptr) {
      return nullptr;
    }
  }
  llvm::SmallVector<Value*> values;
  for (int run = 0; run < runs; ++run) {
    Value* bits = mask.bits;
    if (bits != nullptr) {
      bits = b_.CreateShuffleVector(bits, llvm::Constant::getNullValue(bits->getType()),
                                    llvm::ArrayRef(readers).slice(run * length, length));
    }
    values.push_back(load_run(address, low + std::min(run * length, span - length), length, bits));
  }
  return b_.CreateShuffleVector(runs == 1 ? values[0] : llvm::concatenateVectors(b_, values),
                                picks);
}

void Memory::store(std::vector<Write> writes, const Mask& mask) {
  for (auto& [address, value] : writes) {
    if (varies(address)) value = b_.splat(value);
    if (address.dtype != DType::Bool) continue;
    value = b_.CreateZExt(value, Builder::like(value, b_.getInt8Ty()));
  }
  while (!writes.empty()) {
    if (store_interleaved(writes, mask)) continue;
    store_one(writes.front(), mask);
    writes.erase(writes.begin());
  }
}

void Memory::store_run(const Address& address, Value* value, Value* bits) {
  if (bits == nullptr) {
    b_.CreateAlignedStore(value, first_pointer(address), alignment_of(address.dtype));
  } else {
    b_.CreateMaskedStore(value, first_pointer(address), alignment_of(address.dtype), bits);
  }
}

void Memory::store_one(const Write& write, const Mask& mask) {
  const auto& [address, value] = write;
  if (!Builder::is_vector(value)) return store_run(address, value, nullptr);
  if (has_stride(pattern_of(address), 1)) return store_run(address, value, mask.bits);
  b_.CreateMaskedScatter(value, lane_pointers(address), alignment_of(address.dtype), mask.bits);
}

/// If the first write has a small stride and others fill its gaps, makes them as one and drops
/// them.
bool Memory::store_interleaved(std::vector<Write>& writes, const Mask& mask) {
  const Address first = writes.front().address;
  const std::optional<Pattern> pattern = pattern_of(first);
  if (!pattern || !ir::is_dense(*pattern)) return false;
  const auto stride = static_cast<int>((*pattern)[1]);
  if (stride < 2 || !has_stride(pattern, stride)) return false;
  const auto find = [&](int gap) {
    return std::ranges::find_if(writes, [&](const Write& other) {
      return other.address.buffer == first.buffer && other.address.gathered == first.gathered &&
             other.address.offset == first.offset + gap;
    });
  };
  llvm::SmallVector<Value*> values;
  for (int gap = 0; gap < stride; ++gap) {
    const auto found = find(gap);
    if (found == writes.end()) return false;
    values.push_back(found->value);
  }
  for (int gap = 0; gap < stride; ++gap) writes.erase(find(gap));
  Value* bits = mask.bits;
  if (bits != nullptr) {
    bits = b_.CreateShuffleVector(bits, llvm::createReplicatedMask(stride, b_.lanes()));
  }
  Value* const woven = b_.CreateShuffleVector(llvm::concatenateVectors(b_, values),
                                              llvm::createInterleaveMask(b_.lanes(), stride));
  store_run(first, woven, bits);
  return true;
}

void Memory::prefetch(const Address& address) {
  constexpr int kRead = 0;
  constexpr int kSecondLevel = 2;
  constexpr int kData = 1;
  b_.CreateIntrinsic(
      b_.getVoidTy(), llvm::Intrinsic::prefetch,
      {first_pointer(address), b_.getInt32(kRead), b_.getInt32(kSecondLevel), b_.getInt32(kData)});
}

}  // namespace braze::codegen
