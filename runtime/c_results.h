#pragma once

#include <span>
#include <vector>

#include "braze/abi.h"
#include "runtime/c_arguments.h"

namespace braze::runtime {

/// The result of an instance's last call, as the host's values. It keeps its memory for the next.
class CResult {
 public:
  /// Lets go of the elements that `arguments` do not view, so that the call can reuse that memory
  /// while it is in the cache.
  void begin_call(const BorrowedArguments& arguments);
  /// Takes the place of the last one, whose elements stay until `end_call`: `arguments` may view
  /// them.
  const braze_value& assign(const Value& result, const BorrowedArguments& arguments);
  /// Writes the tensors to `targets`, and points to those instead.
  void move_into(std::span<const Tensor> targets);
  void end_call();

  /// Whether `tensor` views memory that this one holds.
  [[nodiscard]] bool overlaps(const Tensor& tensor) const;

 private:
  /// Gives arrays that stay where they are until `restart`.
  template <class T>
  class Arena {
   public:
    T* take(std::size_t count);
    void restart() { chunk_ = used_ = 0; }

   private:
    std::vector<std::vector<T>> chunks_;
    std::size_t chunk_ = 0;
    std::size_t used_ = 0;
  };

  void write(braze_value& target, const Value& value, int depth);
  braze_value* write_items(braze_value& target, braze_kind kind, const List& items, int depth);
  void write_tuple(braze_value& target, const Tuple& tuple, int depth);
  void write_dict(braze_value& target, const Dict& dict, int depth);
  void write_object(braze_value& target, const Object& object, int depth);
  void write_tensor(braze_value& target, const Tensor& tensor);
  void point(braze_tensor& view, const Tensor& tensor);
  Tensor hold(Tensor tensor);
  braze_text copy_of(std::string_view text);

  braze_value root_{};
  Arena<braze_value> values_;
  Arena<char> texts_;
  Arena<std::int64_t> numbers_;
  std::vector<std::shared_ptr<Storage>> held_;

  // During a call.
  std::vector<Tensor> tensors_;       ///< Depth first.
  std::vector<braze_tensor*> views_;  ///< Where the host sees each.
  std::vector<std::shared_ptr<Storage>> held_before_;
  const BorrowedArguments* arguments_ = nullptr;
};

}  // namespace braze::runtime
