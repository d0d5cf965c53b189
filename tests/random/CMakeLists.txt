find_package(nlohmann_json REQUIRED)

set(tools ${PROJECT_SOURCE_DIR}/tools)
add_executable(random_runner runner.cpp ${tools}/c_values.cpp ${tools}/compiled_model.cpp
                             ${tools}/interrupts.cpp ${tools}/library_file.cpp)
target_link_libraries(random_runner PRIVATE braze nlohmann_json::nlohmann_json)
add_dependencies(random_runner emulator)

braze_oracle_test(random_programs_test programs_test.py --build ${PROJECT_BINARY_DIR})
braze_oracle_test(random_judge_test judge_test.py)
braze_oracle_test(random_found_test found_test.py ${PROJECT_BINARY_DIR})
