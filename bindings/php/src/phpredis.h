#ifndef PHP_RATION_PHPREDIS_H
#define PHP_RATION_PHPREDIS_H

#include "handle.h"

/* In place of succeeded(), after a call that may have used a phpredis connection. A RedisException
 * becomes the previous one of the failure. Any other exception, or a fatal error, goes on its way.
 */
bool phpredis_succeeded(struct handle *handle, ration_status status, const ration_error *error);

#endif
