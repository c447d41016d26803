#include "store/redis/script/names.h"

#include "base/siphash.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* No plain counter's name holds the marker, and nothing that we put after it holds another. So the
 * last marker in a name tells whose it is, and no choice of key reaches another's state. */
#define MARKER "~ration~"
#define ESCAPED_COUNTER MARKER "counter"
#define STATE_HASH MARKER "v1"
#define ORDERS MARKER "list"
#define PROBE MARKER "probe"

#define STEERING_DIGITS 6
#define LONGEST_POLICY 64

/* CRC-16/XMODEM, which Cluster uses. */
static unsigned crc_add(unsigned crc, const char *bytes, size_t len)
{
    for (size_t i = 0; i < len; i++) {
        unsigned top = (crc >> 8) ^ (unsigned char)bytes[i];
        top ^= top >> 4;
        crc = ((crc << 8) ^ (top << 12) ^ (top << 5) ^ top) & 0xffff;
    }
    return crc;
}

static char *put(char *to, const void *bytes, size_t len)
{
    return mempcpy(to, bytes, len);
}

static size_t put_base(struct prefix prefix, struct key key, char *name)
{
    return (size_t)(put(put(name, prefix.bytes, prefix.len), key.bytes, key.len) - name);
}

/* Ends a name with the octal digits that give it the checksum of its first `base_len` bytes, as far
 * as slots go. If those have a hash tag it decides anyway, since we add no brace. */
static size_t steer(char *name, size_t base_len, char *end)
{
    /* The checksum is linear: changing the digits by flips[i] changes bit i of the slot alone. */
    static const unsigned flips[] = {0240607, 0061230, 0041324, 0042553, 0200233, 0201162, 0221743,
                                     0041320, 0001104, 0041657, 0240717, 0061010, 0041764, 0240571};
    memset(end, '0', STEERING_DIGITS);
    size_t len = (size_t)(end - name) + STEERING_DIGITS;
    unsigned wanted = crc_add(0, name, base_len);
    unsigned wrong = wanted ^ crc_add(wanted, name + base_len, len - base_len);
    unsigned digits = 0;
    for (size_t bit = 0; bit < sizeof flips / sizeof *flips; bit++)
        digits ^= (wrong >> bit & 1) * flips[bit];
    for (size_t i = STEERING_DIGITS; i-- > 0; digits /= 8)
        end[i] = (char)('0' + digits % 8);
    return len;
}

static char *put_marker(char *to, const char *marker, struct prefix prefix)
{
    return stpcpy(stpcpy(stpcpy(to, marker), prefix.space), ":");
}

size_t name_counter(struct prefix prefix, struct key key, char *name)
{
    size_t len = put_base(prefix, key, name);
    if (*prefix.space == '\0' && memmem(name, len, MARKER, strlen(MARKER)) == NULL)
        return len;
    return steer(name, len, put_marker(name + len, ESCAPED_COUNTER, prefix));
}

size_t name_hash(struct prefix prefix, const struct scope *scope, struct key key, char *name)
{
    size_t len = put_base(prefix, key, name);
    char *end = put_marker(name + len, STATE_HASH, prefix);
    end = stpcpy(end, scope->name != NULL ? scope->name : "");
    return steer(name, len, stpcpy(end, ":"));
}

size_t name_orders(struct prefix prefix, char *name)
{
    size_t len = put_base(prefix, ORDERS_KEY, name);
    return steer(name, len, put_marker(name + len, ORDERS, prefix));
}

unsigned name_slot(struct prefix prefix, struct key key)
{
    char name[2 * RATION_MAX_KEY_LEN];
    size_t len = put_base(prefix, key, name);
    const char *open = memchr(name, '{', len);
    const char *close = open != NULL ? memchr(open, '}', len - (size_t)(open - name)) : NULL;
    bool tagged = close != NULL && close > open + 1;
    return (tagged ? crc_add(0, open + 1, (size_t)(close - open - 1)) : crc_add(0, name, len)) %
           CLUSTER_SLOTS;
}

size_t name_probe(struct prefix prefix, uint64_t number, char *name)
{
    /* A digest, since proxies with a weak hash would send similar names the same way. */
    return prefix.len + (size_t)sprintf(put(name, prefix.bytes, prefix.len), "%016" PRIx64 PROBE,
                                        digest_of(&number, sizeof number).word[0]);
}

size_t name_pattern(struct prefix prefix, const struct scope *scope, char *pattern)
{
    char *end = pattern;
    for (size_t i = 0; i < prefix.len; i++) {
        *end++ = '\\';
        *end++ = prefix.bytes[i];
    }
    end = put_marker(end, "?*" STATE_HASH, prefix);
    end = stpcpy(end, scope != NULL ? scope->name : "?*");
    return (size_t)(stpcpy(end, ":??????") - pattern);
}

bool name_read(struct prefix prefix, char *name, size_t len, struct key *key, const char **policy)
{
    if (len <= prefix.len + STEERING_DIGITS + 1)
        return false;
    char *start = name + prefix.len;
    char *colon = name + len - STEERING_DIGITS - 1;
    /* The name of a policy holds no colon, so the one before it ends the marker. */
    char *marker_end = memrchr(start, ':', (size_t)(colon - start));
    size_t marked_len = marker_end != NULL ? (size_t)(marker_end + 1 - start) : 0;
    char marker[NAME_EXTRA];
    size_t marker_len = (size_t)(put_marker(marker, STATE_HASH, prefix) - marker);
    if (*colon != ':' || marked_len <= marker_len)
        return false;
    *key = (struct key){start, marked_len - marker_len};
    if (key->len > RATION_MAX_KEY_LEN)
        return false;
    *policy = marker_end + 1;
    *colon = '\0';
    return memcmp(start + key->len, marker, marker_len) == 0 && **policy != '\0' &&
           strlen(*policy) <= LONGEST_POLICY && strchr(*policy, '~') == NULL;
}
