#ifndef PHP_RATION_PHPREDIS_H
#define PHP_RATION_PHPREDIS_H

#include "handle.h"

/* To be called when the library has returned. Lets a fatal error from inside phpredis go on its
 * way, and returns whether some exception other than a RedisException is on its own. */
bool phpredis_interrupted(struct handle *handle);

#endif
