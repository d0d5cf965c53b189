# What `cmake --install` and CPack give. All of it works wherever it is unpacked.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
include(cmake/notices.cmake)

install(TARGETS braze_shared braze_command EXPORT BrazeTargets
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/braze TYPE INCLUDE)
install(DIRECTORY docs/ DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/braze)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/braze RENAME copyright)
install_notices(${CMAKE_INSTALL_DATAROOTDIR}/doc/braze/third-party)

set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Braze)
write_basic_package_version_file(BrazeConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT BrazeTargets NAMESPACE Braze:: DESTINATION ${config_folder})
install(FILES cmake/BrazeConfig.cmake ${PROJECT_BINARY_DIR}/BrazeConfigVersion.cmake
        DESTINATION ${config_folder})

cmake_path(RELATIVE_PATH CMAKE_INSTALL_PREFIX BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
           OUTPUT_VARIABLE pc_to_prefix)
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX}
           OUTPUT_VARIABLE prefix_to_headers)
configure_file(cmake/braze.pc.in braze.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/braze.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB TGZ)
  set(CPACK_PACKAGE_NAME braze)
  set(CPACK_PACKAGE_CONTACT "The Braze authors")
  set(CPACK_PACKAGE_DESCRIPTION "The braze command, and libbraze with its C++ and C headers.")
  set(CPACK_PACKAGE_FILE_NAME braze-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
  # `braze compile` links with the system's C compiler.
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "binutils, gcc, libc6-dev")
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "gcc-aarch64-linux-gnu, libdlpack-dev, libeigen3-dev")
  include(CPack)
endif()
