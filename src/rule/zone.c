#include "rule/zone.h"

#include "base/error.h"
#include "base/scan.h"
#include "os/host.h"
#include "rule/zone_file.h"

#include <errno.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#define DEFAULT_DIRECTORY "/usr/share/zoneinfo"
#define MAX_FILE_SIZE 65536
#define CHAINS 64

struct zone {
    const struct zone *next;
    char name[MAX_ZONE_NAME_LEN + 1];
    struct transitions transitions;
};

/* ---- The zones that are known ---------------------------------------------------------------- */

typedef _Atomic(const struct zone *) chain;

static chain *chain_of(const char *name)
{
    static chain chains[CHAINS];
    size_t hash = 0;
    for (; *name != '\0'; name++)
        hash = hash * 31 + (unsigned char)*name;
    return &chains[hash % CHAINS];
}

/* From `zone` on, in its chain. */
static const struct zone *find(const struct zone *zone, const char *name)
{
    while (zone != NULL && strcmp(zone->name, name) != 0)
        zone = zone->next;
    return zone;
}

/* Of two threads that read one zone at once, the first to get here wins. */
static const struct zone *keep(struct zone *zone, const char *name)
{
    snprintf(zone->name, sizeof zone->name, "%s", name);
    zone->next = NULL;
    while (!atomic_compare_exchange_strong(chain_of(name), &zone->next, zone)) {
        const struct zone *winner = find(zone->next, name);
        if (winner != NULL) {
            free(zone);
            return winner;
        }
    }
    return zone;
}

/* ---- Reading one ----------------------------------------------------------------------------- */

/* Each part starts with a capital, and none has a dot. That rules out paths, and the directory's
 * other files, such as "localtime", which would mean something else on each machine. */
static bool is_zone_name(const char *name)
{
    for (const char *c = name;; c++) {
        if ((c == name || c[-1] == '/') && (*c < 'A' || *c > 'Z'))
            return false;
        if (*c == '\0')
            return c - name <= MAX_ZONE_NAME_LEN;
        if (!is_letter(*c) && !is_digit(*c) && strchr("/_+-", *c) == NULL)
            return false;
    }
}

static ration_status read_zone(const char *name, char *bytes, struct zone *zone,
                               ration_error *error)
{
    const char *directory = secure_getenv("TZDIR");
    if (directory == NULL || *directory == '\0')
        directory = DEFAULT_DIRECTORY;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", directory, name);
    ssize_t len = host_read(path, bytes, MAX_FILE_SIZE);
    int cause = errno;
    if (len < 0 && (cause == ENOENT || cause == ENOTDIR || cause == EISDIR))
        return fail(error, RATION_INVALID,
                    "there is no time zone %s in %s; write a name such as America/Los_Angeles, "
                    "and see that the package tzdata is installed",
                    name, SHOWN(directory));
    if (len < 0)
        return fail(error, RATION_INVALID, "cannot read the time zone %s: %s", SHOWN(path),
                    SHOWN_ERRNO(cause));
    if (!zone_file_read((const uint8_t *)bytes, (size_t)len, &zone->transitions))
        return fail(error, RATION_INVALID,
                    "%s is damaged, counts leap seconds, or is not a time zone; install the "
                    "package tzdata again",
                    SHOWN(path));
    return RATION_OK;
}

ration_status zone_load(const char *name, const char **lasting_name, ration_error *error)
{
    const struct zone *known = find(*chain_of(name), name);
    if (known != NULL) {
        *lasting_name = known->name;
        return RATION_OK;
    }
    if (!is_zone_name(name))
        return fail(error, RATION_INVALID,
                    "\"%s\" is not the name of a time zone; write one with its capitals, as in "
                    "tz=America/Los_Angeles, or an offset, as in tz=+05:30",
                    SHOWN(name));
    struct zone *zone = malloc(sizeof *zone);
    char *bytes = malloc(MAX_FILE_SIZE);
    ration_status status =
        zone != NULL && bytes != NULL ? read_zone(name, bytes, zone, error) : fail_no_memory(error);
    free(bytes);
    if (status == RATION_OK)
        *lasting_name = keep(zone, name)->name;
    else
        free(zone);
    return status;
}

/* ---- Looking a time up ----------------------------------------------------------------------- */

struct zone_span zone_span_at(const ration_calendar *calendar, int64_t unix_s)
{
    const char *name = calendar->zone;
    const struct zone *zone = name != NULL ? find(*chain_of(name), name) : NULL;
    if (zone == NULL)
        return (struct zone_span){-FOREVER_S, FOREVER_S, (int64_t)calendar->utc_offset_min * 60};
    int64_t beyond_s = unix_s - zone->transitions.repeats_from_s;
    int64_t shift_s = beyond_s >= 0 ? (beyond_s / CYCLE_S + 1) * CYCLE_S : 0;
    const struct transition *list = zone->transitions.list;
    size_t count = zone->transitions.count;
    size_t last = 0; /* at or before the time */
    for (size_t next = count; next - last > 1;) {
        size_t middle = last + (next - last) / 2;
        if (list[middle].at_s <= unix_s - shift_s)
            last = middle;
        else
            next = middle;
    }
    return (struct zone_span){
        .from_s = list[last].at_s + shift_s,
        .until_s = last + 1 < count ? list[last + 1].at_s + shift_s : FOREVER_S,
        .offset_s = list[last].offset_s,
    };
}
