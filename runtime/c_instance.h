#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <span>

#include "runtime/c_arguments.h"
#include "runtime/c_model.h"
#include "runtime/c_results.h"
#include "runtime/executor.h"
#include "runtime/recycler.h"

namespace braze::runtime {

/// An instance of the C interface. See abi.h for what its functions mean.
class CInstance : public braze_instance {
 public:
  using Values = std::span<const braze_value>;

  explicit CInstance(std::shared_ptr<CModel> model);

  void call(std::string_view method, Values arguments, std::optional<Values> outputs,
            const braze_value** result);
  std::unique_ptr<CInstance> clone();
  void reset();
  void watch(const volatile int* flag);
  [[nodiscard]] std::int64_t launched() const { return executor_ ? executor_->launched() : 0; }

 private:
  /// Refuses a second thread, and a print callback that comes back.
  class Turn;

  void view_outputs(Values outputs);
  const braze_value& run(std::string_view method, Values arguments);
  void give_arguments_back();
  void forget_state();

  std::shared_ptr<CModel> model_;
  std::atomic<bool> is_in_use_ = false;
  const volatile int* cancel_flag_ = nullptr;
  // Null until a call needs them.
  std::unique_ptr<State> state_;
  std::unique_ptr<Executor> executor_;

  Recycler recycler_;
  BorrowedArguments arguments_;
  std::vector<Tensor> targets_;
  CResult result_;
};

}  // namespace braze::runtime
