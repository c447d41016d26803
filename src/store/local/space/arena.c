#include "store/local/space/arena.h"

#include "store/local/space/chunk.h"
#include "store/local/table/lock.h"

/* Node 1 is the whole arena, and node n's halves are 2n and 2n + 1. A node's byte is ALLOCATED, or
 * how many orders smaller than the node its largest free chunk is. So 0 means wholly free, and the
 * nodes below a free or an allocated one are all 0. */
#define ALLOCATED 0xff

ration_status arena_enter(struct table *table, ration_error *error)
{
    struct file_header *header = table->header;
    bool inherited;
    TRY(lock_wait(&header->arena_lock, &table->owner, table->timeout_us, &inherited, error));
    if (journal_roll_back(table->region, &header->arena_journal))
        return RATION_OK;
    lock_release(&header->arena_lock);
    return fail_damaged(error, "the log space's journal is not valid");
}

void arena_leave(struct table *table)
{
    journal_commit(&table->header->arena_journal);
    lock_release(&table->header->arena_lock);
}

static int root_order(const struct table *table)
{
    return __builtin_ctzll(table->arena.size / CHUNK_MIN_SIZE);
}

/* The order of the largest free chunk in a node; negative if there is none. */
static int largest_free(const struct table *table, uint64_t node, int order)
{
    return order - table->arena.tree[node];
}

static uint8_t summary(const struct table *table, uint64_t node, int order)
{
    const uint8_t *halves = &table->arena.tree[2 * node];
    if (halves[0] == 0 && halves[1] == 0)
        return 0;
    return (uint8_t)least(1 + least(halves[0], halves[1]), order + 1);
}

static void set_node(struct table *table, uint64_t node, uint8_t value)
{
    uint8_t *word = table->arena.tree + node - node % 8;
    uint64_t bytes = word_load(word);
    memcpy((uint8_t *)&bytes + node % 8, &value, 1);
    journal_write(table->region, &table->header->arena_journal, word, bytes);
}

static void set_path(struct table *table, uint64_t node, int order, uint8_t value)
{
    while (table->arena.tree[node] != value) {
        set_node(table, node, value);
        node /= 2;
        if (node == 0)
            return;
        value = summary(table, node, ++order);
    }
}

static uint64_t node_of(const struct table *table, uint64_t chunk)
{
    return (table->arena.size + chunk_offset(chunk)) / chunk_size(chunk);
}

uint64_t arena_allocate(struct table *table, unsigned order)
{
    int wanted = (int)order;
    if (table->arena.size == 0 || largest_free(table, 1, root_order(table)) < wanted)
        return 0;
    uint64_t node = 1;
    for (int at = root_order(table) - 1; at >= wanted; at--) {
        /* The tighter fit, which keeps large chunks whole. */
        int left = largest_free(table, 2 * node, at);
        int right = largest_free(table, 2 * node + 1, at);
        node = 2 * node + (left < wanted || (right >= wanted && right < left));
    }
    uint64_t chunk = chunk_name(node * (CHUNK_MIN_SIZE << order) - table->arena.size, order);
    return arena_claim(table, chunk) ? chunk : 0;
}

bool arena_claim(struct table *table, uint64_t chunk)
{
    uint64_t node = node_of(table, chunk);
    if (table->arena.tree[node] != 0)
        return false;
    for (uint64_t above = node / 2; above != 0; above /= 2)
        if (table->arena.tree[above] == ALLOCATED)
            return false;
    set_path(table, node, (int)chunk_order(chunk), ALLOCATED);
    return true;
}

bool arena_is_allocated(const struct table *table, uint64_t chunk)
{
    return table->arena.tree[node_of(table, chunk)] == ALLOCATED;
}

bool arena_free(struct table *table, uint64_t chunk)
{
    if (!arena_is_allocated(table, chunk))
        return false;
    set_path(table, node_of(table, chunk), (int)chunk_order(chunk), 0);
    return true;
}

bool arena_audit(const struct table *table, uint64_t *allocated)
{
    *allocated = 0;
    if (table->arena.size == 0)
        return true;
    for (int order = root_order(table); order >= 0; order--) {
        uint64_t first = table->arena.size / (CHUNK_MIN_SIZE << order);
        for (uint64_t node = first; node < 2 * first; node++) {
            uint8_t value = table->arena.tree[node];
            uint8_t below = order > 0 ? summary(table, node, order) : 0;
            if (below != (value == ALLOCATED ? 0 : value))
                return false;
            if (value == ALLOCATED)
                *allocated += CHUNK_MIN_SIZE << order;
        }
    }
    return true;
}
