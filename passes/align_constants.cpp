#include <cstdint>
#include <cstring>
#include <unordered_set>

#include "passes/analysis.h"
#include "passes/editing.h"
#include "passes/passes.h"
#include "runtime/file_pages.h"

namespace braze::passes {
namespace {

bool is_misaligned(const ir::Var& buffer) {
  return reinterpret_cast<std::uintptr_t>(buffer.constant->data()) % size_of(buffer.dtype) != 0;
}

std::shared_ptr<Storage> copy_of(const Storage& storage) {
  std::shared_ptr<Storage> copy = Storage::allocate(storage.bytes());
  std::memcpy(copy->data(), storage.data(), storage.bytes());
  runtime::give_back_pages(storage);
  return copy;
}

}  // namespace

void align_constants(ir::Graph& graph, const ir::Effects& effects) {
  Substitution aligned;
  std::unordered_set<const ir::Var*> seen;
  for (const auto& block : graph.blocks) {
    for (ir::Node& node : block->nodes) {
      if (node.op == ir::Op::Launch) continue;
      for (const ir::Operand& input : node.inputs) {
        const ir::Var* buffer = buffer_of(input);
        if (buffer == nullptr || !seen.insert(buffer).second) continue;
        if (effects.is_frozen(buffer) && !effects.escapes(buffer) && is_misaligned(*buffer)) {
          aligned.add(buffer, graph.constant(copy_of(*buffer->constant), buffer->dtype));
        }
      }
      aligned.apply(node);
    }
  }
}

}  // namespace braze::passes
