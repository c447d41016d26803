#include "tally/sketch.h"

#include <stddef.h>

#define LOAD(place) atomic_load_explicit(&(place), memory_order_relaxed)
#define STORE(place, value) atomic_store_explicit(&(place), value, memory_order_relaxed)

/* The counts go first, so that a writer who is killed leaves no old one looking new. */
static void age(struct sketch_set *set, uint32_t minute)
{
    uint32_t aged = LOAD(set->minute);
    if (LIKELY(minute <= aged))
        return;
    for (uint32_t back = 0; back < SKETCH_MINUTES && minute - back > aged; back++)
        for (size_t way = 0; way < SKETCH_WAYS; way++)
            STORE(set->counts[way][(minute - back) % SKETCH_MINUTES], 0);
    atomic_store(&set->minute, minute);
}

static uint64_t count_of(struct sketch_set *set, size_t way)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < SKETCH_MINUTES; i++)
        sum += LOAD(set->counts[way][i]);
    return sum;
}

/* Among equals the newcomer's tag chooses, so that no place is always the one to be taken. */
static size_t rarest(struct sketch_set *set, uint32_t tag)
{
    size_t found = tag % SKETCH_WAYS;
    uint64_t fewest = count_of(set, found);
    for (size_t way = 0; way < SKETCH_WAYS; way++) {
        uint64_t count = count_of(set, way);
        if (count < fewest) {
            found = way;
            fewest = count;
        }
    }
    return found;
}

static size_t label_size(const struct label *label)
{
    return offsetof(struct label, text) + label->name_len + label->key_len;
}

static void write_label(struct sketch_note *note, uint32_t tag, const struct sighting *sighting)
{
    union {
        struct label label;
        uint64_t words[LABEL_WORDS];
    } made = {0};
    struct label *label = &made.label;
    size_t name_len = strnlen(sighting->name, LABEL_TEXT_SIZE / 2);
    size_t room = LABEL_TEXT_SIZE - name_len;
    label->name_len = (uint8_t)name_len;
    label->key_len = (uint16_t)(sighting->key_len < room ? sighting->key_len : room);
    label->is_shadow = sighting->is_shadow;
    memcpy(mempcpy(label->text, sighting->name, name_len), sighting->key, label->key_len);
    if (sighting->key_len > room)
        memset(label->text + LABEL_TEXT_SIZE - 3, '.', 3);

    uint64_t check = tag;
    for (size_t i = 0; i * sizeof(uint64_t) < label_size(label); i++) {
        STORE(note->label[i], made.words[i]);
        check = hash_fold(check, made.words[i]);
    }
    STORE(note->check, check);
}

static bool read_label(struct sketch_note *note, uint32_t tag, struct label *label)
{
    uint64_t words[LABEL_WORDS];
    for (size_t i = 0; i < LABEL_WORDS; i++)
        words[i] = LOAD(note->label[i]);
    memcpy(label, words, sizeof *label);
    if (label_size(label) > sizeof *label)
        return false;
    uint64_t check = tag;
    for (size_t i = 0; i * sizeof(uint64_t) < label_size(label); i++)
        check = hash_fold(check, words[i]);
    return check == LOAD(note->check);
}

struct sketch_note *sketch_add(struct sketch *sketch, const struct sighting *sighting,
                               uint32_t minute)
{
    struct sketch_set *set = &sketch->sets[sighting->hash % SKETCH_SETS];
    struct sketch_note *notes = sketch->notes[sighting->hash % SKETCH_SETS];
    uint32_t tag = (uint32_t)(sighting->hash >> 32) | 1;
    age(set, minute);
    size_t way = 0;
    while (way < SKETCH_WAYS && LOAD(set->tags[way]) != tag)
        way++;
    if (way == SKETCH_WAYS) {
        way = rarest(set, tag);
        for (size_t i = 0; i < SKETCH_MINUTES; i++)
            STORE(set->counts[way][i], 0);
        STORE(notes[way].mark, 0);
        atomic_store_explicit(&set->tags[way], tag, memory_order_release);
    }
    uint32_t before = atomic_fetch_add_explicit(&set->counts[way][minute % SKETCH_MINUTES], 1,
                                                memory_order_relaxed);
    if (before % 64 == 0) /* A new key's label, and now and then one that may be torn. */
        write_label(&notes[way], tag, sighting);
    return &notes[way];
}

size_t sketch_list(struct sketch *sketch, uint32_t minute, struct sketch_row *rows, size_t room)
{
    size_t listed = 0;
    for (size_t i = 0; i < SKETCH_SETS; i++) {
        struct sketch_set *set = &sketch->sets[i];
        age(set, minute);
        for (size_t way = 0; way < SKETCH_WAYS; way++) {
            struct sketch_row row = {.count = count_of(set, way)};
            size_t place = listed;
            while (place > 0 && rows[place - 1].count < row.count)
                place--;
            if (row.count == 0 || place == room ||
                !read_label(&sketch->notes[i][way], LOAD(set->tags[way]), &row.label))
                continue;
            listed += listed < room;
            memmove(&rows[place + 1], &rows[place], (listed - 1 - place) * sizeof *rows);
            rows[place] = row;
        }
    }
    return listed;
}
