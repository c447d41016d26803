#include "replay/queue.h"

#include <stdlib.h>
#include <string.h>

#define FIRST_CAPACITY 256

static bool grow(struct queue *queue)
{
    struct queue old = *queue;
    size_t capacity = old.capacity > 0 ? 2 * old.capacity : FIRST_CAPACITY;
    old.items = reallocarray(old.items, capacity, old.item_size);
    if (old.items == NULL)
        return false;
    queue->items = old.items;
    queue->capacity = capacity;
    /* Each item stays where it is, or moves to the new half. */
    for (uint64_t position = old.head; position < old.tail; position++)
        memmove(queue_at(queue, position), queue_at(&old, position), old.item_size);
    return true;
}

void *queue_push(struct queue *queue)
{
    if (queue_length(queue) == queue->capacity && !grow(queue))
        return NULL;
    return queue_at(queue, queue->tail++);
}
