#include <algorithm>
#include <new>

#include "runtime/accelerator.h"
#include "runtime/arithmetic.h"
#include "runtime/cancel.h"
#include "runtime/elements.h"
#include "runtime/fail.h"
#include "runtime/program.h"
#include "runtime/recycler.h"
#include "runtime/stack.h"
#include "runtime/thread_pool.h"

namespace braze::runtime {
namespace {

/// Scalar operations: from a twentieth of a second in a product, to seconds in a map.
constexpr std::int64_t kSliceWork = std::int64_t{1} << 32;

bool holds(const Shape& numbers, const std::vector<Index>& indices, const Slot* slots) {
  return std::equal(numbers.begin(), numbers.end(), indices.begin(), indices.end(),
                    [&](std::int64_t number, Index i) { return number == slots[i].integer; });
}

Shape gather(const std::vector<Index>& indices, const Slot* slots) {
  Shape numbers = recycled<std::int64_t>(indices.size());
  for (const Index i : indices) numbers.push_back(slots[i].integer);
  return numbers;
}

/// A view of the arena stays in its register, and mostly serves the next time too.
void box_tensor(Value& result, const std::shared_ptr<Storage>& storage, const Program::View& view,
                const Slot* slots) {
  const std::int64_t offset = slots[view.offset].integer;
  if (result.is(Value::Tag::Tensor)) {
    const Tensor& last = result.as_tensor();
    if (last.storage() == storage && last.dtype() == view.dtype && last.offset() == offset &&
        holds(last.sizes(), view.sizes, slots) && holds(last.strides(), view.strides, slots)) {
      return;
    }
  }
  result =
      Tensor(storage, view.dtype, gather(view.sizes, slots), gather(view.strides, slots), offset);
}

std::int64_t multiply_sizes(std::int64_t a, std::int64_t b) {
  if (a < 0 || b < 0) {
    fail("RuntimeError", "a tensor cannot have the negative size {}", std::min(a, b));
  }
  std::int64_t product = 0;
  if (__builtin_mul_overflow(a, b, &product)) {
    fail("RuntimeError", "the size of a tensor's storage overflows");
  }
  return product;
}

std::shared_ptr<Storage> new_storage(Accelerator* device, std::size_t bytes) {
  return device ? device->allocate(bytes) : Storage::allocate(bytes);
}

void* address_of(Accelerator* device, const std::shared_ptr<Storage>& storage, Access access) {
  if (device) return device->address_of(storage, access);
  if (access == Access::Write && storage->on_device()) {
    fail("RuntimeError", "the model runs on the CPU, so it cannot write to a tensor on the GPU");
  }
  return storage->data();
}

template <class Number>
Number load(Accelerator* device, const void* buffer, DType dtype, std::int64_t offset) {
  if (device) return load_as<Number>(device->read_element(buffer, dtype, offset), dtype, 0);
  return load_as<Number>(buffer, dtype, offset);
}

void* allocate(Accelerator* device, Value& result, std::int64_t bytes) {
  // In a loop, the storage from the trip before mostly has no other holder by now.
  const bool is_spare = result.is(Value::Tag::Storage) && result.as_storage().use_count() == 1 &&
                        result.as_storage()->bytes() == static_cast<std::size_t>(bytes);
  if (!is_spare) result = new_storage(device, bytes);
  return address_of(device, result.as_storage(), Access::Write);
}

/// Runs a kernel that takes long in slices, between which it can be cancelled.
void run_in_slices(const CompiledKernel& code, const Slot* arguments, Fault& fault,
                   ThreadPool& pool, std::int64_t work) {
  constexpr std::int64_t kMostSlices = 1 << 12;
  const Watch watch;
  const auto run_part = [&](std::int64_t part, std::int64_t parts) {
    const std::int64_t slices = std::clamp<std::int64_t>(work / kSliceWork / parts, 1, kMostSlices);
    for (std::int64_t slice = 0; slice < slices; ++slice) {
      watch.check();
      code.entry(arguments, &fault, part * slices + slice, parts * slices, code.closure);
    }
  };
  pool.run_and_rethrow(run_part, work);
}

void launch(const Program& program, const Program::Kernel& kernel, const Slot* arguments,
            ThreadPool* pool, std::optional<std::int64_t> work = {}) {
  Fault fault;
  const CompiledKernel code = kernel.code;
  with_stack_of(work ? kKernelStack : kSmallKernelStack, [&] {
    if (pool && *work > kSliceWork) [[unlikely]] {
      run_in_slices(code, arguments, fault, *pool, *work);
    } else if (pool) {
      pool->run(
          [=, fault = &fault](std::int64_t part, std::int64_t parts) {
            code.entry(arguments, fault, part, parts, code.closure);
          },
          *work);
    } else {
      code.entry(arguments, &fault, 0, 1, code.closure);
    }
  });
  if (fault.check.load(std::memory_order_relaxed) >= 0) {
    throw error_of(program, kernel.checks.at(fault.check), fault.value, fault.limit);
  }
}

const std::vector<Place>& places_of(const Program& program, const Instruction& instruction) {
  return program.traces[program.trace_of[&instruction - program.code.data()]];
}

/// Rethrows the current exception, which `instruction` ended in, with its place.
[[noreturn]] void rethrow_from(const Program& program, const Instruction& instruction) {
  const std::vector<Place>& places = places_of(program, instruction);
  try {
    throw;
  } catch (Error& error) {
    if (error.places.empty() || instruction.opcode == Opcode::Dispatch) {
      error.places.insert(error.places.end(), places.begin(), places.end());
    }
    throw;
  } catch (const std::bad_alloc&) {
    throw Error(Error::Kind::Program, "MemoryError", "out of memory", places);
  }
}

}  // namespace

Frame::Frame(const Program& program, Accelerator* accelerator, std::vector<Value> constants)
    : program_(program),
      accelerator_(accelerator),
      constants_(std::move(constants)),
      arena_(new_storage(accelerator, program.arena_bytes)),
      slots_(program.slots) {
  auto* arena = static_cast<std::byte*>(address_of(accelerator, arena_, Access::Write));
  for (const Program::ArenaBinding& pointer : program.arena_pointers) {
    slots_[pointer.index].buffer = arena + pointer.offset;
  }
  for (const Program::ConstantBinding& pointer : program.constant_pointers) {
    const std::shared_ptr<Storage>& constant = constants_[pointer.value].as_storage();
    slots_[pointer.slot].buffer = address_of(accelerator, constant, Access::Read);
  }
  reset_values();
  announce_writes();
}

void Frame::reset_values() {
  values_ = constants_;
  for (const Program::ArenaBinding& storage : program_.arena_storages) {
    values_[storage.index] =
        accelerator_ ? accelerator_->part_of(*arena_, storage.offset, storage.bytes)
                     : Storage::wrap(arena_->data() + storage.offset, storage.bytes, arena_);
  }
}

/// The pointers to these are in the slots from the start, so no instruction asks for them.
void Frame::announce_writes() {
  for (const Index constant : program_.written_constants) {
    address_of(accelerator_, values_[constant].as_storage(), Access::Write);
  }
  for (const Program::ArenaBinding& storage : program_.arena_storages) {
    address_of(accelerator_, values_[storage.index].as_storage(), Access::Write);
  }
}

Value Frame::run(Context& context, std::span<const Value> arguments) {
  BRAZE_ASSERT(arguments.size() == program_.parameter_count);
  check_cancelled();
  std::copy(arguments.begin(), arguments.end(), values_.begin());
  try {
    if (accelerator_) announce_writes();
    Value result = execute(context);
    for (const Index temporary : program_.temporaries) values_[temporary] = {};
    return result;
  } catch (...) {
    reset_values();
    throw;
  }
}

Value Frame::execute(Context& context) {
  const Instruction* const code = program_.code.data();
  Slot* const slots = slots_.data();
  Value* const values = values_.data();
  Accelerator* const device = accelerator_;
  const auto integer = [slots](Index i) -> std::int64_t& { return slots[i].integer; };
  const auto real = [slots](Index i) -> double& { return slots[i].real; };
  const Watch watch;

  const Instruction* next = code;
  try {
    for (;;) {
      const auto& [opcode, a, b, c, d] = *next++;
      switch (opcode) {
        case Opcode::Move: slots[a] = slots[b]; break;
        case Opcode::Select: slots[a] = slots[integer(b) != 0 ? c : d]; break;

        case Opcode::Add: integer(a) = wrapping_add(integer(b), integer(c)); break;
        case Opcode::Mul: integer(a) = wrapping_mul(integer(b), integer(c)); break;
        case Opcode::MulAdd:
          integer(a) = wrapping_add(wrapping_mul(integer(b), integer(c)), integer(d));
          break;
        case Opcode::FloorDiv: integer(a) = floor_quotient(integer(b), integer(c)); break;
        case Opcode::Mod: integer(a) = floor_remainder(integer(b), integer(c)); break;
        case Opcode::Min: integer(a) = std::min(integer(b), integer(c)); break;
        case Opcode::Max: integer(a) = std::max(integer(b), integer(c)); break;
        case Opcode::And: integer(a) = integer(b) & integer(c); break;
        case Opcode::Or: integer(a) = integer(b) | integer(c); break;
        case Opcode::Xor: integer(a) = integer(b) ^ integer(c); break;
        case Opcode::Equal: integer(a) = integer(b) == integer(c); break;
        case Opcode::NotEqual: integer(a) = integer(b) != integer(c); break;
        case Opcode::Less: integer(a) = integer(b) < integer(c); break;
        case Opcode::LessEqual: integer(a) = integer(b) <= integer(c); break;

        case Opcode::ToFloat: real(a) = static_cast<double>(integer(b)); break;
        case Opcode::AddFloat: real(a) = real(b) + real(c); break;
        case Opcode::SubFloat: real(a) = real(b) - real(c); break;
        case Opcode::MulFloat: real(a) = real(b) * real(c); break;
        case Opcode::EqualFloat: integer(a) = real(b) == real(c); break;
        case Opcode::NotEqualFloat: integer(a) = real(b) != real(c); break;
        case Opcode::LessFloat: integer(a) = real(b) < real(c); break;
        case Opcode::LessEqualFloat: integer(a) = real(b) <= real(c); break;

        case Opcode::LoadBool:
          integer(a) = load<bool>(device, slots[b].buffer, DType(d), integer(c));
          break;
        case Opcode::LoadInt:
          integer(a) = load<std::int64_t>(device, slots[b].buffer, DType(d), integer(c));
          break;
        case Opcode::LoadFloat:
          real(a) = load<double>(device, slots[b].buffer, DType(d), integer(c));
          break;

        case Opcode::Copy: values[a] = values[b]; break;
        case Opcode::Release: values[a] = {}; break;
        case Opcode::BoxBool: values[a] = integer(b) != 0; break;
        case Opcode::BoxInt: values[a] = integer(b); break;
        case Opcode::BoxFloat: values[a] = real(b); break;
        case Opcode::BoxTensor:
          box_tensor(values[a], values[b].as_storage(), program_.views[c], slots);
          break;
        case Opcode::UnboxBool: integer(a) = values[b].as_bool(); break;
        case Opcode::UnboxInt: integer(a) = values[b].as_int(); break;
        case Opcode::UnboxFloat: real(a) = values[b].as_float(); break;
        case Opcode::UnboxBuffer:
          slots[a].buffer = address_of(device, values[b].as_storage(), Access::Read);
          break;
        case Opcode::UnboxTarget:
          slots[a].buffer = address_of(device, values[b].as_storage(), Access::Write);
          break;

        case Opcode::MulSize: integer(a) = multiply_sizes(integer(b), integer(c)); break;
        case Opcode::Allocate: slots[b].buffer = allocate(device, values[a], integer(c)); break;
        case Opcode::Launch:
          ++context.launched;
          launch(program_, program_.kernels[a], slots + b, nullptr);
          break;
        case Opcode::LaunchParts:
          watch.check();
          ++context.launched;
          launch(program_, program_.kernels[a], slots + b,
                 integer(c) >= kParallelWork ? context.pool : nullptr, integer(c));
          break;
        case Opcode::LaunchGrid:
          ++context.launched;
          device->launch(program_, program_.kernels[a], slots + b, integer(c));
          break;
        case Opcode::Call:
          watch.check();
          values[a] = device ? device->call(*program_.imports[b], context, {values + c, d})
                             : program_.imports[b]->call(context, {values + c, d});
          break;
        case Opcode::Dispatch:
          if (device) device->callers.push_back(&places_of(program_, next[-1]));
          values[a] = context.dispatch(b, {values + c, d});
          if (device) device->callers.pop_back();
          break;

        case Opcode::Jump:
          watch.check();
          next = code + a;
          break;
        case Opcode::JumpIf:
          watch.check();
          if (integer(b) != 0) next = code + a;
          break;
        case Opcode::JumpUnless:
          watch.check();
          if (integer(b) == 0) next = code + a;
          break;
        case Opcode::Return: return values[a];
        case Opcode::Raise: throw Error(Error::Kind(c), values[a].as_str(), str(values[b]));
      }
    }
  } catch (...) {
    rethrow_from(program_, next[-1]);
  }
}

}  // namespace braze::runtime
