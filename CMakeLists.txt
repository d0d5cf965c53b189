cmake_minimum_required(VERSION 3.25)
project(Braze VERSION 0.3.0 LANGUAGES C CXX
        DESCRIPTION "A compiler for TorchScript and PyTorch source")

option(BRAZE_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(BRAZE_INSTALL "Add Braze to what is installed" ${PROJECT_IS_TOP_LEVEL})
option(BRAZE_PYTHON "Build the Python package, for Python_EXECUTABLE" OFF)
option(BRAZE_FUZZ "Build the fuzzer of the parsers, which needs Clang" OFF)
set(BRAZE_SANITIZE "" CACHE STRING "The sanitizers to build with, such as address,undefined")

# pip builds in a new folder each time. With a base folder, it finds earlier builds' objects.
find_program(CCACHE ccache)
if(SKBUILD AND CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${CCACHE})
endif()

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
# The hot loops are generated, and -O3 only makes the rest larger and slower to build.
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# The same objects go into the command, the shared library and compiled models.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

# -ffp-contract=off: folding at compile time must round as the kernels do.
# g++ 12's -Wrestrict misfires on std::string's operator+.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>
                    -ffp-contract=off -fno-semantic-interposition $<$<COMPILE_LANGUAGE:CXX>:-fvisibility-inlines-hidden>
                    -ffunction-sections -fdata-sections)
# The kernel cache tells builds apart by their ids.
add_link_options(-fuse-ld=lld -Wl,--gc-sections,--build-id)

if(BRAZE_SANITIZE)
  # LLVM's side has no RTTI, which the check of virtual calls needs.
  add_compile_options(-fsanitize=${BRAZE_SANITIZE} -fno-sanitize=vptr -fno-sanitize-recover=all
                      -fno-omit-frame-pointer -O1 -g1 -D_GLIBCXX_ASSERTIONS
                      $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
  add_link_options(-fsanitize=${BRAZE_SANITIZE})
endif()

find_package(fmt REQUIRED)
find_package(Threads REQUIRED)

# One static library for a folder. What it links is what its files may include.
function(braze_library name folder)
  file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${folder}/*.cpp)
  if(NOT sources)
    add_library(${name} INTERFACE)
    target_link_libraries(${name} INTERFACE ${ARGN})
    return()
  endif()
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(${name} PUBLIC ${ARGN})
endfunction()

braze_library(braze_runtime runtime fmt::fmt Threads::Threads)
add_subdirectory(runtime/linalg)
braze_library(braze_cuda_runtime runtime/cuda braze_runtime ${CMAKE_DL_LIBS})
add_subdirectory(runtime/linked)
braze_library(braze_ir ir braze_runtime)
braze_library(braze_schedule passes/schedule braze_ir)
braze_library(braze_emit passes/emit braze_ir)
braze_library(braze_passes passes braze_schedule braze_emit)
braze_library(braze_specialise passes/specialise braze_ir)
add_subdirectory(frontend)
add_subdirectory(codegen/cuda)
add_subdirectory(codegen/llvm)
add_subdirectory(api)
add_subdirectory(tools)

if(BRAZE_PYTHON)
  add_subdirectory(python)
endif()

if(BRAZE_INSTALL)
  include(cmake/package.cmake)
endif()

if(BRAZE_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(benchmarks)
  add_subdirectory(examples/cpp)
endif()
