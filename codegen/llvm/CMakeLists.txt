braze_library(braze_llvm codegen/llvm braze_ir)
