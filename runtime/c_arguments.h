#pragma once

#include <memory>
#include <span>
#include <vector>

#include "braze/abi.h"
#include "runtime/bound_call.h"

/// From the host's values to the runtime's. What is malformed is a `Misuse`.
namespace braze::runtime {

/// The checked sizes and strides of a host's tensor.
struct HostLayout {
  explicit HostLayout(const braze_tensor& tensor);

  /// Uses up the layout.
  Tensor over(std::shared_ptr<Storage> storage);

  DType dtype;
  Shape sizes;
  Shape strides;
  std::size_t bytes = 0;  ///< From the first element to the end of the last.
};

/// A view of the host's memory.
Tensor view_of(const braze_tensor& tensor);

class ArgumentReader {
 public:
  virtual ~ArgumentReader() = default;

  /// Reuses the memory of an earlier call.
  void read(std::span<const braze_value> arguments);
  /// Lets go of the values.
  void clear();

  [[nodiscard]] std::span<const Value> positional() const { return positional_; }
  [[nodiscard]] std::span<const NamedValue> named() const { return {named_.data(), named_count_}; }

 protected:
  virtual Tensor tensor_of(const braze_value& value) = 0;

 private:
  Value value_of(const braze_value& value, int depth);
  List list_of(const braze_items& items, int depth);
  Dict dict_of(const braze_items& items, int depth);

  std::vector<Value> positional_;
  std::vector<NamedValue> named_;
  std::size_t named_count_ = 0;
};

/// Arguments whose tensors lie in memory that is the host's again when the call ends.
class BorrowedArguments final : public ArgumentReader {
 public:
  [[nodiscard]] bool is_borrowed(const Storage& storage) const;
  /// Whether any tensor lies in that memory.
  [[nodiscard]] bool view(const Storage& memory) const;
  /// Whether two tensors overlap, and yet have different storages.
  [[nodiscard]] bool overlap() const;
  /// Ends the call. What anything still holds moves to memory of its own; if that throws, whoever
  /// holds it must go.
  void give_back();

 private:
  Tensor tensor_of(const braze_value& value) override;

  std::vector<std::shared_ptr<Storage>> borrowed_;
};

}  // namespace braze::runtime
