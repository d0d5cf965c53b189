function(braze_c_test name argument)
  add_executable(c_${name} ${name}.c ${ARGN})
  set_target_properties(c_${name} PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
  target_compile_options(c_${name} PRIVATE -pedantic -Werror)
  target_link_libraries(c_${name} PRIVATE braze_shared)
  add_test(NAME c_${name} COMMAND c_${name} ${PROJECT_SOURCE_DIR}/${argument})
endfunction()

braze_c_test(calls_test tests/c_api/calls.py)
braze_c_test(compiler_test tests/archive/small.pt)
braze_c_test(steady_test examples/c/detector.py counting.c)

braze_test(call_into_test . braze_testing)
target_sources(call_into_test PRIVATE counting.c)

add_test(NAME c_libraries_test COMMAND Python3::Interpreter ${CMAKE_CURRENT_LIST_DIR}/libraries_test.py)
set_tests_properties(c_libraries_test PROPERTIES ENVIRONMENT
                     "BRAZE=$<TARGET_FILE:braze_command>;LIBBRAZE=$<TARGET_FILE:braze_shared>")
