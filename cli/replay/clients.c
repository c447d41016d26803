#include "replay/clients.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

static int compare_keys(const void *left, const void *right)
{
    const struct client *a = left;
    const struct client *b = right;
    if (a->key_len != b->key_len)
        return a->key_len < b->key_len ? -1 : 1;
    return memcmp(a->key, b->key, a->key_len);
}

struct client *clients_find(struct clients *clients, const char *key, size_t key_len)
{
    struct client wanted = {.key = key, .key_len = key_len};
    struct client **found = tfind(&wanted, &clients->tree, compare_keys);
    if (found != NULL)
        return *found;
    struct client *client = malloc(sizeof *client + key_len);
    if (client == NULL)
        return NULL;
    *client = (struct client){
        .key = memcpy(client + 1, key, key_len), .key_len = key_len, .older = clients->newest};
    if (tsearch(client, &clients->tree, compare_keys) == NULL) {
        free(client);
        return NULL;
    }
    clients->newest = client;
    clients->count++;
    return client;
}

size_t clients_most_refused(const struct clients *clients, const struct client **top, size_t room)
{
    size_t count = 0;
    for (const struct client *client = clients->newest; client != NULL; client = client->older) {
        if (client->tally.refused == 0)
            continue;
        /* Of equals, the one that the log names first comes first. */
        size_t place = count;
        for (; place > 0 && top[place - 1]->tally.refused <= client->tally.refused; place--)
            if (place < room)
                top[place] = top[place - 1];
        if (place < room)
            top[place] = client;
        count += count < room;
    }
    return count;
}

void clients_free(struct clients *clients)
{
    tdestroy(clients->tree, free);
}
