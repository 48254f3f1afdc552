# Installs the headers and the package, and describes the .deb. Each target is
# installed where it is defined, by stow_export_target.

include(CMakePackageConfigHelpers)

install(DIRECTORY ${Stow_SOURCE_DIR}/include/ ${Stow_BINARY_DIR}/include/
  TYPE INCLUDE
  FILES_MATCHING PATTERN *.h PATTERN *.td PATTERN *.h.inc
  PATTERN CMakeFiles EXCLUDE)
install(FILES LICENSE README.md DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/stowage)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/stowage)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/Stow)
configure_package_config_file(cmake/StowConfig.cmake.in package/StowConfig.cmake
  INSTALL_DESTINATION ${package_dir}
  PATH_VARS CMAKE_INSTALL_INCLUDEDIR)
write_basic_package_version_file(package/StowConfigVersion.cmake
  COMPATIBILITY SameMajorVersion)
install(EXPORT StowTargets NAMESPACE Stow:: DESTINATION ${package_dir})
install(FILES
  ${Stow_BINARY_DIR}/package/StowConfig.cmake
  ${Stow_BINARY_DIR}/package/StowConfigVersion.cmake
  cmake/StowLinkMLIR.cmake
  DESTINATION ${package_dir})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  # The package `stow` is GNU Stow.
  set(CPACK_PACKAGE_NAME stowage)
  set(CPACK_PACKAGE_CONTACT "The Stowage project")
  set(CPACK_PACKAGE_DESCRIPTION
    "An MLIR dialect and passes: tools, a plugin, libraries and headers.")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION devel)
  # dpkg-shlibdeps finds what the tools need, but may miss libLLVM behind a link
  # of llvm-22-dev. The other three are for find_package(Stow).
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "libllvm22, libmlir-22-dev, llvm-22-dev, mlir-22-tools")
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "g++")
  include(CPack)
endif()
