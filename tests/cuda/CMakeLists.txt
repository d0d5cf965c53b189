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
# Some of its kernels are wrong on purpose.
set_property(TEST emulator_test APPEND PROPERTY ENVIRONMENT BRAZE_EMULATOR_NVRTC=)

set(python ${Python3_EXECUTABLE} -B)
set(tests ${PROJECT_SOURCE_DIR}/tests)

file(GLOB case_files CONFIGURE_DEPENDS cases/*.py)
foreach(file ${case_files})
  get_filename_component(name ${file} NAME_WE)
  braze_emulated_test(cuda_${name}_cases ${python} ${tests}/cuda/compare.py ${file})
  # So that the emulator knows the bounds of each buffer.
  set_property(TEST cuda_${name}_cases APPEND PROPERTY ENVIRONMENT BRAZE_CUDA_NO_CACHING=1)
endforeach()

# Only sm_75 multiplies float16 eight deep, and bfloat16 without tensor cores.
braze_emulated_test(cuda_turing_cases env BRAZE_EMULATOR_ARCH=75 ${python} ${tests}/cuda/compare.py
                    ${tests}/cuda/cases/attention.py --only tensor_cores)

# Programs with assertions of their own.
file(GLOB programs CONFIGURE_DEPENDS programs/*_test.py)
foreach(program ${programs})
  get_filename_component(name ${program} NAME_WE)
  braze_emulated_test(cuda_${name} $<TARGET_FILE:braze_command> run ${program} --device cuda)
endforeach()

foreach(program language/tensors_test prelude/nn_functional_test)
  get_filename_component(name ${program} NAME)
  braze_emulated_test(cuda_${name} $<TARGET_FILE:braze_command> run ${tests}/${program}.py --device cuda)
endforeach()

braze_emulated_test(cuda_demo ${python} ${tests}/cuda/example_calls.py demo)
braze_emulated_test(cuda_models_test env BRAZE_DEVICE=cuda ${python} ${tests}/models/models_test.py
                    -k llama_generate -k diffusion_forward -k yolo_detect)
braze_emulated_test(cuda_barriers_test ${python} ${tests}/cuda/barriers_test.py)
braze_emulated_test(cuda_nvrtc_test ${python} ${tests}/cuda/nvrtc_test.py)
set_tests_properties(cuda_nvrtc_test PROPERTIES SKIP_RETURN_CODE 77)

add_subdirectory(runtime)
