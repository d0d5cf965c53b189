find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)

# The extension and the command share one libbraze.so, so a wheel holds LLVM once.
file(GLOB sources CONFIGURE_DEPENDS native/*.cpp)
nanobind_add_module(braze_python NOMINSIZE NB_SUPPRESS_WARNINGS ${sources})
# A short call is mostly calls into Python and libbraze.
target_compile_options(braze_python PRIVATE -fno-plt)
target_include_directories(braze_python PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(braze_python PRIVATE braze_hosting braze_shared)
# A RUNPATH would hide the folders of Python's own RPATH. In a conda environment, PyTorch needs the
# libstdc++ that lies there, and could not be imported once this had loaded the system's.
target_link_options(braze_python PRIVATE LINKER:--disable-new-dtags)
set_source_files_properties(native/module.cpp PROPERTIES
                            COMPILE_DEFINITIONS BRAZE_VERSION="${PROJECT_VERSION}")

add_executable(braze_python_command $<TARGET_OBJECTS:braze_command>)
target_link_libraries(braze_python_command PRIVATE braze_hosting braze_shared)
add_dependencies(braze_python_command braze_command)
add_dependencies(braze_python braze_python_command)

set(package ${CMAKE_CURRENT_BINARY_DIR}/braze)
set_target_properties(braze_python PROPERTIES
  OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH $ORIGIN)
set_target_properties(braze_python_command PROPERTIES
  OUTPUT_NAME braze RUNTIME_OUTPUT_DIRECTORY ${package} INSTALL_RPATH $ORIGIN LINKER_LANGUAGE CXX)

if(SKBUILD)
  # A wheel holds no symbolic links, so the file gets the name that the others look for.
  set_target_properties(braze_shared PROPERTIES VERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  install(TARGETS braze_python braze_python_command braze_shared
          RUNTIME DESTINATION braze LIBRARY DESTINATION braze NAMELINK_SKIP)
  include(${PROJECT_SOURCE_DIR}/cmake/notices.cmake)
  install_notices(${SKBUILD_METADATA_DIR}/licenses/third-party libdlpack-dev libzstd-dev)
  file(GLOB terms ${nanobind_DIR}/../../nanobind-*.dist-info/licenses/LICENSE)
  install(FILES ${terms} DESTINATION ${SKBUILD_METADATA_DIR}/licenses/third-party RENAME nanobind)
else()
  # With links to its Python files, the package can be imported from the build folder.
  file(GLOB parts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/braze braze/*)
  file(MAKE_DIRECTORY ${package})
  foreach(part ${parts})
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/braze/${part} ${package}/${part} SYMBOLIC)
  endforeach()
endif()
