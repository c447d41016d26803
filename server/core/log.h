/* Notes about trouble that repeats with every request. */
#ifndef CLI_SERVE_LOG_H
#define CLI_SERVE_LOG_H

#include "report.h"

/* Whether a second has passed since any thread last got true. */
bool log_is_due(void);

#define log_sparingly(...) (log_is_due() ? report_note(__VA_ARGS__) : (void)0)

#endif
