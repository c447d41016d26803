#ifndef RATION_GLOB_H
#define RATION_GLOB_H

#include "base/span.h"

/* Whether all of `text` fits `glob`, in which * stands for any text. Letter case matters. */
bool glob_fits(struct span glob, struct span text);

#endif
