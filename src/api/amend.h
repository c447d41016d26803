/* What can be done about a take afterwards. Each is the first step of its operation. The members
 * have their receipts, if the group has one, and their costs, if the operation has any. */
#ifndef RATION_AMEND_H
#define RATION_AMEND_H

#include "api/group.h"

step amend_give_back, amend_settle, amend_charge, amend_leases, amend_finish;

#endif
