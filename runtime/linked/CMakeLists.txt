# The runtime as one relocatable object, with all that it needs but the C library. `braze compile`
# carries it, and links it into each library.

option(BRAZE_AARCH64 "Cross-build a runtime for `braze compile --target aarch64`" OFF)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(braze_linked OBJECT ${sources})
target_link_libraries(braze_linked PRIVATE braze_cuda_runtime)

# `tools` is the prefix of the names of binutils. The last arguments are objects and archives.
function(braze_prelink output compiler tools)
  set(script ${CMAKE_CURRENT_SOURCE_DIR}/prelink)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${script} ${compiler} ${tools}objcopy ${output} ${ARGN}
    DEPENDS ${script} ${ARGN}
    COMMAND_EXPAND_LISTS VERBATIM)
endfunction()

braze_prelink(host_runtime.o ${CMAKE_CXX_COMPILER} "" $<TARGET_OBJECTS:braze_linked>
              $<TARGET_FILE:braze_cuda_runtime> $<TARGET_FILE:braze_runtime>)
set(runtimes ${CMAKE_CURRENT_BINARY_DIR}/host_runtime.o)
set(paths BRAZE_HOST_RUNTIME="${runtimes}")

if(BRAZE_AARCH64 AND NOT CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  find_program(BRAZE_AARCH64_CXX aarch64-linux-gnu-g++ REQUIRED)
  find_package(Eigen3 3.4 REQUIRED NO_MODULE)
  get_target_property(eigen Eigen3::Eigen INTERFACE_INCLUDE_DIRECTORIES)
  get_target_property(definitions braze_linalg COMPILE_DEFINITIONS)
  list(TRANSFORM definitions PREPEND -D)
  # Those of the host hold expressions that a custom command cannot evaluate.
  set(options -Wall -Wextra -Wno-missing-field-initializers -Wno-restrict -ffp-contract=off
              -fno-semantic-interposition -fvisibility-inlines-hidden -ffunction-sections
              -fdata-sections)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp ../*.cpp ../linalg/*.cpp)
  list(FILTER sources EXCLUDE REGEX /gpu\\.cpp$)
  set(objects)
  foreach(source ${sources})
    file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR}/runtime ${source})
    string(MAKE_C_IDENTIFIER aarch64/${name} name)
    # -O1 builds in two thirds of the time. A char is signed, as on x86-64.
    add_custom_command(
      OUTPUT ${name}.o
      COMMAND ${CMAKE_CXX_COMPILER_LAUNCHER} ${BRAZE_AARCH64_CXX} -std=c++20 -O1 -DNDEBUG -fPIC
              -fsigned-char -Wno-psabi ${options} ${definitions} -I${PROJECT_SOURCE_DIR}
              -I${PROJECT_SOURCE_DIR}/include -isystem ${eigen} -MD -MF ${name}.d -c ${source}
              -o ${name}.o
      DEPENDS ${source}
      DEPFILE ${name}.d
      COMMAND_EXPAND_LISTS VERBATIM)
    list(APPEND objects ${CMAKE_CURRENT_BINARY_DIR}/${name}.o)
  endforeach()
  braze_prelink(aarch64_runtime.o ${BRAZE_AARCH64_CXX} aarch64-linux-gnu- ${objects})
  list(APPEND runtimes ${CMAKE_CURRENT_BINARY_DIR}/aarch64_runtime.o)
  list(APPEND paths BRAZE_AARCH64_RUNTIME="${CMAKE_CURRENT_BINARY_DIR}/aarch64_runtime.o")
endif()

set(embedding ${PROJECT_SOURCE_DIR}/api/ahead/embedded/runtimes.cpp)
add_library(braze_runtimes STATIC ${embedding})
target_link_libraries(braze_runtimes PRIVATE braze_runtime)
target_compile_definitions(braze_runtimes PRIVATE ${paths})
set_source_files_properties(${embedding} PROPERTIES OBJECT_DEPENDS "${runtimes}")
