# Braze::braze is the library, and Braze::command the `braze` command.
include(${CMAKE_CURRENT_LIST_DIR}/BrazeTargets.cmake)
