# A project of its own, against an installed Braze. Braze's build also includes it.
cmake_minimum_required(VERSION 3.25)
project(BrazeExamples LANGUAGES CXX)

if(NOT TARGET Braze::braze)
  find_package(Braze 0.3 REQUIRED)
endif()
find_package(Threads REQUIRED)

add_executable(nearest nearest.cpp)
target_link_libraries(nearest PRIVATE Braze::braze)

add_executable(streams streams.cpp)
target_link_libraries(streams PRIVATE Braze::braze Threads::Threads)
