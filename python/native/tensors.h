#pragma once

#include <nanobind/nanobind.h>

#include <optional>
#include <span>

#include "braze/tensor.h"

/// Tensors to and from PyTorch and NumPy, without a copy. All of it needs the GIL.
namespace braze::python {

namespace nb = nanobind;

/// An array that DLPack cannot describe, as `braze._crossing` found it.
struct Memory {
  Tensor tensor;
  bool is_read_only = false;
};

/// The owner of a tensor that views one of PyTorch's. During a call the caller keeps that alive. A
/// loan that outlasts the call must be given PyTorch's storage.
struct Loan {
  std::shared_ptr<nb::object> storage;
};

/// Keeps a Python object alive. Any thread may drop it, with or without the GIL.
std::shared_ptr<nb::object> shared_reference(nb::object object);

/// Neither imports its library.
bool is_torch_tensor(nb::handle object);
bool is_numpy_array(nb::handle object);
bool is_torch_imported();
/// Whether its class is `Tensor` or `Parameter` itself.
bool is_plain_torch_tensor(nb::handle tensor);

bool is_grad_enabled();
bool requires_grad(nb::handle tensor);
[[noreturn]] void refuse_gradients(const char* whose);
/// A tracer, or forward-mode differentiation, would take a call's results for constants.
void refuse_tracing();
/// Tells autograd that the tensor's elements were written.
void note_write(nb::handle tensor);

Tensor from_torch(nb::handle tensor, const std::shared_ptr<Loan>& loan);
/// Nothing for an array that is read-only, runs backwards or has no type of DLPack's.
std::optional<Tensor> from_numpy(nb::handle array);
nb::object to_torch(const Tensor& tensor);
/// A view of `given`, which came in as `base`, and whose storage `x` has. Unlike `to_torch`'s, it
/// shares that tensor's version, and follows its memory. Null if PyTorch can make no such view.
nb::object to_torch_view(const Tensor& x, const Tensor& base, nb::handle given);
/// NumPy has no bfloat16, so that comes as int16.
nb::object to_numpy(const Tensor& tensor);

/// Gives tensors whose memory overlaps one storage. Whether there were any.
bool unite_overlapping(std::span<Tensor*> tensors);

}  // namespace braze::python
