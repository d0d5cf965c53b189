#pragma once

#include "passes/specialise/specialiser.h"

/// Tensors as views of storages, broadcasting, promotion, and writing in place.
namespace braze::specialise {

/// The real numbers that lie in memory: without signs, and in pairs if the tensor is complex.
ir::View view_of(Specialiser& s, const TensorObject& tensor);
/// The elements of a real tensor, for a primitive to read.
ir::View elements_of(Specialiser& s, const TensorObject& tensor);
/// The tensor for a builtin, a dispatch or the caller.
ir::Operand boxed_view(Specialiser& s, const TensorObject& tensor);
ir::Layout layout_of(const Tensor& tensor);
/// A tensor that construction made, as the runtime's.
Tensor constant_of(const TensorObject& tensor);

TensorRef make_view(Specialiser& s, std::shared_ptr<TensorStorage> storage, ir::Layout layout);
/// Another view of the tensor's storage, with its dtype and signs.
TensorRef alias_of(Specialiser& s, const TensorObject& tensor, ir::Layout layout);
/// A tensor that shares this one's memory, as a weight does.
TensorRef view_of_constant(Specialiser& s, const Tensor& tensor);
/// A tensor for the result of a primitive.
TensorRef fresh_tensor(Specialiser& s, const ir::View& result);
/// A view of the storage of a run-time tensor.
TensorRef tensor_in(Specialiser& s, const ir::Operand& boxed, DType dtype, ir::Layout layout);
/// A fresh copy.
TensorRef constant_tensor(Specialiser& s, const Tensor& tensor);
/// A fresh tensor of two real ones, which have one dtype and the same sizes.
TensorRef complex_of(Specialiser& s, const ir::View& real, const ir::View& imaginary);
/// The first element of a real tensor.
Abstract item_of(Specialiser& s, const TensorObject& tensor);

/// Raises PyTorch's error for views that do not broadcast.
Syms broadcast_sizes(Specialiser& s, std::span<const ir::View> views);
/// `view` is known to broadcast to `sizes`.
ir::View expand_to(Specialiser& s, const ir::View& view, const Syms& sizes);
ir::View convert(Specialiser& s, const ir::View& view, DType dtype);
/// What a write of `value` to a part of `target` that has these sizes puts into memory.
ir::View fit_to(Specialiser& s, const TensorObject& target, const TensorObject& value,
                const Syms& sizes);

/// Whether `copy` will do where some sizes would give a view of `source`. It will, until a write
/// might tell the difference; the two functions below then start again.
bool guess_no_write(Specialiser& s, const TensorObject& copy, const TensorObject& source);
/// Called at the end of an attempt.
void check_guesses(Specialiser& s);
/// Called before any write.
void prepare_write(Specialiser& s, const TensorObject& target);
/// Both are real.
void store(Specialiser& s, const TensorObject& target, const TensorObject& source);

/// No handler can catch a kernel's fault. So where there is one, this tests for the fault first.
void check_indices_ahead(Specialiser& s, const Abstract& indices, const Sym& size, bool wrap,
                         const std::optional<Sym>& ignored = std::nullopt);

/// The operands are tensors and numbers.
DType result_type(std::span<const Abstract> operands);
/// The operands are real.
TensorRef pointwise(Specialiser& s, ir::ScalarOp op, std::span<const Abstract> operands);

}  // namespace braze::specialise
