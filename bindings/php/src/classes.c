#include "classes.h"

struct classes classes;
