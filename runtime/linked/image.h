#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <string>
#include <tuple>
#include <type_traits>
#include <vector>

#include "runtime/library.h"

/// How a library stores its programs: a `Machine`, then the entries, the variants and the
/// numbers of its contents. The reader is linked into the same file, so the format has no version.
///
/// A number takes seven bits a byte. A record is its fields, and a sequence its length and items.
/// What has an identity, and a string, is given in full after a 0 the first time, and later by its
/// position among its like, from 1. Lists, dicts and objects may contain themselves, so their items
/// come last of all. The elements of storages lie apart, in blocks that are used where they are.
namespace braze::runtime::image {

/// Of each storage in its block, and also the least room that it has there.
constexpr std::size_t kAlignment = 64;

struct StoredStorage {
  std::size_t bytes = 0;
  bool is_state = false;
  bool is_zero = false;  ///< Then it is in no block.
  std::size_t block = 0;
  std::size_t offset = 0;
};

struct GpuBuild {
  int architecture = 0;
  bool is_ptx = false;
  std::shared_ptr<Storage> code;
};

struct GpuModule {
  std::string source;            ///< Only of a routine, which asks for its code by this text.
  std::vector<GpuBuild> builds;  ///< Cubins from the oldest architecture up, then PTX.
};

struct GpuKernel {
  std::size_t module = 0;
  std::string name;
  int threads = 0;
  int dynamic_shared_bytes = 0;
  bool has_checks = false;
};

/// What the kernels need of the machine, and on a GPU the kernels themselves.
struct Machine {
  std::string target;
  std::vector<std::string> cpu_features;
  std::vector<int> gpu_architectures;
  std::vector<GpuModule> gpu_modules;
  std::vector<GpuKernel> gpu_kernels;
};

/// A record that gains a field does not compile until it is listed here.
#define BRAZE_RECORD(Type, ...)                         \
  template <class T>                                    \
    requires std::same_as<std::remove_const_t<T>, Type> \
  auto fields_of(T& record) {                           \
    auto& [__VA_ARGS__] = record;                       \
    return std::tie(__VA_ARGS__);                       \
  }

BRAZE_RECORD(StoredStorage, bytes, is_state, is_zero, block, offset)
BRAZE_RECORD(GpuBuild, architecture, is_ptx, code)
BRAZE_RECORD(GpuModule, source, builds)
BRAZE_RECORD(GpuKernel, module, name, threads, dynamic_shared_bytes, has_checks)
BRAZE_RECORD(Machine, target, cpu_features, gpu_architectures, gpu_modules, gpu_kernels)
BRAZE_RECORD(Place, file, line, column, width, text, note)
BRAZE_RECORD(Complex, real, imag)
BRAZE_RECORD(Signs, conjugate, negative)
BRAZE_RECORD(ClassInfo, id, name, fields)
BRAZE_RECORD(Tuple, items, type)
BRAZE_RECORD(Instruction, opcode, a, b, c, d)
BRAZE_RECORD(Program::Check, type, message, trace)
BRAZE_RECORD(Program::Kernel, code, name, argument_count, checks)
BRAZE_RECORD(Program::View, dtype, sizes, strides, offset)
BRAZE_RECORD(Program::ArenaBinding, index, offset, bytes)
BRAZE_RECORD(Program::ConstantBinding, slot, value)
BRAZE_RECORD(Program, code, trace_of, traces, slots, values, parameter_count, temporaries,
             constant_pointers, written_constants, arena_bytes, arena_pointers, arena_storages,
             kernels, imports, views)
BRAZE_RECORD(Unpacking, kind, unpacks_lists)
BRAZE_RECORD(Pattern::Rule, low, high, same_as)
BRAZE_RECORD(Pattern, unpacking, structure, rules)
BRAZE_RECORD(Variant, site, pattern, program)
BRAZE_RECORD(Method::Parameter, name, annotation, has_default, takes_position, takes_keyword)
BRAZE_RECORD(Method, name, parameters, place)
BRAZE_RECORD(Library::Entry, method, sites, signatures)

#undef BRAZE_RECORD

template <class T>
concept Record = requires(T& record) { image::fields_of(record); };
template <class T>
concept Number = std::is_integral_v<T> || std::is_enum_v<T>;

}  // namespace braze::runtime::image
