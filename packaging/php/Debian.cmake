# The extension's .deb, for the PHP that it was built with. It has the library linked in.
ask_php_config(--extension-dir php_extension_dir)
ask_php_config(--version php_release)
string(REGEX MATCH "^[0-9]+\\.[0-9]+" php_release ${php_release})
cmake_path(GET php_extension_dir FILENAME php_api)

set(php_ini_dir /etc/php/${php_release}/mods-available)
install(TARGETS ration_php DESTINATION ${php_extension_dir} COMPONENT php EXCLUDE_FROM_ALL)
install(FILES php/ration.ini DESTINATION ${php_ini_dir} COMPONENT php EXCLUDE_FROM_ALL)
install(FILES ../LICENSE RENAME copyright DESTINATION /usr/share/doc/php${php_release}-ration
    COMPONENT php EXCLUDE_FROM_ALL)

foreach(control conffiles postinst prerm)
    configure_file(php/${control} php/${control} @ONLY)
    list(APPEND CPACK_DEBIAN_PHP_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_BINARY_DIR}/php/${control})
endforeach()

list(APPEND CPACK_COMPONENTS_ALL php)
set(CPACK_DEBIAN_PHP_PACKAGE_NAME php${php_release}-ration)
set(CPACK_DEBIAN_PHP_PACKAGE_SECTION php)
set(CPACK_DEBIAN_PHP_PACKAGE_DEPENDS "php-common, phpapi-${php_api}")
set(CPACK_DEBIAN_PHP_DESCRIPTION
    "The PHP extension, which gives every worker on a machine one exact count.")
