#include "codegen/llvm/machine.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Pass.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/Transforms/InstCombine/InstCombine.h>
#include <llvm/Transforms/Scalar.h>

#include <mutex>

#include "codegen/llvm/emit.h"
#include "runtime/fail.h"

namespace braze::codegen {
namespace {

const llvm::Target& target_for(Family family, const std::string& triple) {
#define BRAZE_INITIALISE(name)          \
  static std::once_flag once;           \
  std::call_once(once, [] {             \
    LLVMInitialize##name##TargetInfo(); \
    LLVMInitialize##name##Target();     \
    LLVMInitialize##name##TargetMC();   \
    LLVMInitialize##name##AsmPrinter(); \
  })
  // LLVM's list of targets must not be read while it grows.
  static std::mutex registry;
  const std::lock_guard lock(registry);
  if (family == Family::X86_64) {
    BRAZE_INITIALISE(X86);
  } else {
    BRAZE_INITIALISE(AArch64);
  }
#undef BRAZE_INITIALISE
  std::string error;
  const llvm::Target* found = llvm::TargetRegistry::lookupTarget(triple, error);
  if (found == nullptr) BRAZE_BUG("{}", error);
  return *found;
}

std::unique_ptr<llvm::TargetMachine> make_machine(const Cpu& cpu) {
  const std::string triple =
      cpu.family == Family::X86_64 ? "x86_64-unknown-linux-gnu" : "aarch64-unknown-linux-gnu";
  return std::unique_ptr<llvm::TargetMachine>(
      target_for(cpu.family, triple)
          .createTargetMachine(triple, cpu.name, llvm::join(cpu.changes, ","),
                               llvm::TargetOptions(), llvm::Reloc::PIC_, llvm::CodeModel::Small,
                               llvm::CodeGenOptLevel::Default));
}

/// Leaves out strength reduction, which takes a third of the time to compile and gains nothing
/// where an address can scale an index.
class PassesForX86 : public llvm::legacy::PassManager {
 public:
  void add(llvm::Pass* pass) override {
    if (pass->getPassName() == "Loop Strength Reduction") {
      delete pass;
    } else {
      PassManager::add(pass);
    }
  }
};

/// The loops are already unrolled and vectorised, so what is left is to tidy up. This pass manager
/// is the code generator's, and links only the passes named here.
void add_optimisations(llvm::legacy::PassManager& passes, const llvm::TargetMachine& machine) {
  passes.add(llvm::createTargetTransformInfoWrapperPass(machine.getTargetIRAnalysis()));
  passes.add(llvm::createSROAPass());
  passes.add(llvm::createEarlyCSEPass());
  passes.add(llvm::createInstructionCombiningPass());
  passes.add(llvm::createLICMPass());
  passes.add(llvm::createCFGSimplificationPass());
}

}  // namespace

std::string translate(const std::vector<const ir::LoopNest*>& nests, const Cpu& cpu, Format format,
                      std::size_t first) {
  const Abilities abilities{.converts_halves = cpu.family == Family::AArch64 || cpu.has("f16c"),
                            .dots_bytes = target_of(cpu).dots_bytes};
  const std::unique_ptr<llvm::TargetMachine> machine = make_machine(cpu);
  llvm::LLVMContext context;
  llvm::Module module("braze", context);
  module.setTargetTriple(machine->getTargetTriple().str());
  module.setDataLayout(machine->createDataLayout());
  for (std::size_t i = 0; i < nests.size(); ++i) {
    emit(*nests[i], function_name(first + i), abilities, module);
  }
  if (!cpu.tuning.empty()) {
    for (llvm::Function& function : module) function.addFnAttr("tune-cpu", cpu.tuning);
  }

  llvm::SmallString<0> output;
  llvm::raw_svector_ostream stream(output);
  const auto manager = cpu.family == Family::X86_64 ? std::make_unique<PassesForX86>()
                                                    : std::make_unique<llvm::legacy::PassManager>();
  llvm::legacy::PassManager& passes = *manager;
  add_optimisations(passes, *machine);
  if (format != Format::Llvm) {
    const auto type = format == Format::Object ? llvm::CodeGenFileType::ObjectFile
                                               : llvm::CodeGenFileType::AssemblyFile;
    if (machine->addPassesToEmitFile(passes, stream, nullptr, type)) {
      BRAZE_BUG("LLVM cannot generate code for this machine");
    }
  }
  passes.run(module);
  if (format == Format::Llvm) module.print(stream, nullptr);
  return std::string(output);
}

}  // namespace braze::codegen
