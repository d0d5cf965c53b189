#include "runtime/cuda/routines.h"

#include <array>
#include <unordered_map>

#include "runtime/builtin_tables.h"
#include "runtime/cuda/routine_kernels.h"
#include "runtime/fail.h"

namespace braze::runtime::cuda {
namespace {

/// `find_builtin` would bring every table into a compiled library.
const Builtin* host_builtin(std::string_view name) {
  for (const BuiltinTable table :
       {tensor_builtins, scan_builtins, sorting_builtins, value_builtins}) {
    if (const Builtin* found = find_in(table(), name)) return found;
  }
  return nullptr;
}

Tensor copy(Context& context, const Tensor& x) {
  Tensor result = instance_of(context).empty(x.dtype(), x.sizes());
  instance_of(context).copy(x, result);
  return result;
}

/// Reading a tensor fetches all of its storage, so a small part is set apart first.
Value to_list(Context& context, const Tensor& x) {
  constexpr std::size_t kSpareBytes = 64 << 10;
  const bool is_small_part = x.device() == Device::Cuda &&
                             x.storage()->bytes() > x.numel() * size_of(x.dtype()) + kSpareBytes;
  return on_host("tensor.to_list", context,
                 std::array{Value(is_small_part ? copy(context, x) : x)});
}

/// A program that has failed prints no more.
Value print(Context& context, Rest arguments) {
  instance_of(context).stream().surface_faults();
  return on_host("print", context, arguments);
}

constexpr Builtin kTable[] = {
    builtin<to_list>("tensor.to_list", Effect::Reads),
    builtin<print>("print", Effect::Writes),
};

}  // namespace

const Builtin& routine_for(const Builtin& builtin) {
  static const auto routines = [] {
    std::unordered_map<const Builtin*, const Builtin*> all;
    for (const std::span<const Builtin> table :
         {std::span<const Builtin>(kTable), sorting_routines(), scan_routines()}) {
      for (const Builtin& routine : table) all.emplace(host_builtin(routine.name), &routine);
    }
    BRAZE_ASSERT(!all.contains(nullptr));
    return all;
  }();
  const auto found = routines.find(&builtin);
  return found == routines.end() ? builtin : *found->second;
}

void add_sources_of(std::string_view builtin, std::set<std::string>& sources) {
  add_sorting_sources(builtin, sources);
  add_scan_sources(builtin, sources);
  const bool joins = builtin == "tensor.cat" || builtin == "tensor.stack";
  const bool is_routine = find_in(kTable, builtin) != nullptr ||
                          find_in(sorting_routines(), builtin) != nullptr ||
                          find_in(scan_routines(), builtin) != nullptr;
  if (joins || (is_routine && builtin != "print")) add_copy_sources(sources);
}

Value on_host(std::string_view name, Context& context, std::span<const Value> arguments) {
  return host_builtin(name)->call(context, arguments);
}

}  // namespace braze::runtime::cuda
