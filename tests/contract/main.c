/* The contract: what every store does. One suite, run unchanged against each. */
#include "contract/subject.h"

int main(int argc, char **argv)
{
    subject_start(argc, argv);
    int failed = test_algorithms() + test_counts() + test_operations() + test_several_limits() +
                 test_receipts() + test_waiting() + test_turns() + test_calendar() + test_units() +
                 test_leases() + test_groups() + test_blocks() + test_policies() +
                 test_concurrency();
    subject_stop();
    return failed != 0;
}
