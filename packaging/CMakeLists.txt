# What cmake --install and cpack deliver.
include(CMakePackageConfigHelpers)

# What a program that links libration.a must link as well. These are plain flags, so that a program
# on the shared library needs no development files of the dependencies.
get_target_property(dependencies ration_dependencies INTERFACE_LINK_LIBRARIES)
list(FILTER dependencies EXCLUDE REGEX "^::@") # CMake's marks around another directory's entries
set(static_flags -pthread)
foreach(dependency IN LISTS dependencies)
    if(dependency MATCHES "^PkgConfig::(.+)")
        list(APPEND static_flags ${${CMAKE_MATCH_1}_STATIC_LDFLAGS})
    elseif(NOT dependency STREQUAL "Threads::Threads")
        message(FATAL_ERROR "${dependency} has no flags to install; find it with pkg_check_modules")
    endif()
endforeach()
# Named outright, a system directory would be searched before the program's own.
list(TRANSFORM CMAKE_C_IMPLICIT_LINK_DIRECTORIES PREPEND -L OUTPUT_VARIABLE system_directories)
list(REMOVE_ITEM static_flags ${system_directories})
list(REMOVE_DUPLICATES static_flags)
foreach(flag IN LISTS static_flags)
    set_property(TARGET ration_static APPEND PROPERTY
        INTERFACE_LINK_LIBRARIES $<INSTALL_INTERFACE:${flag}>)
endforeach()

set_target_properties(ration_shared PROPERTIES EXPORT_NAME ration)
set_target_properties(ration_static PROPERTIES EXPORT_NAME static)
install(TARGETS ration_shared ration_static EXPORT ration
    INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES ../include/ration.h TYPE INCLUDE)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/ration)
install(EXPORT ration NAMESPACE ration:: FILE ration-config.cmake DESTINATION ${package_dir})
write_basic_package_version_file(ration-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/ration-config-version.cmake DESTINATION ${package_dir})

# Its paths are relative, since --prefix can still change when installing.
file(RELATIVE_PATH include_from_lib ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(JOIN static_flags " " static_flags)
configure_file(ration.pc.in ration.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/ration.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

install(FILES ../man/ration.3 DESTINATION ${CMAKE_INSTALL_MANDIR}/man3)
install(FILES ../man/ration-policy.5 DESTINATION ${CMAKE_INSTALL_MANDIR}/man5)
install(FILES ../LICENSE TYPE DOC RENAME copyright)

set(manual ${CMAKE_CURRENT_BINARY_DIR}/manual)
file(GLOB_RECURSE manual_sources CONFIGURE_DEPENDS ../docs/* ../deploy/* ../examples/*.c)
list(APPEND manual_sources ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/CHANGELOG.md
    ${PROJECT_SOURCE_DIR}/include/ration.h ${PROJECT_SOURCE_DIR}/bindings/php/ration.stub.php)
add_custom_command(OUTPUT ${manual}/README.md DEPENDS ${manual_sources} Manual.cmake VERBATIM
    COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DMANUAL=${manual}
        "-DFILES=${manual_sources}" -P ${CMAKE_CURRENT_SOURCE_DIR}/Manual.cmake)
add_custom_target(ration_manual ALL DEPENDS ${manual}/README.md)
install(DIRECTORY ${manual}/ TYPE DOC)

if(RATION_COMMAND)
    install(TARGETS ration_command)
    install(FILES ../man/ration.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
    install(FILES ../completion/ration.bash RENAME ration
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
endif()

if(PROJECT_IS_TOP_LEVEL)
    include(Debian.cmake)
endif()
