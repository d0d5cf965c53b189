#pragma once

#include <deque>
#include <span>
#include <vector>

#include "braze/abi.h"
#include "braze/model.h"

/// The command's values to and from those of the C interface.
namespace braze::tools {

/// Points into arguments on the CPU, which outlive it.
class CArguments {
 public:
  explicit CArguments(const Arguments& arguments);
  CArguments(const CArguments&) = delete;
  CArguments& operator=(const CArguments&) = delete;

  [[nodiscard]] std::span<const braze_value> values() const { return values_; }

 private:
  braze_value convert(const Value& value);
  const braze_value* convert_all(const List& items);

  std::vector<braze_value> values_;
  std::deque<std::vector<braze_value>> arrays_;
};

/// Throws it as a `Model` would have.
[[noreturn]] void throw_as_own(const braze_error& error);

/// Its tensors view the result's memory.
Value value_of(const braze_value& result);

}  // namespace braze::tools
