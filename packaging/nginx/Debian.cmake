# The module's .deb, for the nginx that it was built for. It has the library linked in.
file(STRINGS ${RATION_NGINX_SOURCE}/debian/libnginx-mod.abisubstvars nginx_abi REGEX "^nginx:abi=")
string(REPLACE "nginx:abi=" "" nginx_abi ${nginx_abi})

install(TARGETS ration_nginx DESTINATION /usr/lib/nginx/modules COMPONENT nginx EXCLUDE_FROM_ALL)
install(FILES nginx/mod-http-ration.conf DESTINATION /usr/share/nginx/modules-available
    COMPONENT nginx EXCLUDE_FROM_ALL)
install(FILES ../LICENSE RENAME copyright DESTINATION /usr/share/doc/libnginx-mod-http-ration
    COMPONENT nginx EXCLUDE_FROM_ALL)

foreach(control postinst postrm triggers)
    list(APPEND CPACK_DEBIAN_NGINX_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_LIST_DIR}/${control})
endforeach()

list(APPEND CPACK_COMPONENTS_ALL nginx)
set(CPACK_DEBIAN_NGINX_PACKAGE_NAME libnginx-mod-http-ration)
set(CPACK_DEBIAN_NGINX_PACKAGE_SECTION httpd)
set(CPACK_DEBIAN_NGINX_PACKAGE_DEPENDS ${nginx_abi})
set(CPACK_DEBIAN_NGINX_PACKAGE_RECOMMENDS "ration, tzdata")
set(CPACK_DEBIAN_NGINX_DESCRIPTION
    "The nginx module, which applies a policy file to a whole site inside the workers.")
