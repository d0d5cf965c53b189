#pragma once

#include <memory>
#include <mutex>
#include <string>

#include "braze/abi.h"
#include "braze/model.h"
#include "python/native/tensors.h"

namespace braze::python {

/// One instance of what `braze compile` wrote. Calls take turns.
class Library {
 public:
  Library(const std::string& path, int threads);
  Library(const Library& other);
  Library& operator=(const Library&) = delete;

  /// The entry's comes first.
  [[nodiscard]] std::vector<std::string> method_names() const;
  nb::object call(const std::string& method, const nb::tuple& positional, const nb::dict& named,
                  nb::handle make_helper);

 private:
  /// The result is the caller's to keep.
  Value run(const std::string& method, const Arguments& arguments);

  std::shared_ptr<braze_model> model_;
  std::unique_ptr<braze_instance, void (*)(braze_instance*)> instance_{nullptr,
                                                                       braze_instance_free};
  mutable std::recursive_mutex turn_;
};

}  // namespace braze::python
