#include "runtime/c_instance.h"

#include "braze/cancel.h"
#include "runtime/c_errors.h"
#include "runtime/fail.h"
#include "runtime/on_exit.h"

namespace braze::runtime {

class CInstance::Turn {
 public:
  explicit Turn(CInstance& instance) : is_in_use_(instance.is_in_use_) {
    if (is_in_use_.exchange(true, std::memory_order_acquire)) {
      misuse("the instance is in the middle of a call; give each thread an instance of its own");
    }
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() { is_in_use_.store(false, std::memory_order_release); }

 private:
  std::atomic<bool>& is_in_use_;
};

CInstance::CInstance(std::shared_ptr<CModel> model)
    : braze_instance{model->api}, model_(std::move(model)) {}

void CInstance::call(std::string_view method, Values arguments, std::optional<Values> outputs,
                     const braze_value** result) {
  const Turn turn(*this);
  std::optional<Cancellation::Scope> watching;
  if (cancel_flag_ != nullptr) watching.emplace(cancel_flag_);
  const Recycler::Scope recycling(recycler_);
  const OnExit let_go([this] {
    targets_.clear();
    result_.end_call();
  });
  if (outputs) view_outputs(*outputs);
  const braze_value* value = nullptr;
  try {
    value = &run(method, arguments);
  } catch (...) {
    give_arguments_back();
    throw;
  }
  // First, as an output may be the buffer of an argument that the state has kept.
  give_arguments_back();
  if (result != nullptr) *result = value;
  if (outputs) result_.move_into(targets_);
}

std::unique_ptr<CInstance> CInstance::clone() {
  const Turn turn(*this);
  auto twin = std::make_unique<CInstance>(model_);
  if (state_) twin->state_ = state_->clone(model_->code());
  return twin;
}

void CInstance::reset() {
  const Turn turn(*this);
  forget_state();
}

void CInstance::watch(const volatile int* flag) {
  const Turn turn(*this);
  cancel_flag_ = flag;
}

void CInstance::view_outputs(Values outputs) {
  for (const braze_value& output : outputs) {
    try {
      if (output.kind != BRAZE_KIND_TENSOR) misuse("it is no tensor");
      targets_.push_back(view_of(output.as.tensor));
      if (result_.overlaps(targets_.back())) misuse("it lies in the instance's last result");
    } catch (Error& error) {
      error.message = fmt::format("outputs[{}]: {}", &output - outputs.data(), error.message);
      throw;
    }
  }
}

const braze_value& CInstance::run(std::string_view method, Values arguments) {
  arguments_.read(arguments);
  result_.begin_call(arguments_);
  // Each storage gets a copy of its own there.
  if (model_->device != BRAZE_CPU && arguments_.overlap()) {
    unsupported("giving a model on a GPU tensors that partly overlap");
  }
  if (!state_) state_ = std::make_unique<State>(model_->code());
  if (!executor_) executor_ = std::make_unique<Executor>(model_->code(), *state_);
  Value value;
  try {
    value = executor_->call(method, arguments_.positional(), arguments_.named());
    return result_.assign(value, arguments_);
  } catch (Error& error) {
    Cycles::drop(std::move(value));
    model_->locate(error);
    throw;
  }
}

void CInstance::give_arguments_back() {
  try {
    arguments_.give_back();
  } catch (...) {
    forget_state();
    fail("MemoryError", "there is no memory to keep an argument, so the instance has been reset");
  }
}

void CInstance::forget_state() {
  executor_.reset();
  state_.reset();
}

}  // namespace braze::runtime
