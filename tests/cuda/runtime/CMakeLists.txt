add_executable(cuda_runtime_test driver_calls_test.cpp tensors_test.cpp)
target_compile_options(cuda_runtime_test PRIVATE -O0)
target_link_libraries(cuda_runtime_test PRIVATE braze_testing GTest::gmock_main)
add_dependencies(cuda_runtime_test emulator)
braze_emulated_test(cuda_runtime_test $<TARGET_FILE:cuda_runtime_test> --gtest_brief=1)

braze_emulated_test(cuda_command_test ${Python3_EXECUTABLE} -B
                    ${CMAKE_CURRENT_LIST_DIR}/command_test.py)

find_path(CUDA_HEADERS nvrtc.h HINTS $ENV{CUDA_HOME}/include /usr/local/cuda/include)
add_executable(cuda_declarations_test declarations_test.cpp)
target_compile_options(cuda_declarations_test PRIVATE -O0)
target_include_directories(cuda_declarations_test PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(cuda_declarations_test PRIVATE GTest::gmock_main)
if(CUDA_HEADERS)
  target_include_directories(cuda_declarations_test SYSTEM PRIVATE ${CUDA_HEADERS})
endif()
add_test(NAME cuda_declarations_test COMMAND cuda_declarations_test)
set_tests_properties(cuda_declarations_test PROPERTIES LABELS cuda SKIP_REGULAR_EXPRESSION SKIPPED)
