#pragma once

#include <functional>
#include <string>
#include <unordered_map>
#include <vector>

#include "braze/model.h"
#include "python/native/tensors.h"

namespace braze::python {

std::string utf8_of(nb::handle text);
nb::str str_of(std::string_view text);

/// The values of one call, on their way in and out. It handles tensors and Python's own types, and
/// leaves all else to a `braze._crossing.Helper`, which it makes when it first needs one.
class Crossing {
 public:
  struct Input {
    [[nodiscard]] bool is_torchs() const { return loan != nullptr; }
    /// `x` as PyTorch's own view of this input. Null if it can be none.
    [[nodiscard]] nb::object view_for(const Tensor& x) const;

    nb::object given;
    Tensor tensor;
    std::shared_ptr<Loan> loan;
    bool is_read_only = false;
  };

  explicit Crossing(nb::handle make_helper) : make_helper_(make_helper) {}
  Crossing(const Crossing&) = delete;
  Crossing& operator=(const Crossing&) = delete;
  ~Crossing();

  Value to_value(nb::handle object);
  /// `named` may be null.
  Arguments to_arguments(const nb::tuple& positional, const nb::dict& named);
  /// The same, with the inputs united. It refuses those that need gradients.
  Arguments for_call(const nb::tuple& positional, const nb::dict& named);
  /// Gives the inputs that overlap one storage. If there are any, earlier values are out of date.
  bool unite_inputs();
  /// Forgets the inputs. From now on a read-only array is copied, and a write to it is an error.
  void copy_read_only_inputs();

  /// Is told of each tensor that Python gets as a new object, and gives that object or null.
  using Listener = std::function<nb::object(const Tensor&)>;
  void on_export(Listener listener) { on_export_ = std::move(listener); }
  nb::object to_python(const Value& value);
  /// Lets the caller see what the call did to the arguments.
  void write_back();
  /// The same, and converts the result.
  nb::object finish(const Value& result);

  [[nodiscard]] const std::vector<Input>& inputs() const { return inputs_; }
  [[nodiscard]] bool has_read_only_input() const;
  /// The input that is this very view, if any.
  [[nodiscard]] const Input* input_for(const Tensor& tensor) const;
  /// Whether results are PyTorch's rather than NumPy's.
  [[nodiscard]] bool gives_torch() const;
  nb::handle helper();

 private:
  /// A list or a dict among the arguments.
  struct Container {
    nb::object given;
    Value value;
    List before;
  };

  Value other_to_value(nb::handle object);
  Value container_to_value(nb::handle object);
  [[nodiscard]] const Input* input_given_as(nb::handle object) const;
  Value add_input(Input input);
  nb::object tensor_to_python(const Tensor& tensor);
  nb::list list_to_python(const List& items);
  nb::dict dict_to_python(const Dict& dict);
  nb::object container_to_python(const Value& value);
  void refill_containers();
  void finish_helper();

  nb::handle make_helper_;
  nb::object helper_;
  Listener on_export_;
  std::vector<Input> inputs_;
  std::vector<Container> containers_;
  // By the address of the Python object. The first few inputs are left out.
  std::unordered_map<const void*, std::size_t> input_places_;
  std::unordered_map<const void*, std::size_t> container_places_;
};

}  // namespace braze::python
