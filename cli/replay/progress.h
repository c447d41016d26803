/* A line on the terminal that tells how far a long replay has come. */
#ifndef CLI_REPLAY_PROGRESS_H
#define CLI_REPLAY_PROGRESS_H

#include "ration.h"

#define LINES_PER_PROGRESS 200000

/* Does nothing unless stderr is a terminal. */
void progress_show(uint64_t lines, int64_t time_us);
/* Call it before printing anything else. */
void progress_hide(void);

#endif
