find_package(LLVM 19.1 REQUIRED CONFIG)

braze_library(braze_frontend frontend braze_ir)
target_include_directories(braze_frontend SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_link_libraries(braze_frontend PRIVATE LLVMSupport)

# Linked statically, so that the command needs no library that a machine may lack.
find_library(MINIZIP_LIBRARY libminizip.a REQUIRED)
find_package(ZLIB REQUIRED)
braze_library(braze_archive frontend/archive braze_frontend)
target_include_directories(braze_archive SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_link_libraries(braze_archive PRIVATE LLVMSupport ${MINIZIP_LIBRARY} ZLIB::ZLIB)

set(folder ${CMAKE_CURRENT_SOURCE_DIR}/prelude)
file(GLOB_RECURSE paths CONFIGURE_DEPENDS RELATIVE ${folder} ${folder}/*.py)
list(TRANSFORM paths PREPEND ${folder}/ OUTPUT_VARIABLE prelude)
set(embedded ${CMAKE_CURRENT_BINARY_DIR}/prelude_files.cpp)
add_custom_command(
  OUTPUT ${embedded}
  COMMAND ${CMAKE_COMMAND} -DFOLDER=${folder} "-DPATHS=${paths}" -DOUTPUT=${embedded}
          -P ${CMAKE_CURRENT_SOURCE_DIR}/embed_prelude.cmake
  DEPENDS ${prelude} embed_prelude.cmake
  COMMENT "Embedding the prelude"
  VERBATIM)
target_sources(braze_frontend PRIVATE ${embedded})
