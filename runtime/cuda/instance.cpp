#include "runtime/cuda/instance.h"

#include <bit>
#include <exception>
#include <utility>

#include "runtime/cuda/routines.h"

namespace braze::runtime::cuda {
namespace {

using Tag = Value::Tag;

/// Calls `visit` for the storage of each tensor in `roots`, which may contain themselves.
template <class Visit>
void for_each_storage(std::span<const Value> roots, const Visit& visit) {
  std::vector<const Value*> containers;
  const auto meet = [&](const Value& value) {
    if (value.is(Tag::Tensor)) {
      visit(value.as_tensor().storage());
    } else if (value.is(Tag::Storage)) {
      visit(value.as_storage());
    } else if (value.is(Tag::List) || value.is(Tag::Tuple) || value.is(Tag::Dict) ||
               value.is(Tag::Object)) {
      containers.push_back(&value);
    }
  };
  for (const Value& root : roots) meet(root);

  std::unordered_set<const void*> seen;
  while (!containers.empty()) {
    const Value& container = *containers.back();
    containers.pop_back();
    if (container.is(Tag::List) || container.is(Tag::Tuple)) {
      const List& items =
          container.is(Tag::List) ? container.as_list() : container.as_tuple().items;
      if (!seen.insert(&items).second) continue;
      for (const Value& item : items) meet(item);
    } else {
      const Dict& dict =
          container.is(Tag::Dict) ? container.as_dict() : container.as_object().fields;
      if (!seen.insert(&dict).second) continue;
      for (const auto& [key, item] : dict.items()) {
        meet(key);
        meet(item);
      }
    }
  }
}

void* as_pointer(Address address) { return std::bit_cast<void*>(address); }

}  // namespace

Instance::Instance(Compiler compiler)
    : compiler_(std::move(compiler)),
      allocator_(std::make_shared<Allocator>(Allocator::State::Idle)) {}

// Results may outlive the instance, and so may their allocator.
Instance::~Instance() { allocator_->set_state(Allocator::State::Closed); }

Value Instance::run(std::span<const Value> arguments, const std::function<Value()>& body) {
  const Stream::Call call(stream_);
  allocator_->set_state(Allocator::State::Working);
  try {
    Value result;
    try {
      for_each_storage(arguments, [this](const std::shared_ptr<Storage>& storage) {
        if (!storage->on_device()) loans_.add(storage);
      });
      result = body();
      // Or one that the model keeps, too, might move later on, in the caller's hands.
      for_each_storage({&result, 1}, [this](const std::shared_ptr<Storage>& storage) {
        if (!storage->on_device() && !loans_.contains(*storage)) memory_of(storage, Access::Read);
      });
    } catch (...) {
      // The fault of an earlier kernel takes the place of this error.
      end_call();
      throw;
    }
    end_call();
    return result;
  } catch (const KernelFault& fault) {
    throw fault.error;
  }
}

void Instance::end_call() {
  std::exception_ptr first_error;
  const auto attempt = [&](const auto& step) {
    try {
      step();
    } catch (...) {
      if (!first_error) first_error = std::current_exception();
    }
  };
  attempt([this] { stream_.finish(); });
  attempt([this] { loans_.settle(); });
  foreign_.clear();
  callers.clear();
  allocator_->set_state(Allocator::State::Idle);
  if (first_error) std::rethrow_exception(first_error);
}

std::shared_ptr<Storage> Instance::allocate(std::size_t bytes) {
  return std::make_shared<Storage>(std::make_shared<Memory>(allocator_, bytes), bytes);
}

std::shared_ptr<Storage> Instance::part_of(const Storage& whole, std::size_t offset,
                                           std::size_t bytes) {
  auto part = std::make_shared<Memory>(std::static_pointer_cast<Memory>(whole.on_device()), offset);
  return std::make_shared<Storage>(std::move(part), bytes);
}

Memory& Instance::memory_of(const std::shared_ptr<Storage>& storage, Access access) {
  if (!storage->on_device()) {
    if (loans_.contains(*storage)) return loans_.borrow(storage, access);
    auto memory = std::make_shared<Memory>(allocator_, storage->bytes());
    memory->upload(stream_, {storage->data(), storage->bytes()});
    storage->move_to(std::move(memory));
  }
  Memory& memory = Memory::of(*storage);
  if (memory.allocator() != allocator_.get()) foreign_.insert(storage->on_device());
  return memory;
}

void* Instance::address_of(const std::shared_ptr<Storage>& storage, Access access) {
  Memory& memory = memory_of(storage, access);
  if (access == Access::Write) memory.open_to(stream_);
  return as_pointer(memory.address());
}

void Instance::launch(const Program& program, const Program::Kernel& kernel, const Slot* arguments,
                      std::int64_t blocks) {
  stream_.launch(program, kernel, blocks, arguments, callers);
}

const void* Instance::read_element(const void* buffer, DType dtype, std::int64_t offset) {
  return stream_.read(std::bit_cast<Address>(buffer) + offset * size_of(dtype), size_of(dtype));
}

Value Instance::call(const Builtin& builtin, Context& context, std::span<const Value> arguments) {
  // A routine of the host fetches tensors as it goes, which only this thread can do.
  ThreadPool* const pool = std::exchange(context.pool, nullptr);
  context.accelerator = this;
  const auto restore = [pool](Context* lent) {
    lent->pool = pool;
    lent->accelerator = nullptr;
  };
  const std::unique_ptr<Context, decltype(restore)> scope(&context, restore);
  return routine_for(builtin).call(context, arguments);
}

Slot Instance::first_of(const Tensor& tensor, Access access) {
  const auto storage = std::bit_cast<Address>(address_of(tensor.storage(), access));
  return {.buffer = as_pointer(storage + tensor.offset() * size_of(tensor.dtype()))};
}

Tensor Instance::contiguous(const Tensor& tensor) {
  if (tensor.is_contiguous() && tensor.signs() == Signs{}) return tensor;
  Tensor result = empty(tensor.dtype(), tensor.sizes());
  copy(tensor, result);
  return result;
}

const DeviceKernel& Instance::kernel(const std::string& program, const std::string& name,
                                     int threads, const std::function<std::string()>& source) {
  if (const auto found = kernels_.find({program, name}); found != kernels_.end()) {
    return found->second;
  }
  std::shared_ptr<Module>& module = programs_[program];
  if (!module) module = std::make_shared<Module>(compiler_(source()));
  return kernels_[{program, name}] = {.module = module, .name = name, .threads = threads};
}

}  // namespace braze::runtime::cuda
