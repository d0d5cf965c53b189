find_package(CLI11 REQUIRED)

# What the Python package does just as the command does.
set(hosting c_values.cpp cache_folder.cpp library_file.cpp)
add_library(braze_hosting STATIC ${hosting})
target_include_directories(braze_hosting PUBLIC ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(braze_hosting PUBLIC fmt::fmt)

file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
list(REMOVE_ITEM sources ${hosting})
add_executable(braze_command ${sources})
add_executable(Braze::command ALIAS braze_command)
target_link_libraries(braze_command PRIVATE braze_hosting braze CLI11::CLI11)
set_target_properties(braze_command PROPERTIES OUTPUT_NAME braze EXPORT_NAME command
                                               RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set_source_files_properties(command.cpp PROPERTIES COMPILE_DEFINITIONS
                                                   BRAZE_VERSION="${PROJECT_VERSION}")
