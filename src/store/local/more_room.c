#include "store/local/more_room.h"

#include "store/local/file/grow.h"
#include "store/local/space/ceiling.h"
#include "store/local/space/reclaim.h"
#include "store/local/table/time.h"

/* Each may find the next of the slots and chunks that a group's limits need. */
#define MOST_ROUNDS 64

static bool grow(struct table *table, const struct lack *lack, bool past_ceiling)
{
    ration_status status = lack->of_slots ? file_grow_slots(table, lack, past_ceiling)
                                          : file_grow_log_space(table, lack, past_ceiling);
    if (status != RATION_OK)
        table_note_stunted(table, lack->of_slots);
    return status == RATION_OK;
}

enum more_room more_room(struct table *table, struct room_request *request)
{
    struct lack lack = request->lack;
    request->lack = (struct lack){0};
    if (request->is_final || !(lack.of_slots || lack.of_log_space))
        return ROOM_NONE;
    bool may_grow =
        table->is_file && request_may_grow(table, request, lack.of_slots, table_now_us(table));
    if (request->at_once && (may_grow || (lack.of_log_space && log_space_may_reclaim(table))))
        return ROOM_NOT_AT_ONCE;
    bool found = false;
    if (may_grow)
        found = (!lack.of_slots && log_space_reclaim(table, &lack, true)) ||
                grow(table, &lack, request->past_ceiling);
    if (!found && !lack.of_slots && !request->at_once)
        found = log_space_reclaim(table, &lack, false);
    /* After a failure to grow, a shard hands out the room that it has left, so slots are not final.
     */
    request->is_final =
        ++request->rounds == MOST_ROUNDS || (!found && (!lack.of_slots || request->past_ceiling));
    return ROOM_TRY_AGAIN;
}
