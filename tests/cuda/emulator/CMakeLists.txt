# Stand-ins for NVIDIA's libraries, which `tests/cuda/emulate` puts in their place.
find_package(Boost 1.74 REQUIRED COMPONENTS context)

set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

add_library(emulator_builds STATIC host_build.cpp translate.cpp)
target_include_directories(emulator_builds PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(emulator_builds PUBLIC fmt::fmt)
set_source_files_properties(host_build.cpp PROPERTIES COMPILE_DEFINITIONS
  "DEVICE_HEADERS=\"${CMAKE_CURRENT_SOURCE_DIR}/device\";DEFAULT_CACHE=\"${CMAKE_CURRENT_BINARY_DIR}/cache\"")

add_library(emulated_nvrtc SHARED nvrtc.cpp)
target_link_libraries(emulated_nvrtc PRIVATE emulator_builds)
set_target_properties(emulated_nvrtc PROPERTIES OUTPUT_NAME nvrtc SOVERSION 13)

add_library(emulated_driver SHARED accesses.cpp block.cpp context.cpp copies.cpp execution.cpp
                                   global_races.cpp launch.cpp memory.cpp shared_memory.cpp)
target_link_libraries(emulated_driver PRIVATE emulator_builds Boost::context)
target_compile_options(emulated_driver PRIVATE -O2)
set_target_properties(emulated_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1)

add_custom_target(emulator DEPENDS emulated_driver emulated_nvrtc)
