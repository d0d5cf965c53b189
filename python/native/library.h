#pragma once

#include <memory>
#include <mutex>
#include <string>

#include "braze/abi.h"
#include "braze/model.h"
#include "python/native/outside.h"

namespace braze::python {

/// One instance of what `braze compile` wrote. Calls take turns.
class Library {
 public:
  Library(const std::string& path, int threads);
  Library(const Library& other);
  Library& operator=(const Library&) = delete;

  /// The entry's comes first.
  [[nodiscard]] std::vector<std::string> method_names() const;
  [[nodiscard]] bool reads_offsets() const { return braze_reads_offsets(model_.get()) != 0; }
  /// The result is the caller's to keep.
  Value call(const Outside& outside, const std::string& method, const Arguments& arguments);

 private:
  std::shared_ptr<braze_model> model_;
  std::unique_ptr<braze_instance, void (*)(braze_instance*)> instance_{nullptr,
                                                                       braze_instance_free};
  mutable std::recursive_mutex turn_;
};

}  // namespace braze::python
