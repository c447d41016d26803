#include "store/local/space/arena.h"

/* Node 1 is the whole tree, and node n's halves are 2n and 2n + 1. A node's byte is ALLOCATED, or
 * how many orders smaller than the node its largest free chunk is. So 0 means wholly free, and the
 * nodes below a free or an allocated one are all 0. */
#define ALLOCATED 0xff

static int root_order(const struct arena *arena)
{
    return __builtin_ctzll(arena->size / CHUNK_MIN_SIZE);
}

/* The order of the largest free chunk in a node; negative if there is none. */
static int largest_free(const struct arena *arena, uint64_t node, int order)
{
    return order - arena->tree[node];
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
    if (index >= MAX_ARENAS ||
        index >= __atomic_load_n(&table->space->arena_count, __ATOMIC_ACQUIRE))
        return false;
    uint64_t whole = word_load(&table->space->arenas[index]);
    uint64_t tree_size = arena_tree_size(chunk_size(whole));
    *arena = (struct arena){
        table_span(table, chunk_offset(whole) - tree_size, tree_size + chunk_size(whole)),
        chunk_offset(whole), chunk_size(whole)};
    return arena->tree != NULL && chunk_order(whole) <= CHUNK_MAX_ORDER;
}

bool arena_of(const struct table *table, uint64_t chunk, struct arena *arena)
{
    uint64_t offset = chunk_offset(chunk);
    uint64_t count = word_load(&table->space->arena_count);
    uint64_t low = 0;
    for (uint64_t high = count < MAX_ARENAS ? count : MAX_ARENAS; low + 1 < high;) {
        uint64_t middle = (low + high) / 2;
        if (chunk_offset(word_load(&table->space->arenas[middle])) <= offset)
            low = middle;
        else
            high = middle;
    }
    return arena_at(table, low, arena) && chunk % 2 == 0 && chunk_size(chunk) <= arena->size &&
           offset - arena->start < arena->size && (offset - arena->start) % chunk_size(chunk) == 0;
}

void arena_reset(const struct arena *arena)
{
    memset(arena->tree, 0, arena_tree_size(arena->size));
}

static void set_node(struct table *table, const struct arena *arena, uint64_t node, uint8_t value)
{
    uint8_t *word = arena->tree + node - node % 8;
    uint64_t bytes = word_load(word);
    memcpy((uint8_t *)&bytes + node % 8, &value, 1);
    space_write(table, word, bytes);
}

static uint64_t node_of(const struct arena *arena, uint64_t chunk)
{
    return (arena->size + chunk_offset(chunk) - arena->start) / CHUNK_MIN_SIZE >>
           chunk_order(chunk);
}

static void set_path(struct table *table, const struct arena *arena, uint64_t chunk, uint8_t value)
{
    int order = (int)chunk_order(chunk);
    for (uint64_t node = node_of(arena, chunk); arena->tree[node] != value;) {
        set_node(table, arena, node, value);
        node /= 2;
        if (node == 0)
            return;
        value = summary(arena, node, ++order);
    }
}

uint64_t arena_find(const struct arena *arena, unsigned order, enum fit fit)
{
    int wanted = (int)order;
    if (largest_free(arena, 1, root_order(arena)) < wanted)
        return 0;
    uint64_t node = 1;
    for (int at = root_order(arena) - 1; at >= wanted; at--) {
        int left = largest_free(arena, 2 * node, at);
        int right = largest_free(arena, 2 * node + 1, at);
        bool tighter = fit == FIT_TIGHTEST && right >= wanted && right < left;
        node = 2 * node + (left < wanted || tighter);
    }
    return chunk_name(node * (CHUNK_MIN_SIZE << order) - arena->size + arena->start, order);
}

bool arena_claim(struct table *table, const struct arena *arena, uint64_t chunk)
{
    uint64_t node = node_of(arena, chunk);
    if (arena->tree[node] != 0)
        return false;
    for (uint64_t above = node / 2; above != 0; above /= 2)
        if (arena->tree[above] == ALLOCATED)
            return false;
    set_path(table, arena, chunk, ALLOCATED);
    return true;
}

bool arena_is_allocated(const struct arena *arena, uint64_t chunk)
{
    return arena->tree[node_of(arena, chunk)] == ALLOCATED;
}

bool arena_free(struct table *table, const struct arena *arena, uint64_t chunk)
{
    if (!arena_is_allocated(arena, chunk))
        return false;
    set_path(table, arena, chunk, 0);
    return true;
}

bool arena_audit(const struct arena *arena, uint64_t *allocated)
{
    for (int order = root_order(arena); order >= 0; order--) {
        uint64_t first = arena->size / (CHUNK_MIN_SIZE << order);
        for (uint64_t node = first; node < 2 * first; node++) {
            uint8_t value = arena->tree[node];
            uint8_t below = order > 0 ? summary(arena, node, order) : 0;
            if (below != (value == ALLOCATED ? 0 : value))
                return false;
            if (value == ALLOCATED)
                *allocated += CHUNK_MIN_SIZE << order;
        }
    }
    return true;
}

bool arenas_have(const struct table *table, unsigned order)
{
    struct arena arena;
    for (uint64_t i = 0; arena_at(table, i, &arena); i++) {
        /* A whole word, as set_node() writes them. */
        uint64_t top = word_load(arena.tree);
        if (root_order(&arena) - ((const uint8_t *)&top)[1] >= (int)order)
            return true;
    }
    return false;
}
