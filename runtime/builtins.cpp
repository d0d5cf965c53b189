#include "runtime/builtins.h"

#include <algorithm>
#include <unordered_map>

#include "runtime/builtin_tables.h"
#include "runtime/fail.h"
#include "runtime/host_call.h"

namespace braze::runtime {

const Builtin* find_builtin(std::string_view name) {
  static const auto by_name = [] {
    std::unordered_map<std::string_view, const Builtin*> all{{host_call().name, &host_call()}};
#define BRAZE_ADD(topic) \
  for (const Builtin& entry : topic##_builtins()) all.emplace(entry.name, &entry);
    BRAZE_BUILTIN_TABLES(BRAZE_ADD)
#undef BRAZE_ADD
    return all;
  }();
  const auto found = by_name.find(name);
  return found == by_name.end() ? nullptr : found->second;
}

const Builtin* find_in(std::span<const Builtin> table, std::string_view name) {
  const auto found = std::ranges::find(table, name, &Builtin::name);
  return found == table.end() ? nullptr : &*found;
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
