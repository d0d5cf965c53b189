#include "runtime/cancel.h"

namespace braze {
namespace {

constexpr const char* kType = "KeyboardInterrupt";
constexpr const char* kMessage = "the work was cancelled";

constexpr int kNeverSet = 0;
constinit thread_local const volatile int* watched = &kNeverSet;

}  // namespace

Cancellation::Scope::Scope(const volatile int* flag) : outer_(watched) {
  runtime::watch_from_now_on(flag);
}

Cancellation::Scope::~Scope() { watched = outer_; }

bool is_cancellation(const Error& error) {
  return error.type == kType && error.message == kMessage;
}

runtime::Watch::Watch() : flag_(watched) {}

void runtime::Watch::stop() { throw cancellation(); }

Error runtime::cancellation() { return {Error::Kind::Program, kType, kMessage}; }

void runtime::watch_from_now_on(const volatile int* flag) {
  watched = flag != nullptr ? flag : &kNeverSet;
}

}  // namespace braze
