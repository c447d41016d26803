#include "replay/clients.h"

#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

#define FIRST_CAPACITY 16
#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

static uint64_t hash_of(uint64_t seed, const char *key, size_t key_len)
{
    uint64_t hash = seed;
    for (size_t i = 0; i < key_len; i++) {
        hash = (hash ^ (unsigned char)key[i]) * GOLDEN_RATIO;
        hash ^= hash >> 32;
    }
    return hash;
}

/* The key's slot, or the empty one where it belongs. */
static struct client **slot_of(const struct clients *clients, const char *key, size_t key_len)
{
    for (uint64_t i = hash_of(clients->seed, key, key_len);; i++) {
        struct client **slot = &clients->slots[i & (clients->capacity - 1)];
        if (*slot == NULL ||
            ((*slot)->key_len == key_len && memcmp((*slot)->key, key, key_len) == 0))
            return slot;
    }
}

static bool grow(struct clients *clients)
{
    struct clients larger = *clients;
    larger.capacity = clients->capacity > 0 ? 2 * clients->capacity : FIRST_CAPACITY;
    if (getentropy(&larger.seed, sizeof larger.seed) != 0)
        return false;
    larger.slots = calloc(larger.capacity, sizeof(struct client *));
    if (larger.slots == NULL)
        return false;
    for (size_t i = 0; i < clients->capacity; i++) {
        struct client *client = clients->slots[i];
        if (client != NULL)
            *slot_of(&larger, client->key, client->key_len) = client;
    }
    free(clients->slots);
    *clients = larger;
    return true;
}

struct client *clients_find(struct clients *clients, const char *key, size_t key_len)
{
    if (clients->count >= clients->capacity / 2 && !grow(clients))
        return NULL;
    struct client **slot = slot_of(clients, key, key_len);
    if (*slot == NULL && (*slot = calloc(1, sizeof **slot + key_len)) != NULL) {
        (*slot)->key_len = key_len;
        memcpy((*slot)->key, key, key_len);
        clients->count++;
    }
    return *slot;
}

const struct client *clients_next(const struct clients *clients, size_t *cursor)
{
    while (*cursor < clients->capacity) {
        const struct client *client = clients->slots[(*cursor)++];
        if (client != NULL)
            return client;
    }
    return NULL;
}

size_t clients_top(const struct clients *clients, client_score *score, size_t argument,
                   const struct client **top, size_t room)
{
    size_t count = 0;
    size_t cursor = 0;
    for (const struct client *client; (client = clients_next(clients, &cursor)) != NULL;) {
        uint64_t own = score(client, argument);
        if (own == 0)
            continue;
        size_t place = count;
        for (; place > 0; place--) {
            uint64_t other = score(top[place - 1], argument);
            if (other > own || (other == own && top[place - 1]->arrival < client->arrival))
                break;
            if (place < room)
                top[place] = top[place - 1];
        }
        if (place < room)
            top[place] = client;
        count += count < room;
    }
    return count;
}

void clients_free(struct clients *clients)
{
    for (size_t i = 0; i < clients->capacity; i++)
        free(clients->slots[i]);
    free(clients->slots);
}
