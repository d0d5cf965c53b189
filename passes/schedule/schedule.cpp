#include "passes/schedule/schedule.h"

#include "passes/schedule/attention.h"
#include "passes/schedule/contraction.h"
#include "passes/schedule/map.h"
#include "passes/schedule/rewriting.h"
#include "passes/schedule/stages.h"
#include "passes/schedule/tile.h"
#include "passes/schedule/window.h"
#include "passes/schedule/winograd.h"

namespace braze::passes {

ir::LoopNest schedule(const ir::Kernel& kernel, const ir::Target& target) {
  if (kernel.attention) return scheduling::schedule_attention(kernel, target);
  if (!kernel.stages.empty()) return scheduling::schedule_stages(kernel, target);
  if (!kernel.contraction) {
    std::optional<ir::LoopNest> nest = scheduling::schedule_window(kernel, target);
    return nest ? *std::move(nest) : scheduling::schedule_map(kernel, target);
  }
  if (kernel.contraction->winograd) return scheduling::schedule_winograd(kernel, target);
  if (scheduling::prefers_dot_products(*kernel.contraction)) {
    return scheduling::schedule_map(scheduling::with_product_as_sum(kernel), target);
  }
  return scheduling::schedule_contraction(kernel, target);
}

}  // namespace braze::passes
