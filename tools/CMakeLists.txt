find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(braze_command ${sources})
add_executable(Braze::command ALIAS braze_command)
target_link_libraries(braze_command PRIVATE braze CLI11::CLI11)
set_target_properties(braze_command PROPERTIES OUTPUT_NAME braze EXPORT_NAME command
                                               RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set_source_files_properties(command.cpp PROPERTIES COMPILE_DEFINITIONS
                                                   BRAZE_VERSION="${PROJECT_VERSION}")
