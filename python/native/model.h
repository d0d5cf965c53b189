#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "braze/model.h"
#include "python/native/shared_tensors.h"

namespace braze::python {

/// `braze._native.Model`, which python/braze/_native.pyi describes.
class PythonModel {
 public:
  PythonModel(nb::handle program, nb::handle make_helper, bool is_for_gpu, nb::handle callback);

  nb::object call(const std::string& method, const nb::tuple& positional, const nb::dict& named,
                  nb::handle make_helper);
  nb::object access(const std::string& method, const nb::tuple& positional, const nb::dict& named,
                    nb::handle make_helper);
  void foresee(const std::string& method, const nb::tuple& positional, const nb::dict& named,
               nb::handle make_helper);

  void prepare(const nb::tuple& example, nb::handle make_helper);
  void compile(const nb::list& examples, const std::string& path,
               const std::vector<std::string>& targets, nb::handle make_helper);
  std::string inspect(std::uint8_t stage, const nb::tuple& example, nb::handle make_helper);

  void start_watching() { shared_.start_watching(); }
  bool is_current() { return shared_.are_current(model_); }
  std::vector<std::string> changed_paths();
  nb::dict extra_files();

 private:
  Writes writes_of(const std::string& method, const Arguments& arguments) const;
  nb::object view_or_expose(const Tensor& result, const Crossing& crossing);

  SharedTensors shared_;
  Model model_;
};

}  // namespace braze::python
