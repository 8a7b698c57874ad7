# A .deb and a tarball. ci/package builds and checks them.
set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_FILE_NAME coalmine-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The Coalmine authors")
set(CPACK_PACKAGE_DESCRIPTION "The coalmine command and its fuzz targets, with the libraries
for embedding its engine and for stressing another runtime.")
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_STRIP_FILES OFF)  # findings take their functions and lines from the debug information
set(CPACK_VERBATIM_VARIABLES ON)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cmake, pkg-config, gdb")
if(COALMINE_CHECKED)
  # The targets look for the llvm-symbolizer of the Clang that built them.
  string(REGEX MATCH "^[0-9]+" llvm ${CMAKE_CXX_COMPILER_VERSION})
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "llvm-${llvm}, libfmt-dev")
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "clang-${llvm}, libclang-rt-${llvm}-dev")
else()
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "llvm, libfmt-dev")
endif()
include(CPack)
