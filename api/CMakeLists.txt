find_package(nlohmann_json REQUIRED)

braze_library(braze api braze_archive braze_specialise braze_passes braze_llvm braze_cuda
              braze_cuda_runtime)
target_link_libraries(braze PRIVATE nlohmann_json::nlohmann_json)
