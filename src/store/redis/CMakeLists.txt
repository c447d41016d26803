if(NOT RATION_REDIS)
    return()
endif()

# Joins scripts/PART.lua into the script NAME_script, and adds it to `definitions` with its SHA-1.
function(embed_script name)
    set(source "")
    foreach(part ${ARGN})
        set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS scripts/${part}.lua)
        file(READ scripts/${part}.lua text)
        string(APPEND source "${text}")
    endforeach()
    string(SHA1 sha1 "${source}")
    string(HEX "${source}" bytes)
    string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
    string(REPLACE "0x0a," "0x0a,\n" bytes "${bytes}")
    string(APPEND definitions "static const char ${name}[] = {\n${bytes}};\n"
        "const struct script ${name}_script = {\"${sha1}\", ${name}, sizeof ${name}};\n")
    set(definitions "${definitions}" PARENT_SCOPE)
endfunction()

set(shared_parts counter side ring bucket log ledger calls)
embed_script(take_counters counter take_counters)
embed_script(take ${shared_parts} window take)
embed_script(give_back ${shared_parts} give_back)
embed_script(clear clear)
file(CONFIGURE OUTPUT scripts.c CONTENT "#include \"redis/scripts.h\"\n${definitions}")

pkg_check_modules(hiredis REQUIRED IMPORTED_TARGET GLOBAL hiredis)
target_link_libraries(ration_dependencies INTERFACE PkgConfig::hiredis)
target_compile_definitions(ration_objects PUBLIC RATION_REDIS)
target_sources(ration_objects PRIVATE
    ${CMAKE_CURRENT_BINARY_DIR}/scripts.c borrowed.c breaker.c cluster.c connection.c
    endpoint.c exchange.c names.c network.c open.c pool.c record.c redis_store.c refusals.c request.c
    sentinel.c session.c settings.c socket.c takes.c)

if(RATION_TLS)
    pkg_check_modules(openssl REQUIRED IMPORTED_TARGET GLOBAL openssl>=3)
    target_link_libraries(ration_dependencies INTERFACE PkgConfig::openssl)
    target_sources(ration_objects PRIVATE tls.c)
else()
    target_sources(ration_objects PRIVATE tls_off.c)
endif()
