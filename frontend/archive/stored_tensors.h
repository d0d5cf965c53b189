#pragma once

#include <map>
#include <optional>
#include <string>

#include "frontend/archive/pickle.h"
#include "frontend/archive/zip.h"

namespace braze::archive {

/// The tensors that one pickle describes, over the records in one folder of its zip file.
class StoredTensors {
 public:
  StoredTensors(const Zip& zip, std::string folder) : zip_(zip), folder_(std::move(folder)) {}

  /// Nothing if `part` is no tensor. Tensors of one record share their storage. A quantised tensor
  /// gives its integers. Throws for a view that reaches outside its storage, and as unsupported for
  /// a dtype or a layout that Braze lacks.
  std::optional<Tensor> tensor_of(const Pickled& part);

 private:
  struct Loaded {
    std::shared_ptr<Storage> storage;
    DType dtype;
  };

  const Loaded& storage_of(const Pickled& reference);

  const Zip& zip_;
  std::string folder_;
  std::map<std::string, Loaded> loaded_;
};

/// The scheme of a quantised tensor, followed by its parameters; null for any other part.
const Pickled* quantisation_of(const Pickled& part);

}  // namespace braze::archive
