find_package(GTest REQUIRED)

# CTest reads this before it runs any test.
set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES ${CMAKE_CURRENT_LIST_DIR}/environment.cmake)

# One test program for a folder of tests.
function(braze_test name folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(NOT sources)
    return()
  endif()
  add_executable(${name} ${sources})
  # Optimising test bodies takes longer than running them.
  target_compile_options(${name} PRIVATE -O0)
  target_compile_definitions(${name} PRIVATE BRAZE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_link_libraries(${name} PRIVATE ${ARGN} GTest::gmock_main)
  add_test(NAME ${name} COMMAND ${name} --gtest_brief=1)
endfunction()

braze_library(braze_testing tests/support braze GTest::gmock)
braze_library(braze_kernel_cases tests/codegen/cases braze_ir GTest::gtest)

braze_test(runtime_test runtime braze_runtime)
braze_test(ir_test ir braze_ir)
braze_test(frontend_test frontend braze_frontend)
braze_test(codegen_test codegen braze_kernel_cases braze_schedule braze_llvm)
braze_test(cuda_kernels_test codegen/cuda braze_kernel_cases braze_cuda emulated_driver emulated_nvrtc)
braze_test(emit_test passes/emit braze_emit)
braze_test(passes_test passes braze_testing)
braze_test(specialise_test passes/specialise braze_testing)
find_package(Eigen3 3.4 REQUIRED NO_MODULE)
braze_test(api_test api braze_testing Eigen3::Eigen)

find_package(Python3 3.11 REQUIRED)
add_test(NAME command_test COMMAND Python3::Interpreter ${CMAKE_CURRENT_LIST_DIR}/tools/command_test.py)
add_test(NAME models_test COMMAND Python3::Interpreter ${CMAKE_CURRENT_LIST_DIR}/models/models_test.py)
add_test(NAME differential_test COMMAND Python3::Interpreter ${CMAKE_CURRENT_LIST_DIR}/language/differential_test.py)
set_tests_properties(command_test models_test differential_test
                     PROPERTIES ENVIRONMENT BRAZE=$<TARGET_FILE:braze_command>)

add_test(NAME cache_test COMMAND Python3::Interpreter ${CMAKE_CURRENT_LIST_DIR}/tools/cache_test.py)
add_test(NAME libraries_test COMMAND Python3::Interpreter ${CMAKE_CURRENT_LIST_DIR}/tools/libraries_test.py)
set_tests_properties(cache_test libraries_test PROPERTIES ENVIRONMENT BRAZE=$<TARGET_FILE:braze_command>)
add_test(NAME profile_test COMMAND Python3::Interpreter ${CMAKE_CURRENT_LIST_DIR}/tools/profile_test.py)
set_tests_properties(profile_test PROPERTIES ENVIRONMENT BRAZE=$<TARGET_FILE:braze_command>)

# These install the build into a folder of their own.
foreach(name package_test docs_test)
  add_test(NAME ${name} COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_LIST_DIR}/api/${name}.py)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT BRAZE=$<TARGET_FILE:braze_command>)
endforeach()

# Programs that check the language and the prelude with assertions of their own.
file(GLOB programs CONFIGURE_DEPENDS prelude/*_test.py language/*_test.py)
list(FILTER programs EXCLUDE REGEX differential)
foreach(program ${programs})
  get_filename_component(name ${program} NAME_WE)
  add_test(NAME ${name} COMMAND braze_command run ${program})
  list(APPEND checked_tests ${name})
endforeach()

# A test that asks PyTorch.
function(braze_oracle_test name script)
  add_test(NAME ${name} COMMAND ${PROJECT_SOURCE_DIR}/scripts/oracle ${CMAKE_CURRENT_LIST_DIR}/${script} ${ARGN})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT BRAZE=$<TARGET_FILE:braze_command>)
endfunction()

braze_oracle_test(operators_test operators/operators_test.py)
braze_oracle_test(operator_reference_test operators/reference_test.py)
braze_oracle_test(special_test operators/special_test.py)
# The prelude needs a newer Python than the system may have.
braze_oracle_test(prelude_imports_test frontend/prelude_imports_test.py)

# The checked mode has no arena, which the other tests need.
set_property(TEST ${checked_tests} operators_test APPEND PROPERTY ENVIRONMENT BRAZE_GUARD_PAGES=after)

add_subdirectory(cuda)

braze_test(archive_test archive braze)
braze_oracle_test(archive_programs_test archive/programs_test.py)
braze_oracle_test(archive_files_test archive/files_test.py)
braze_oracle_test(archive_schemas_test archive/schemas_test.py --sample 400)

add_subdirectory(aot)
add_subdirectory(c_api)
add_subdirectory(limits)

if(BRAZE_PYTHON)
  add_test(NAME python_test COMMAND ${PROJECT_SOURCE_DIR}/scripts/oracle -m pytest --quiet -p no:cacheprovider
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(python_test PROPERTIES
                       ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python:${PROJECT_BINARY_DIR}/python-tools)
endif()
add_subdirectory(random)
add_subdirectory(fuzz)
