dnl The build through phpize. CMake builds libration.a from the root of the source, and it is linked in.
PHP_ARG_ENABLE([ration],
  [whether to enable ration],
  [AS_HELP_STRING([--enable-ration], [Enable the ration rate limiter])],
  [yes])

if test "$PHP_RATION" != "no"; then
  AS_IF([test "$($PHP_CONFIG --vernum)" -lt 80200], [AC_MSG_ERROR([ration needs PHP 8.2 or later])])
  AC_PATH_PROG([CMAKE], [cmake])
  AS_IF([test -z "$CMAKE"], [AC_MSG_ERROR([ration needs cmake to build its library; install it])])

  ration_source=PHP_EXT_SRCDIR([ration])
  RATION_LIBRARY_BUILD=$abs_builddir/libration
  CC=$CC "$CMAKE" -S "$ration_source/../.." -B "$RATION_LIBRARY_BUILD" -G "Unix Makefiles" \
    -DRATION_COMMAND=OFF -DRATION_PHP=OFF ||
    AC_MSG_ERROR([ration's library cannot be built; docs/php.md lists the packages that it needs])

  dnl Given the archive's path, libtool would warn that it is not portable.
  RATION_SHARED_LIBADD="-Wl,--exclude-libs,ALL -L$RATION_LIBRARY_BUILD -l:libration.a -lm \
    $($SED -n 's/^Libs.private: //p' "$RATION_LIBRARY_BUILD/packaging/ration.pc")"
  RATION_SHARED_DEPENDENCIES=$RATION_LIBRARY_BUILD/libration.a
  PHP_SUBST([CMAKE])
  PHP_SUBST([RATION_LIBRARY_BUILD])
  PHP_SUBST([RATION_SHARED_LIBADD])
  PHP_SUBST([RATION_SHARED_DEPENDENCIES])

  PHP_NEW_EXTENSION([ration], [$(cd "$ration_source" && echo src/*.c)], [$ext_shared], [],
    [-I@ext_srcdir@/../../include -fvisibility=hidden -fno-strict-aliasing])
  PHP_ADD_BUILD_DIR([$ext_builddir/src])
  PHP_ADD_MAKEFILE_FRAGMENT
fi
