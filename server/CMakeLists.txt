pkg_check_modules(microhttpd REQUIRED IMPORTED_TARGET libmicrohttpd>=0.9.75)

target_sources(ration_command PRIVATE
    api.c auth.c call.c edition.c fields.c guard.c http.c job.c listener.c log.c meter.c metrics.c
    pool.c reply.c serve.c worker.c)
target_link_libraries(ration_command PRIVATE PkgConfig::microhttpd Threads::Threads)
