/* Applies `refund` and `count`: a thread follows the access log, and finishes the group of the
 * request that each line stands for. */
#ifndef SERVER_CORE_RESPONSES_H
#define SERVER_CORE_RESPONSES_H

#include "ration.h"

ration_status responses_start(ration_error *error);
/* Reads what the log has by now. */
void responses_stop(void);

#endif
