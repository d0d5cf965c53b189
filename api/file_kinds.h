#pragma once

#include "api/tensor_file.h"

namespace braze::api {

/// Also if it is cut short.
bool is_zip(const TensorFile& file);
bool is_safetensors(const TensorFile& file);

/// Throws if the file is of a kind that people mistake for a model that Braze reads, and says what
/// to do instead.
void reject_foreign(const TensorFile& file);

}  // namespace braze::api
