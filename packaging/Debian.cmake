# The .debs of ./dev package. dpkg-shlibdeps works out Depends from what was linked.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The ration authors")
set(CPACK_PACKAGE_DESCRIPTION
    "A C library and a command that decide whether a key may act now, with the counts
in memory, in a file that processes share, or in Redis.")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION net)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS tzdata)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_COMPONENTS_ALL Unspecified) # all that cmake --install delivers
set(CPACK_DEBIAN_UNSPECIFIED_PACKAGE_NAME ration)
set(CPACK_DEBIAN_UNSPECIFIED_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_SOURCE_DIR}/postinst)
if(TARGET ration_php)
    include(php/Debian.cmake)
endif()
if(TARGET ration_nginx AND EXISTS ${RATION_NGINX_SOURCE}/debian/libnginx-mod.abisubstvars)
    include(nginx/Debian.cmake)
endif()
include(CPack)
