#include "log.h"

#include "server.h"

bool log_is_due(void)
{
    static _Atomic int64_t quiet_until_us;
    int64_t until_us = atomic_load(&quiet_until_us);
    int64_t now_us = monotonic_us();
    return now_us >= until_us &&
           atomic_compare_exchange_strong(&quiet_until_us, &until_us, now_us + RATION_SECOND);
}
