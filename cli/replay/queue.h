/* A first-in, first-out queue that grows. An item keeps its position for as long as it is in. */
#ifndef CLI_REPLAY_QUEUE_H
#define CLI_REPLAY_QUEUE_H

#include "ration.h"

/* Start with only `item_size` set, and free `items` at the end. */
struct queue {
    size_t item_size;
    char *items;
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

/* Room for one more item; NULL when memory runs out. */
void *queue_push(struct queue *queue);

#endif
