#include "runtime/c_results.h"

#include <algorithm>

#include "runtime/c_errors.h"
#include "runtime/fail.h"
#include "runtime/outputs.h"
#include "runtime/recycler.h"

namespace braze::runtime {

using Tag = Value::Tag;

template <class T>
T* CResult::Arena<T>::take(std::size_t count) {
  constexpr std::size_t kFirstChunk = 32;
  for (; chunk_ < chunks_.size() && used_ + count > chunks_[chunk_].size(); used_ = 0) ++chunk_;
  if (chunk_ == chunks_.size()) {
    chunks_.emplace_back(
        std::max(count, chunks_.empty() ? kFirstChunk : 2 * chunks_.back().size()));
  }
  return chunks_[chunk_].data() + std::exchange(used_, used_ + count);
}

void CResult::begin_call(const BorrowedArguments& arguments) {
  std::erase_if(held_, [&](const auto& storage) { return !arguments.view(*storage); });
}

const braze_value& CResult::assign(const Value& result, const BorrowedArguments& arguments) {
  values_.restart();
  texts_.restart();
  numbers_.restart();
  std::swap(held_, held_before_);
  arguments_ = &arguments;
  write(root_, result, 0);
  return root_;
}

void CResult::move_into(std::span<const Tensor> targets) {
  if (std::string why = misfit_of(tensors_, targets); !why.empty()) throw Misuse(std::move(why));
  write_outputs(tensors_, targets);
  for (std::size_t i = 0; i < targets.size(); ++i) point(*views_[i], targets[i]);
  held_.clear();
}

void CResult::end_call() {
  tensors_.clear();
  views_.clear();
  held_before_.clear();
}

bool CResult::overlaps(const Tensor& tensor) const {
  return std::ranges::any_of(held_, [extent = extent_of(tensor)](const auto& storage) {
    return runtime::overlaps(extent_of(*storage), extent);
  });
}

void CResult::write(braze_value& target, const Value& value, int depth) {
  require_shallow_result(depth);
  switch (value.tag()) {
    case Tag::None: target = braze_none(); break;
    case Tag::Bool: target = braze_bool(value.as_bool() ? 1 : 0); break;
    case Tag::Int: target = braze_int(value.as_int()); break;
    case Tag::Float: target = braze_float(value.as_float()); break;
    case Tag::Complex:
      target = braze_complex(value.as_complex().real, value.as_complex().imag);
      break;
    case Tag::Str:
      target = {.kind = BRAZE_KIND_STR, .as = {.text = copy_of(value.as_str())}};
      break;
    case Tag::DType: target = braze_dtype_value(static_cast<braze_dtype>(value.as_dtype())); break;
    case Tag::Tensor: write_tensor(target, value.as_tensor()); break;
    case Tag::Tuple: write_tuple(target, value.as_tuple(), depth); break;
    case Tag::List: write_items(target, BRAZE_KIND_LIST, value.as_list(), depth); break;
    case Tag::Dict: write_dict(target, value.as_dict(), depth); break;
    case Tag::Object: write_object(target, value.as_object(), depth); break;
    case Tag::Storage: fail("TypeError", "a storage cannot be a result");
  }
}

braze_value* CResult::write_items(braze_value& target, braze_kind kind, const List& items,
                                  int depth) {
  braze_value* values = values_.take(items.size());
  for (std::size_t i = 0; i < items.size(); ++i) write(values[i], items[i], depth + 1);
  target = {.kind = kind, .as = {.items = {values, items.size()}}};
  return values;
}

void CResult::write_tuple(braze_value& target, const Tuple& tuple, int depth) {
  braze_value* values = write_items(target, BRAZE_KIND_TUPLE, tuple.items, depth);
  if (!tuple.type) return;
  target.as.items.class_name = copy_of(tuple.type->name).data;
  if (tuple.type->fields.size() != tuple.items.size()) return;
  for (const std::string& field : tuple.type->fields) (values++)->name = copy_of(field).data;
}

void CResult::write_dict(braze_value& target, const Dict& dict, int depth) {
  braze_value* keys = values_.take(dict.items().size());
  braze_value* values = values_.take(dict.items().size());
  target = braze_dict(keys, values, dict.items().size());
  for (const auto& [key, item] : dict.items()) {
    write(*keys++, key, depth + 1);
    write(*values++, item, depth + 1);
  }
}

void CResult::write_object(braze_value& target, const Object& object, int depth) {
  const braze_text class_name = copy_of(object.type->name);
  if (object.is_stand_in) {
    target = {.kind = BRAZE_KIND_OPAQUE, .as = {.text = class_name}};
    return;
  }
  const std::size_t count = object.fields.items().size();
  braze_value* values = values_.take(count);
  target = {.kind = BRAZE_KIND_OBJECT, .as = {.items = {values, count, nullptr, class_name.data}}};
  for (const auto& [name, item] : object.fields.items()) {
    write(*values, item, depth + 1);
    (values++)->name = copy_of(name.as_str()).data;
  }
}

void CResult::write_tensor(braze_value& target, const Tensor& tensor) {
  target = braze_value_of_kind(BRAZE_KIND_TENSOR);
  views_.push_back(&target.as.tensor);
  point(target.as.tensor, tensors_.emplace_back(hold(tensor.contiguous())));
}

void CResult::point(braze_tensor& view, const Tensor& tensor) {
  std::int64_t* sizes = numbers_.take(2 * tensor.sizes().size());
  std::int64_t* strides = std::ranges::copy(tensor.sizes(), sizes).out;
  std::ranges::copy(tensor.strides(), strides);
  // An empty view may start past the end of its storage.
  void* data = tensor.numel() > 0 ? tensor.data() : nullptr;
  view = {data, static_cast<braze_dtype>(tensor.dtype()), tensor.rank(), sizes, strides, BRAZE_CPU};
}

/// Keeps the elements alive, unless they are the host's own, and gives a view of them.
Tensor CResult::hold(Tensor tensor) {
  const Storage& storage = *tensor.storage();
  if (!arguments_->is_borrowed(storage)) {
    held_.push_back(tensor.storage());
    return tensor;
  }
  const auto earlier = std::ranges::find_if(held_before_, [&](const auto& each) {
    return runtime::overlaps(extent_of(*each), extent_of(storage));
  });
  if (earlier != held_before_.end()) held_.push_back(*earlier);
  // To hold the argument's own storage would have it copied as the call ends.
  return {Storage::wrap(storage.data(), storage.bytes(), nullptr), tensor.dtype(),
          recycled_copy(tensor.sizes()), recycled_copy(tensor.strides()), tensor.offset()};
}

braze_text CResult::copy_of(std::string_view text) {
  char* data = texts_.take(text.size() + 1);
  *std::ranges::copy(text, data).out = '\0';
  return {data, text.size()};
}

}  // namespace braze::runtime
