#include "runtime/builtins.h"

#include <unordered_map>

#include "runtime/bind.h"
#include "runtime/fail.h"

namespace braze::runtime {

const Builtin* find_builtin(std::string_view name) {
  static const auto by_name = [] {
    std::unordered_map<std::string_view, const Builtin*> all;
    for (const auto table :
         {number_builtins(), complex_builtins(), math_builtins(), value_builtins(),
          string_builtins(), container_builtins(), tensor_builtins(), sorting_builtins(),
          detection_builtins(), fourier_builtins(), linalg_builtins()}) {
      for (const Builtin& entry : table) all.emplace(entry.name, &entry);
    }
    return all;
  }();
  const auto found = by_name.find(name);
  return found == by_name.end() ? nullptr : found->second;
}

std::size_t checked_length(std::int64_t count, std::size_t each) {
  constexpr std::size_t kLongest = std::size_t{1} << 30;
  if (count <= 0 || each == 0) return 0;
  if (static_cast<std::size_t>(count) > kLongest / each) {
    fail("MemoryError", "the result would be too long");
  }
  return count * each;
}

void binding::fail_argument_count(std::size_t given, std::size_t least, std::size_t most) {
  const std::size_t expected = given < least ? least : most;
  const char* bound = given < least ? "at least " : "at most ";
  fail("TypeError", "expected {}{} argument{}, got {}", least == most ? "" : bound, expected,
       expected == 1 ? "" : "s", given);
}

}  // namespace braze::runtime
