#include "codegen/llvm/loader.h"

#include <llvm/ADT/StringMap.h>
#include <llvm/ExecutionEngine/Orc/Core.h>
#include <llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h>

#include <cmath>
#include <cstring>

#include "codegen/llvm/machine.h"
#include "runtime/fail.h"

namespace braze::codegen {
namespace {

namespace orc = llvm::orc;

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
                                                      BRAZE_UNARY(log10),
                                                      BRAZE_UNARY(erf),
                                                      BRAZE_UNARY(erfc),
                                                      BRAZE_UNARY(sin),
                                                      BRAZE_UNARY(cos),
                                                      BRAZE_UNARY(tan),
                                                      BRAZE_UNARY(sinh),
                                                      BRAZE_UNARY(cosh),
                                                      BRAZE_UNARY(asinh),
                                                      BRAZE_UNARY(acosh),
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

void check(llvm::Error error) {
  if (error) fail("OSError", "cannot load machine code: {}", llvm::toString(std::move(error)));
}

template <class T>
T checked(llvm::Expected<T> result) {
  check(result.takeError());
  return std::move(*result);
}

/// The part of ORC that links objects into this process. The code lives as long as it does.
class Linker {
 public:
  Linker() {
    orc::SymbolMap symbols;
    for (const auto& [name, address] : library()) {
      symbols[session_.intern(name)] = {orc::ExecutorAddr(address), llvm::JITSymbolFlags::Exported};
    }
    check(kernels_.define(orc::absoluteSymbols(std::move(symbols))));
  }
  Linker(const Linker&) = delete;
  Linker& operator=(const Linker&) = delete;
  ~Linker() { llvm::consumeError(session_.endSession()); }

  void add(const std::string& object) {
    check(layer_.add(kernels_, llvm::MemoryBuffer::getMemBufferCopy(object)));
  }

  runtime::CompiledKernel::Entry find(const std::string& name) {
    return checked(session_.lookup({&kernels_}, name))
        .getAddress()
        .toPtr<runtime::CompiledKernel::Entry>();
  }

 private:
  orc::ExecutionSession session_{checked(orc::SelfExecutorProcessControl::Create())};
  orc::ObjectLinkingLayer layer_{session_};
  orc::JITDylib& kernels_ = session_.createBareJITDylib("kernels");
};

}  // namespace

LoadedCode load(const std::string& object, std::size_t count) {
  const auto linker = std::make_shared<Linker>();
  linker->add(object);
  LoadedCode code{linker};
  for (std::size_t i = 0; i < count; ++i) code.entries.push_back(linker->find(function_name(i)));
  return code;
}

}  // namespace braze::codegen
