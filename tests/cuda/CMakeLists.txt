add_subdirectory(emulator)

# A command that runs under the emulator.
function(braze_emulated_test name)
  add_test(NAME ${name} COMMAND ${PROJECT_SOURCE_DIR}/tests/cuda/emulate ${ARGN})
  set_tests_properties(${name} PROPERTIES LABELS cuda ENVIRONMENT
                       "BRAZE=$<TARGET_FILE:braze_command>;BRAZE_EMULATOR_BUILD=${PROJECT_BINARY_DIR}")
endfunction()

add_executable(emulator_test emulator_test.cpp)
target_compile_options(emulator_test PRIVATE -O0)
target_link_libraries(emulator_test PRIVATE emulated_driver emulated_nvrtc GTest::gmock_main)
braze_emulated_test(emulator_test $<TARGET_FILE:emulator_test> --gtest_brief=1)
