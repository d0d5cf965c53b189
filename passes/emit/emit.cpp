#include "passes/emit/emit.h"

#include <algorithm>
#include <map>

#include "passes/emit/assembler.h"
#include "passes/emit/plan_memory.h"
#include "passes/emit/registers.h"
#include "passes/emit/scalar_builtins.h"
#include "passes/emit/sharing.h"
#include "passes/emit/skipping.h"
#include "runtime/fail.h"

namespace braze::passes {
namespace {

using ir::Block;
using ir::Node;
using ir::Op;
using ir::Sym;
using ir::Type;
using ir::Var;

using KernelCode = std::map<const ir::Kernel*, runtime::CompiledKernel>;

KernelCode compile_kernels(const ir::Graph& graph, ir::Backend& backend) {
  KernelCode code;
  std::vector<const ir::Kernel*> kernels;
  for (const auto& block : graph.blocks) {
    for (const Node& node : block->nodes) {
      const ir::Kernel* kernel = node.launch.kernel.get();
      if (node.op == Op::Launch && code.try_emplace(kernel).second) kernels.push_back(kernel);
    }
  }
  if (kernels.empty()) return code;
  const std::vector<runtime::CompiledKernel> compiled = backend.compile(kernels);
  for (std::size_t i = 0; i < kernels.size(); ++i) code[kernels[i]] = compiled[i];
  return code;
}

/// The cold blocks come last, so that the hot ones fall into each other.
std::vector<const Block*> block_order(const ir::Graph& graph) {
  std::vector<const Block*> order = hot_blocks(graph);
  std::size_t next_hot = 0;
  for (const std::size_t hot_count = order.size(); const auto& block : graph.blocks) {
    if (next_hot < hot_count && order[next_hot] == block.get()) {
      ++next_hot;
    } else {
      order.push_back(block.get());
    }
  }
  return order;
}

Type type_of(const ir::KernelParameter& parameter) {
  if (parameter.kind == ir::KernelParameter::Kind::Buffer) return Type::Buffer;
  if (parameter.kind == ir::KernelParameter::Kind::Size) return Type::Int;
  return is_floating(parameter.dtype) ? Type::Float : Type::Int;
}

class Emitter {
 public:
  Emitter(const ir::Graph& graph, ir::Backend& backend, std::vector<KernelSource>* sources)
      : graph_(graph),
        backend_(backend),
        sources_(sources),
        code_(compile_kernels(graph, backend)),
        plan_(plan_memory(graph)),
        sharing_(graph),
        assembler_(graph.entry().parameters.size()),
        registers_(graph, plan_, assembler_),
        skipper_(graph, registers_, assembler_) {}

  runtime::Program run() {
    const std::vector<const Block*> order = block_order(graph_);
    for (const Block* block : order) labels_[block] = assembler_.new_label();
    for (std::size_t i = 0; i < order.size(); ++i) {
      next_block_ = i + 1 < order.size() ? order[i + 1] : nullptr;
      assembler_.place(labels_[order[i]]);
      registers_.enter(*order[i]);
      skipper_.enter(*order[i]);
      for (const Node& node : order[i]->nodes) {
        assembler_.set_origin(node.origin);
        emit(node);
        registers_.release_after(node);
      }
    }
    return std::move(assembler_).finish(plan_.arena_bytes);
  }

 private:
  void emit(const Node& node) {
    switch (node.op) {
      case Op::Launch: return skipper_.unless_repeated(node, [&] { emit_launch(node); });
      case Op::Item: return emit_item(node);
      case Op::Builtin: return emit_builtin(node);
      case Op::Dispatch: return emit_call(node, Opcode::Dispatch, node.attribute("site").as_int());
      case Op::Guard: return emit_jump_if(node);
      case Op::Jump: return emit_jump(node.targets.front());
      case Op::Branch: return emit_branch(node);
      case Op::Return:
        return assembler_.emit(Opcode::Return, registers_.boxed(node.inputs.front()));
      case Op::Raise: return emit_raise(node);
      default: BRAZE_BUG("{} was not made a launch", name_of(node.op));
    }
  }

  void emit_launch(const Node& node) {
    const ir::Launch& launch = node.launch;
    std::vector<Index> arguments;
    for (const Var* output : node.outputs) {
      const MemoryPlan::Entry& entry = plan_.of(output);
      if (entry.owner == output && !entry.arena_offset) emit_allocation(output);
      arguments.push_back(registers_.slot_of(output));
    }
    for (const ir::Operand& input : node.inputs) {
      arguments.push_back(
          registers_.unboxed(input, type_of(launch.kernel->parameters[arguments.size()])));
    }
    const runtime::CompiledKernel& code = code_.at(launch.kernel.get());
    runtime::Program::Kernel entry{code, launch.name, static_cast<Index>(arguments.size())};
    for (const ir::FaultReport& fault : launch.faults) {
      entry.checks.push_back({fault.type, fault.message,
                              assembler_.add_trace(fault.origin ? fault.origin : node.origin)});
    }
    const Index kernel = assembler_.add_kernel(std::move(entry));
    if (sources_ != nullptr) sources_->push_back({launch.kernel, node.origin});
    const Index first = assembler_.gather(arguments);

    if (code.on_device != nullptr) {
      const Index blocks = registers_.evaluate(at_launch(backend_.blocks_of(code), node));
      return assembler_.emit(Opcode::LaunchGrid, kernel, first, blocks);
    }
    const Sym work = sharing_.work_of(node);
    if (work.range().high < runtime::kParallelWork) {
      return assembler_.emit(Opcode::Launch, kernel, first);
    }
    assembler_.emit(Opcode::LaunchParts, kernel, first, registers_.evaluate(work));
  }

