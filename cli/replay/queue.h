/* A first-in, first-out queue that grows. An item keeps its position for as long as it is in. */
#ifndef CLI_REPLAY_QUEUE_H
#define CLI_REPLAY_QUEUE_H

#include "report.h"

#include <stdlib.h>

/* Starts as zeroes. */
struct queue {
    char *items;
    size_t item_size;
    size_t capacity; /* a power of two */
    uint64_t head;   /* the position of the oldest item; add to it to drop items */
    uint64_t tail;   /* the position after the newest */
};

static inline void *queue_at(const struct queue *queue, uint64_t position)
{
    return queue->items + (position & (queue->capacity - 1)) * queue->item_size;
}

static inline size_t queue_length(const struct queue *queue)
{
    return (size_t)(queue->tail - queue->head);
}

/* All items have the same size. */
static inline void queue_push(struct queue *queue, const void *item, size_t size)
{
    if (queue_length(queue) == queue->capacity) {
        struct queue old = *queue;
        queue->item_size = size;
        queue->capacity = old.capacity > 0 ? 2 * old.capacity : 256;
        queue->items = old.items = allocated(reallocarray(old.items, queue->capacity, size));
        /* Each item stays where it is, or moves to the new half. */
        for (uint64_t position = old.head; position < old.tail; position++)
            memmove(queue_at(queue, position), queue_at(&old, position), size);
    }
    memcpy(queue_at(queue, queue->tail++), item, size);
}

#endif
