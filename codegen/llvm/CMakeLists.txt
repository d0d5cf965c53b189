find_package(LLVM 19.1 REQUIRED CONFIG)
llvm_map_components_to_libnames(llvm_libraries
  X86CodeGen X86Desc X86Info AArch64CodeGen AArch64Desc AArch64Info
  InstCombine OrcJIT ScalarOpts)

braze_library(braze_llvm codegen/llvm braze_ir)
target_include_directories(braze_llvm SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
# As LLVM may be built without them, and classes here derive from its own.
target_compile_options(braze_llvm PRIVATE -fno-rtti)
target_link_libraries(braze_llvm PRIVATE ${llvm_libraries})
