/* Common Log Format does not name its fields, and people put others in front of them. These tell
 * whether the value that a template took for the client is beyond doubt. `expected` says that the
 * last request of the log had the same format. */
#ifndef LOGS_COMMON_LOG_H
#define LOGS_COMMON_LOG_H

#include "logs/entry.h"

bool common_log_is_certain(const struct entry *entry, bool expected);
bool common_log_is_certain_after_host(const struct entry *entry, bool expected);

#endif
