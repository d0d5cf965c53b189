#include "braze/cleanup.h"

#include "runtime/cuda/driver.h"

void braze::check_cleanup() { runtime::cuda::throw_deferred_failure(); }
