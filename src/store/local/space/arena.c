/* A file's log space: buddy allocators that all shards share, one for each time that it grew.
 *
 * An arena's only state is a binary tree with a byte for each possible chunk, so there is no list
 * that damage could turn into a cycle, and a change touches one path.
 *
 * Node 1 is the whole tree, and node n's halves are 2n and 2n + 1. A node's byte is ALLOCATED, or
 * how many orders smaller than the node its largest free chunk is. So 0 means wholly free, and the
 * nodes below a free or an allocated one are all 0. */
#include "store/local/space/space.h"

#define ALLOCATED 0xff

static int root_order(const struct arena *arena)
{
    return __builtin_ctzll(arena->size / CHUNK_MIN_SIZE);
}

static uint8_t summary(const struct arena *arena, uint64_t node, int order)
{
    const uint8_t *halves = &arena->tree[2 * node];
    if (halves[0] == 0 && halves[1] == 0)
        return 0;
    return (uint8_t)least(1 + least(halves[0], halves[1]), order + 1);
}

bool arena_at(const struct table *table, uint64_t index, struct arena *arena)
{
    if (index >= smaller(__atomic_load_n(&table->space->arena_count, __ATOMIC_ACQUIRE), MAX_ARENAS))
        return false;
    uint64_t whole = word_load(&table->space->arenas[index]);
    uint64_t tree_size = arena_tree_size(chunk_size(whole));
    *arena = (struct arena){
        table_span(table, chunk_offset(whole) - tree_size, tree_size + chunk_size(whole)),
        chunk_offset(whole), chunk_size(whole)};
    return arena->tree != NULL && chunk_order(whole) <= CHUNK_MAX_ORDER;
}

/* Finds the chunk's arena, and returns its node there; or 0 if no chunk has that name. */
static uint64_t node_of(const struct table *table, uint64_t chunk, struct arena *arena)
{
    uint64_t offset = chunk_offset(chunk);
    uint64_t low = 0;
    for (uint64_t high = smaller(table->space->arena_count, MAX_ARENAS); low + 1 < high;) {
        uint64_t middle = (low + high) / 2;
        if (chunk_offset(table->space->arenas[middle]) <= offset)
            low = middle;
        else
            high = middle;
    }
    if (!arena_at(table, low, arena) || chunk % 2 != 0 || chunk_size(chunk) > arena->size ||
        offset - arena->start >= arena->size || (offset - arena->start) % chunk_size(chunk) != 0)
        return 0;
    return (arena->size + offset - arena->start) / CHUNK_MIN_SIZE >> chunk_order(chunk);
}

/* Sets a node, and mends those above it. The journal takes whole words. */
static void set_node(struct table *table, const struct arena *arena, uint64_t node, int order,
                     uint8_t value)
{
    while (arena->tree[node] != value) {
        uint8_t *word = arena->tree + node - node % 8;
        uint64_t bytes = word_load(word);
        memcpy((uint8_t *)&bytes + node % 8, &value, 1);
        space_write(table, word, bytes);
        if ((node /= 2) == 0)
            return;
        value = summary(arena, node, ++order);
    }
}

/* False unless the node is free, and lies in no larger chunk that is allocated. */
static bool claim_node(struct table *table, const struct arena *arena, uint64_t node, int order)
{
    if (arena->tree[node] != 0)
        return false;
    for (uint64_t above = node / 2; above != 0; above /= 2)
        if (arena->tree[above] == ALLOCATED)
            return false;
    set_node(table, arena, node, order, ALLOCATED);
    return true;
}

static bool has_free(const struct arena *arena, unsigned order)
{
    uint64_t top = word_load(arena->tree); /* a whole word, as set_node() writes them */
    return root_order(arena) - ((const uint8_t *)&top)[1] >= (int)order;
}

bool arenas_have(const struct table *table, unsigned order)
{
    struct arena arena;
    for (uint64_t i = 0; arena_at(table, i, &arena); i++)
        if (has_free(&arena, order))
            return true;
    return false;
}

uint64_t arenas_allocate(struct table *table, unsigned order, uint64_t before)
{
    uint64_t count = smaller(table->space->arena_count, MAX_ARENAS);
    uint64_t index = before == 0 ? table->space->last_arena : 0;
    for (uint64_t tried = 0; tried < count; tried++, index++) {
        struct arena arena;
        index = index < count ? index : 0;
        if (!arena_at(table, index, &arena) || !has_free(&arena, order))
            continue;
        uint64_t node = 1;
        for (int at = root_order(&arena) - 1; at >= (int)order; at--) {
            /* The orders of the largest free chunks in its halves. */
            int left = at - arena.tree[2 * node];
            int right = at - arena.tree[2 * node + 1];
            bool is_tighter = before == 0 && right >= (int)order && right < left;
            node = 2 * node + (left < (int)order || is_tighter);
        }
        uint64_t offset = arena.start + node * (CHUNK_MIN_SIZE << order) - arena.size;
        uint64_t chunk = chunk_name(offset, order);
        if ((before == 0 || chunk < before) && claim_node(table, &arena, node, (int)order)) {
            table->space->last_arena = index;
            return chunk;
        }
    }
    return 0;
}

bool arenas_claim(struct table *table, uint64_t chunk)
{
    struct arena arena;
    uint64_t node = node_of(table, chunk, &arena);
    return node != 0 && claim_node(table, &arena, node, (int)chunk_order(chunk));
}

bool arenas_free(struct table *table, uint64_t chunk)
{
    struct arena arena;
    uint64_t node = node_of(table, chunk, &arena);
    if (node == 0 || arena.tree[node] != ALLOCATED)
        return false;
    set_node(table, &arena, node, (int)chunk_order(chunk), 0);
    return true;
}

bool arenas_hold(const struct table *table, uint64_t chunk)
{
    struct arena arena;
    uint64_t node = node_of(table, chunk, &arena);
    return node != 0 && arena.tree[node] == ALLOCATED;
}

bool arenas_are_sound(const struct table *table)
{
    const struct space *space = table->space;
    uint64_t allocated = 0;
    uint64_t size = 0;
    struct arena arena;
    for (uint64_t i = 0; i < space->arena_count; i++, size += arena.size) {
        if (!arena_at(table, i, &arena))
            return false;
        for (uint64_t node = 1; node < 2 * arena.size / CHUNK_MIN_SIZE; node++) {
            int order = root_order(&arena) - (63 - __builtin_clzll(node));
            uint8_t value = arena.tree[node];
            if ((order > 0 ? summary(&arena, node, order) : 0) != (value == ALLOCATED ? 0 : value))
                return false;
            allocated += value == ALLOCATED ? CHUNK_MIN_SIZE << order : 0;
        }
    }
    return allocated == space->log_space_used && size == space->log_space &&
           space->claimed <= table->header->end;
}
