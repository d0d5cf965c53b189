find_package(benchmark REQUIRED)

find_package(Eigen3 3.4 REQUIRED NO_MODULE)

add_executable(braze_benchmark model_benchmark.cpp size_benchmark.cpp)
target_compile_definitions(braze_benchmark PRIVATE BRAZE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(braze_benchmark PRIVATE braze benchmark::benchmark_main)

# Eigen and the peak get this machine's instructions, as Braze's kernels do. g++ 12 warns of its own
# AVX-512 headers.
add_executable(product_benchmark product_benchmark.cpp)
target_compile_options(product_benchmark PRIVATE -march=native $<$<CXX_COMPILER_ID:GNU>:-Wno-uninitialized -Wno-maybe-uninitialized>)
target_include_directories(product_benchmark PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(product_benchmark PRIVATE braze_shared Eigen3::Eigen benchmark::benchmark_main)
