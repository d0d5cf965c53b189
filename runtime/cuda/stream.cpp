#include "runtime/cuda/stream.h"

#include <atomic>
#include <limits>
#include <utility>

#include "runtime/fail.h"

namespace braze::runtime::cuda {
namespace {

/// The GPU should not wait for a long loop to end. From this length on, a run is cut where its
/// first kernel comes again, so that the runs of a loop are alike.
constexpr std::size_t kLongRun = 128;
constexpr std::size_t kLongestRun = 1024;

thread_local Stream* active_stream = nullptr;
std::atomic<std::uint64_t> calls = 0;

}  // namespace

Stream::Stream() {
  static_assert(sizeof(Mailbox::fault) == sizeof(Fault));
  const Gpu::Current current(gpu_);
  try {
    // It does not wait for the default stream, on which others in the process may work.
    driver().create_stream(&handle_, kNonBlocking);
    driver().allocate_pinned(reinterpret_cast<void**>(&mailbox_), sizeof(Mailbox));
    driver().allocate(&fault_, sizeof(Fault));
    clear_fault();
  } catch (...) {
    release();
    throw;
  }
}

Stream::~Stream() {
  const Gpu::Current current(gpu_, std::nothrow);
  release();
}

void Stream::release() noexcept {
  if (is_busy_) driver().synchronize_stream.in_destructor(handle_);
  graphs_.clear();
  if (fault_ != 0) driver().free.in_destructor(fault_);
  if (mailbox_ != nullptr) driver().free_pinned.in_destructor(mailbox_);
  if (handle_ != nullptr) driver().destroy_stream.in_destructor(handle_);
}

Stream::Call::Call(Stream& stream)
    : current_(stream.gpu_), outer_(std::exchange(active_stream, &stream)) {
  stream.call_number_ = ++calls;
  stream.faults_.clear();
}

Stream::Call::~Call() { active_stream = outer_; }

Stream* Stream::active() { return active_stream; }

void Stream::launch(const DeviceKernel& kernel, std::int64_t blocks,
                    std::span<const Slot> arguments) {
  if (blocks <= 0) return;
  BRAZE_ASSERT(blocks <= std::numeric_limits<std::int32_t>::max());
  if (queue_.size() >= kLongestRun ||
      (queue_.size() >= kLongRun && &kernel == queue_.kernels().front())) {
    flush();
  }
  queue_.add(kernel, static_cast<unsigned>(blocks), arguments);
  ++changes_;
}

void Stream::launch(const Program& program, const Program::Kernel& kernel, std::int64_t blocks,
                    const Slot* arguments, FaultLog::Callers callers) {
  const DeviceKernel& code = *kernel.code.on_device;
  launch(code, blocks, {arguments, kernel.argument_count});
  if (blocks <= 0 || !code.has_checks) return;
  queue_.add_argument({.integer = static_cast<std::int64_t>(fault_)});
  queue_.add_argument({.integer = faults_.number(program, kernel, callers)});
  may_have_failed_ = true;
}

void Stream::flush() {
  if (queue_.size() == 0) return;
  is_busy_ = true;
  try {
    graphs_.submit(queue_, handle_);
  } catch (...) {
    queue_.clear();
    throw;
  }
  queue_.clear();
}

void Stream::fill(Address target, std::uint8_t byte, std::size_t count) {
  if (count == 0) return;
  flush();
  is_busy_ = true;
  ++changes_;
  driver().fill(target, byte, count, handle_);
}

void Stream::upload(Address target, std::span<const std::byte> source) {
  if (source.empty()) return;
  // Queued launches may still use the target's memory, for a tensor that is gone by now.
  flush();
  is_busy_ = true;
  // The driver has staged pageable memory by the time that it returns.
  driver().upload(target, source.data(), source.size(), handle_);
}

void Stream::download(std::span<std::byte> target, Address source) {
  if (target.empty()) return;
  flush();
  is_busy_ = true;
  driver().download(target.data(), source, target.size(), handle_);
  finish();
}

const void* Stream::read(Address source, std::size_t bytes) {
  download(std::span(mailbox_->element).first(bytes), source);
  return mailbox_->element;
}

void Stream::finish() {
  flush();
  if (!is_busy_) return;
  const bool looks_for_fault = std::exchange(may_have_failed_, false);
  if (looks_for_fault) driver().download(mailbox_->fault, fault_, sizeof(Fault), handle_);
  driver().synchronize_stream(handle_);
  is_busy_ = false;
  const auto [check, value, limit] = mailbox_->fault;
  if (!looks_for_fault || check < 0) return;
  clear_fault();
  throw KernelFault(faults_.error_of(check, value, limit));
}

void Stream::surface_faults() {
  if (may_have_failed_) finish();
}

void Stream::clear_fault() { fill(fault_, 0xff, sizeof(Fault)); }

}  // namespace braze::runtime::cuda
