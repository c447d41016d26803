# How this project's own targets are compiled. None of it reaches a project that includes this one.
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra "-ffile-prefix-map=${PROJECT_SOURCE_DIR}/=")

# For the product's source; tests get the two warning sets above.
set(RATION_STRICT_WARNINGS
    -Wpedantic -Wconversion -Wshadow -Wformat=2 -Wundef -Wvla -Wstrict-prototypes
    -Wmissing-prototypes -Wwrite-strings -Wimplicit-fallthrough)

if(RATION_DEVELOP)
    if(NOT CMAKE_C_FLAGS MATCHES "-Werror( |$)") # A second one would have everything compiled anew.
        add_compile_options(-Werror)
    endif()
    set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()
if(RATION_SANITIZE)
    # Lines are enough for a report, and much quicker to compile than variables. So is -O1.
    add_compile_options(-fsanitize=${RATION_SANITIZE} -fno-sanitize-recover=all
                        -fno-omit-frame-pointer -g1 -O1
                        $<$<C_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>) # a guess, at -O1
    add_link_options(-fsanitize=${RATION_SANITIZE})
endif()
if(RATION_FUZZ)
    # The stack's depth varies with its random address, and would make a seeded run vary too.
    add_compile_options(-fsanitize=fuzzer-no-link -fno-sanitize-coverage=stack-depth)
endif()
