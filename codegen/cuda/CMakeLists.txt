braze_library(braze_cuda codegen/cuda braze_ir ${CMAKE_DL_LIBS})

# The skeletons in device/ are CUDA C++. preamble.cpp includes each as a string.
file(GLOB skeletons CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} device/*.cuh)
foreach(skeleton ${skeletons})
  file(READ ${skeleton} text)
  file(CONFIGURE OUTPUT ${skeleton}.inc CONTENT "R\"cuda(\n@text@)cuda\"\n" @ONLY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${skeleton})
endforeach()
target_include_directories(braze_cuda PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
