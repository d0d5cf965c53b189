#pragma once

#include "ir/loop_nest.h"
#include "ir/target.h"

namespace braze::passes::scheduling {

/// For stages that `rows_read_by` connects. The threads share the rows of the last. Of each image
/// before that, a thread holds only the few rows that the next stage reads, and makes one when it
/// is wanted and missing. So rows are made twice only where the shares of two threads meet.
ir::LoopNest schedule_stages(const ir::Kernel& kernel, const ir::Target& target);

}  // namespace braze::passes::scheduling
