find_package(benchmark REQUIRED)

add_executable(braze_benchmark model_benchmark.cpp)
target_link_libraries(braze_benchmark PRIVATE braze benchmark::benchmark_main)
