#include "codegen/llvm/loader.h"

#include <llvm/ADT/StringMap.h>
#include <llvm/ExecutionEngine/RuntimeDyld.h>
#include <llvm/Object/ObjectFile.h>
#include <llvm/Support/Memory.h>

#include <cmath>
#include <cstring>

#include "codegen/llvm/machine.h"
#include "runtime/fail.h"

namespace braze::codegen {
namespace {

using llvm::sys::Memory;

template <class Function>
std::uint64_t address_of(Function* function) {
  return reinterpret_cast<std::uint64_t>(function);
}

/// What the emitter calls, and what LLVM calls in place of instructions that a CPU lacks.
const llvm::StringMap<std::uint64_t>& library() {
#define BRAZE_BOTH(name, signature) \
  {#name, address_of<signature>(::name)}, { #name "f", address_of(::name##f) }
#define BRAZE_UNARY(name) BRAZE_BOTH(name, double(double))
#define BRAZE_BINARY(name) BRAZE_BOTH(name, double(double, double))
  static const llvm::StringMap<std::uint64_t> symbols{BRAZE_UNARY(floor),
                                                      BRAZE_UNARY(ceil),
                                                      BRAZE_UNARY(trunc),
                                                      BRAZE_UNARY(rint),
                                                      BRAZE_UNARY(exp),
                                                      BRAZE_UNARY(expm1),
                                                      BRAZE_UNARY(log),
                                                      BRAZE_UNARY(log1p),
                                                      BRAZE_UNARY(log2),
                                                      BRAZE_UNARY(log10),
                                                      BRAZE_UNARY(tanh),
                                                      BRAZE_UNARY(erf),
                                                      BRAZE_UNARY(erfc),
                                                      BRAZE_UNARY(sin),
                                                      BRAZE_UNARY(cos),
                                                      BRAZE_UNARY(tan),
                                                      BRAZE_UNARY(asin),
                                                      BRAZE_UNARY(acos),
                                                      BRAZE_UNARY(atan),
                                                      BRAZE_UNARY(sinh),
                                                      BRAZE_UNARY(cosh),
                                                      BRAZE_UNARY(asinh),
                                                      BRAZE_UNARY(acosh),
                                                      BRAZE_UNARY(atanh),
                                                      BRAZE_UNARY(lgamma),
                                                      BRAZE_BINARY(atan2),
                                                      BRAZE_BINARY(pow),
                                                      BRAZE_BINARY(fmod),
                                                      {"memcpy", address_of(::memcpy)},
                                                      {"memset", address_of(::memset)}};
#undef BRAZE_BINARY
#undef BRAZE_UNARY
#undef BRAZE_BOTH
  return symbols;
}

class LibraryResolver : public llvm::LegacyJITSymbolResolver {
  llvm::JITSymbol findSymbolInLogicalDylib(const std::string& /*name*/) override { return nullptr; }

  llvm::JITSymbol findSymbol(const std::string& name) override {
    const auto found = library().find(name);
    if (found == library().end()) return nullptr;
    return {found->getValue(), llvm::JITSymbolFlags::Exported};
  }
};

/// One mapping for code and constants, which are then within reach of each other. Kernels have no
/// data to write, and do not unwind.
class Image : public llvm::RuntimeDyld::MemoryManager {
 public:
  std::shared_ptr<void> release() {
    return std::make_shared<llvm::sys::OwningMemoryBlock>(std::move(block_));
  }

 private:
  bool needsToReserveAllocationSpace() override { return true; }

  void reserveAllocationSpace(std::uintptr_t code, llvm::Align /*unused*/, std::uintptr_t constants,
                              llvm::Align /*unused*/, std::uintptr_t data,
                              llvm::Align /*unused*/) override {
    constexpr std::size_t kPadding = 4096;
    std::error_code error;
    block_ = llvm::sys::OwningMemoryBlock(Memory::allocateMappedMemory(
        code + constants + data + kPadding, nullptr, Memory::MF_READ | Memory::MF_WRITE, error));
    if (error) fail("MemoryError", "cannot map memory for code: {}", error.message());
  }

  std::uint8_t* allocateCodeSection(std::uintptr_t size, unsigned alignment, unsigned /*id*/,
                                    llvm::StringRef /*name*/) override {
    const std::size_t start = llvm::alignTo(used_, std::max(alignment, 1U));
    used_ = start + size;
    BRAZE_ASSERT(used_ <= block_.allocatedSize());
    return static_cast<std::uint8_t*>(block_.base()) + start;
  }

  std::uint8_t* allocateDataSection(std::uintptr_t size, unsigned alignment, unsigned id,
                                    llvm::StringRef name, bool /*is_read_only*/) override {
    return allocateCodeSection(size, alignment, id, name);
  }

  bool finalizeMemory(std::string* /*message*/) override {
    const std::error_code error =
        Memory::protectMappedMemory(block_.getMemoryBlock(), Memory::MF_READ | Memory::MF_EXEC);
    if (error) fail("OSError", "cannot make code executable: {}", error.message());
    return false;
  }

  void registerEHFrames(std::uint8_t* /*address*/, std::uint64_t /*load_address*/,
                        std::size_t /*size*/) override {}
  void deregisterEHFrames() override {}

  llvm::sys::OwningMemoryBlock block_;
  std::size_t used_ = 0;
};

}  // namespace

LoadedCode load(const std::string& object, std::size_t count) {
  const auto file = llvm::cantFail(llvm::object::ObjectFile::createObjectFile({object, "kernels"}));
  Image image;
  LibraryResolver resolver;
  llvm::RuntimeDyld linker(image, resolver);
  linker.loadObject(*file);
  if (!linker.hasError()) linker.finalizeWithMemoryManagerLocking();
  if (linker.hasError()) BRAZE_BUG("linking kernels: {}", linker.getErrorString().str());
  LoadedCode code{image.release()};
  for (std::size_t i = 0; i < count; ++i) {
    code.entries.push_back(reinterpret_cast<runtime::CompiledKernel::Entry>(
        linker.getSymbolLocalAddress(function_name(i))));
  }
  return code;
}

}  // namespace braze::codegen