  void emit_allocation(const Var* buffer) {
    auto known_bytes = static_cast<std::int64_t>(size_of(buffer->dtype));
    std::vector<Index> factors;
    for (const Sym& size : buffer->layout.sizes) {
      std::int64_t product = 0;
      if (size.is_constant() && size.constant() >= 0 &&
          !__builtin_mul_overflow(known_bytes, size.constant(), &product)) {
        known_bytes = product;
      } else {
        factors.push_back(registers_.evaluate(size));
      }
    }
    Index bytes = assembler_.integer(known_bytes);
    for (const Index factor : factors) bytes = assembler_.compute(Opcode::MulSize, bytes, factor);
    const Index storage = registers_.value_of(buffer);
    assembler_.emit(Opcode::Allocate, storage, registers_.slot_of(buffer), bytes);
  }

  void emit_item(const Node& node) {
    constexpr Opcode kByType[] = {Opcode::LoadBool, Opcode::LoadInt, Opcode::LoadFloat};
    const ir::View& view = node.view(0);
    const Type type = node.output()->type;
    BRAZE_ASSERT(is_scalar(type));
    const Index buffer = registers_.slot_of(view.buffer);
    const Index offset = registers_.evaluate(view.offset);
    const Index result = assembler_.new_slot();
    assembler_.emit(kByType[static_cast<int>(type)], result, buffer, offset,
                    static_cast<Index>(view.dtype()));
    registers_.define(node.output(), Scalar{result, type});
  }

  void emit_builtin(const Node& node) {
    const std::string& name = node.attribute("name").as_str();
    if (name == "identity") return registers_.define(node.output(), node.inputs.front());
    if (const std::optional<Scalar> result = emit_scalar_builtin(node, registers_, assembler_)) {
      return registers_.define(node.output(), *result);
    }
    const runtime::Builtin* builtin = runtime::find_builtin(name);
    if (!builtin) BRAZE_BUG("no builtin is named '{}'", name);
    emit_call(node, Opcode::Call, assembler_.add_import(builtin));
  }

  void emit_call(const Node& node, Opcode opcode, Index callee) {
    const Index first = registers_.boxed_in_a_row(node.inputs);
    registers_.define_by(node.output(), opcode, callee, first, node.inputs.size());
  }

  Index condition_of(const Node& node) {
    return registers_.unboxed(node.inputs.front(), Type::Int);
  }

  void emit_jump_if(const Node& node) {
    assembler_.emit(Opcode::JumpIf, labels_[node.targets.front().block], condition_of(node));
  }

  void emit_jump(const ir::Edge& edge) {
    registers_.pass_arguments(edge);
    if (edge.block != next_block_) assembler_.emit(Opcode::Jump, labels_[edge.block]);
  }

  void emit_branch(const Node& node) {
    const ir::Edge& yes = node.targets[0];
    const ir::Edge& no = node.targets[1];
    if (yes.block == next_block_) {
      return assembler_.emit(Opcode::JumpUnless, labels_[no.block], condition_of(node));
    }
    emit_jump_if(node);
    emit_jump(no);
  }

  void emit_raise(const Node& node) {
    const auto flag = node.attributes.find("unsupported");
    const bool is_unsupported = flag != node.attributes.end() && flag->second.as_bool();
    const Error::Kind kind = is_unsupported ? Error::Kind::Unsupported : Error::Kind::Program;
    const Index type = assembler_.constant(node.attribute("type"));
    assembler_.emit(Opcode::Raise, type, registers_.boxed(node.inputs.front()),
                    static_cast<Index>(kind));
  }

  const ir::Graph& graph_;
  const ir::Backend& backend_;
  std::vector<KernelSource>* sources_;
  const KernelCode code_;
  const MemoryPlan plan_;
  const Sharing sharing_;
  Assembler assembler_;
  Registers registers_;
  Skipper skipper_;
  std::map<const Block*, Index> labels_;
  const Block* next_block_ = nullptr;
};

}  // namespace

runtime::Program emit_program(const ir::Graph& graph, ir::Backend& backend,
                              std::vector<KernelSource>* sources) {
  return Emitter(graph, backend, sources).run();
}

}  // namespace braze::passes
