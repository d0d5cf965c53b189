#pragma once

#include "passes/specialise/specialiser.h"

/// Tensors as views of storages, broadcasting, promotion, and writing in place.
namespace braze::specialise {

ir::View view_of(Specialiser& s, const TensorObject& tensor);
ir::Layout layout_of(const Tensor& tensor);
/// A tensor that construction made, as the runtime's.
Tensor constant_of(const TensorObject& tensor);

TensorRef make_view(Specialiser& s, std::shared_ptr<TensorStorage> storage, ir::Layout layout);
/// A tensor for the result of a primitive.
TensorRef fresh_tensor(Specialiser& s, const ir::View& result);
/// A view of the storage of a run-time tensor.
TensorRef tensor_in(Specialiser& s, const ir::Operand& boxed, DType dtype, ir::Layout layout);
/// A fresh copy.
TensorRef constant_tensor(Specialiser& s, const Tensor& tensor);
Abstract item_of(Specialiser& s, const TensorObject& tensor);

/// Raises PyTorch's error for views that do not broadcast.
Syms broadcast_sizes(Specialiser& s, std::span<const ir::View> views);
/// `view` is known to broadcast to `sizes`.
ir::View expand_to(Specialiser& s, const ir::View& view, const Syms& sizes);
ir::View convert(Specialiser& s, const ir::View& view, DType dtype);
/// `source` converted and broadcast for a write to a tensor of such a dtype and sizes.
ir::View fit_to(Specialiser& s, ir::View source, DType dtype, const Syms& sizes);

/// Whether `copy` will do where some sizes would give a view of `source`. It will, until a write
/// might tell the difference; the two functions below then start again.
bool guess_no_write(Specialiser& s, const TensorObject& copy, const TensorObject& source);
/// Called at the end of an attempt.
void check_guesses(Specialiser& s);
/// Called before any write.
void prepare_write(Specialiser& s, const TensorObject& target);
void store(Specialiser& s, const TensorObject& target, const TensorObject& source);

/// No handler can catch a kernel's fault. So where there is one, this tests for the fault first.
void check_indices_ahead(Specialiser& s, const Abstract& indices, const Sym& size, bool wrap,
                         const std::optional<Sym>& ignored = std::nullopt);

/// The operands are tensors and numbers.
DType result_type(std::span<const Abstract> operands);
TensorRef pointwise(Specialiser& s, ir::ScalarOp op, std::span<const Abstract> operands);

}  // namespace braze::specialise
