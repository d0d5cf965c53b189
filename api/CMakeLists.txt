find_package(nlohmann_json REQUIRED)

braze_library(braze api braze_archive braze_specialise braze_passes braze_llvm braze_cuda
              braze_cuda_runtime)
target_link_libraries(braze PRIVATE nlohmann_json::nlohmann_json)

# Each compiled library's header holds the text of abi.h.
set(abi_header ${PROJECT_SOURCE_DIR}/include/braze/abi.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${abi_header})
file(READ ${abi_header} abi_text)
string(REGEX REPLACE "/\\* NOLINT[^\n]*\n\n" "" abi_text "${abi_text}")
file(CONFIGURE OUTPUT abi_text.inc CONTENT "R\"abi(@abi_text@)abi\"\n" @ONLY)
set_source_files_properties(header_text.cpp PROPERTIES INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})

find_package(LLVM 19.1 REQUIRED CONFIG)
file(GLOB sources CONFIGURE_DEPENDS ahead/*.cpp profile/*.cpp)
target_sources(braze PRIVATE ${sources})
set_source_files_properties(ahead/image_writer.cpp disk_cache.cpp
                            PROPERTIES COMPILE_OPTIONS "-isystem;${LLVM_INCLUDE_DIRS}")
target_link_libraries(braze PRIVATE braze_runtimes LLVMSupport)

# libbraze.so, for other projects. The command and the tests link the static libraries.
add_library(braze_shared SHARED $<TARGET_OBJECTS:braze> $<TARGET_OBJECTS:braze_runtime>)
add_library(Braze::braze ALIAS braze_shared)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/libbraze.map)
target_include_directories(braze_shared INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(braze_shared INTERFACE cxx_std_20)
target_link_libraries(braze_shared PRIVATE braze)
target_link_options(braze_shared PRIVATE "LINKER:--version-script=${exports},--no-undefined")
set_target_properties(braze_shared PROPERTIES
  OUTPUT_NAME braze EXPORT_NAME braze LINKER_LANGUAGE CXX LINK_DEPENDS ${exports}
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
