#include "replay/backlog.h"

#include <stdlib.h>

struct backlog backlog_create(void)
{
    struct queue empty = {.item_size = sizeof(struct visit)};
    return (struct backlog){.in_order = empty, .heap = empty};
}

static bool precedes(const struct visit *a, const struct visit *b)
{
    return a->time_us != b->time_us ? a->time_us < b->time_us : a->order < b->order;
}

static bool heap_add(struct queue *heap, struct visit visit)
{
    if (queue_push(heap) == NULL)
        return false;
    struct visit *visits = queue_at(heap, 0);
    size_t hole = queue_length(heap) - 1;
    for (; hole > 0 && precedes(&visit, &visits[(hole - 1) / 2]); hole = (hole - 1) / 2)
        visits[hole] = visits[(hole - 1) / 2];
    visits[hole] = visit;
    return true;
}

static void heap_drop_first(struct queue *heap)
{
    struct visit *visits = queue_at(heap, 0);
    size_t count = (size_t)--heap->tail;
    size_t hole = 0;
    for (size_t child; (child = 2 * hole + 1) < count; hole = child) {
        child += child + 1 < count && precedes(&visits[child + 1], &visits[child]);
        if (!precedes(&visits[child], &visits[count]))
            break;
        visits[hole] = visits[child];
    }
    visits[hole] = visits[count];
}

bool backlog_add(struct backlog *backlog, struct visit visit)
{
    struct queue *in_order = &backlog->in_order;
    if (queue_length(in_order) > 0 && precedes(&visit, queue_at(in_order, in_order->tail - 1)))
        return heap_add(&backlog->heap, visit);
    struct visit *room = queue_push(in_order);
    if (room != NULL)
        *room = visit;
    return room != NULL;
}

static const struct visit *first_of(const struct queue *queue)
{
    return queue_length(queue) > 0 ? queue_at(queue, queue->head) : NULL;
}

bool backlog_next_before(struct backlog *backlog, int64_t time_us, struct visit *visit)
{
    const struct visit *in_order = first_of(&backlog->in_order);
    const struct visit *late = first_of(&backlog->heap);
    bool from_heap = late != NULL && (in_order == NULL || precedes(late, in_order));
    const struct visit *first = from_heap ? late : in_order;
    if (first == NULL || first->time_us >= time_us)
        return false;
    *visit = *first;
    if (from_heap)
        heap_drop_first(&backlog->heap);
    else
        backlog->in_order.head++;
    return true;
}

void backlog_free(struct backlog *backlog)
{
    for (struct visit visit; backlog_next_before(backlog, INT64_MAX, &visit);)
        free(visit.details);
    free(backlog->in_order.items);
    free(backlog->heap.items);
}
