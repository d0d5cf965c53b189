find_package(LLVM 19.1 REQUIRED CONFIG)

if(NOT BRAZE_FUZZ)
  # So that it keeps compiling.
  add_library(fuzzer OBJECT fuzzer.cpp)
  target_link_libraries(fuzzer PRIVATE braze_runtime)
  target_compile_options(fuzzer PRIVATE -O0)
  return()
endif()

# Only what the parsers reach, as all of Braze takes many times as long to build.
set(root ${PROJECT_SOURCE_DIR})
file(GLOB sources CONFIGURE_DEPENDS ${root}/frontend/*.cpp)
foreach(name
    api/draft api/literal api/npy api/safetensors api/tensor_file
    frontend/archive/checkpoint frontend/archive/describe frontend/archive/dialect
    frontend/archive/pickle frontend/archive/stored_tensors frontend/archive/top_level
    frontend/archive/zip
    ir/graph ir/graph_parser ir/graph_printer ir/source ir/source_graph ir/sym ir/sym_simplify
    runtime/cancel runtime/compare runtime/complex runtime/dict runtime/error runtime/fail
    runtime/file_pages runtime/format runtime/guard_pages runtime/pool runtime/recycler runtime/repr
    runtime/stack runtime/storage runtime/tensor runtime/tensor_text runtime/text runtime/value)
  list(APPEND sources ${root}/${name}.cpp)
endforeach()

find_package(ZLIB REQUIRED)
add_executable(fuzzer fuzzer.cpp ${sources})
target_include_directories(fuzzer PRIVATE ${root} ${root}/include)
target_include_directories(fuzzer SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
# libstdc++ 12 sets the warning off in std::stable_sort.
target_compile_options(fuzzer PRIVATE -fsanitize=fuzzer-no-link -Wno-deprecated-declarations)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
target_link_libraries(fuzzer PRIVATE fmt::fmt LLVMSupport ${MINIZIP_LIBRARY} ZLIB::ZLIB)
