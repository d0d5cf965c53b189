#include "passes/schedule/schedule.h"

#include "passes/schedule/contraction.h"
#include "passes/schedule/map.h"
#include "passes/schedule/rewriting.h"
#include "passes/schedule/tile.h"

namespace braze::passes {

ir::LoopNest schedule(const ir::Kernel& kernel, const ir::Target& target) {
  if (!kernel.contraction) return scheduling::schedule_map(kernel, target);
  if (scheduling::prefers_dot_products(*kernel.contraction)) {
    return scheduling::schedule_map(scheduling::with_product_as_sum(kernel), target);
  }
  return scheduling::schedule_contraction(kernel, target);
}

}  // namespace braze::passes
