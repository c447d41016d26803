#include "store/redis/script/names.h"

#include "base/siphash.h"

#include <inttypes.h>
#include <stdio.h>

/* No plain counter's name holds the marker, and nothing that we put after it holds another. So the
 * last marker in a name tells whose it is, and no choice of key reaches another's state. */
#define MARKER "~ration~"
#define STATE_HASH MARKER "v1"

#define STEERING_DIGITS 6
#define LONGEST_POLICY 64
#define NAME_EXTRA 160 /* the most that a name is longer than its prefix and key */
#define NAME_SIZE (2 * RATION_MAX_KEY_LEN + NAME_EXTRA)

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

static unsigned slot_of(const char *name, size_t len)
{
    const char *open = memchr(name, '{', len);
    const char *close = open != NULL ? memchr(open, '}', len - (size_t)(open - name)) : NULL;
    bool tagged = close != NULL && close > open + 1;
    return (tagged ? crc_add(0, open + 1, (size_t)(close - open - 1)) : crc_add(0, name, len)) %
           CLUSTER_SLOTS;
}

static size_t put_base(char *name, const struct prefix *prefix, struct key key)
{
    memcpy(mempcpy(name, prefix->bytes, prefix->len), key.bytes, key.len);
    return prefix->len + key.len;
}

static char *put_marker(char *to, const char *marker, const struct prefix *prefix)
{
    return stpcpy(stpcpy(stpcpy(to, marker), prefix->space), ":");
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

unsigned name_slot(const struct prefix *prefix, struct key key)
{
    char name[NAME_SIZE];
    return slot_of(name, put_base(name, prefix, key));
}

uint16_t name_add(struct eval *eval, const struct prefix *prefix, struct home home)
{
    char name[NAME_SIZE];
    size_t len = put_base(name, prefix, home.key);
    if (eval->keys.count == 0)
        eval->slot = slot_of(name, len);
    if (home.scope != NULL) {
        char *end = put_marker(name + len, STATE_HASH, prefix);
        end = stpcpy(end, home.scope->name != NULL ? home.scope->name : "");
        len = steer(name, len, stpcpy(end, ":"));
    } else if (*prefix->space != '\0' || memmem(name, len, MARKER, strlen(MARKER)) != NULL) {
        len = steer(name, len, put_marker(name + len, MARKER "counter", prefix));
    }
    words_add(&eval->keys, name, len);
    return (uint16_t)eval->keys.count;
}

void name_add_orders(struct eval *eval, const struct prefix *prefix)
{
    char name[NAME_SIZE];
    size_t len = put_base(name, prefix, (struct key){"orders", strlen("orders")});
    eval->slot = slot_of(name, len);
    words_add(&eval->keys, name, steer(name, len, put_marker(name + len, MARKER "list", prefix)));
}

void name_add_probe(struct eval *eval, const struct prefix *prefix, uint64_t number)
{
    /* A digest, since proxies with a weak hash would send similar names the same way. */
    char name[NAME_SIZE];
    int len = sprintf(mempcpy(name, prefix->bytes, prefix->len), "%016" PRIx64 MARKER "probe",
                      digest_of(&number, sizeof number).word[0]);
    words_add(&eval->keys, name, prefix->len + (size_t)len);
}

void name_add_pattern(struct eval *eval, const struct prefix *prefix, const struct scope *scope)
{
    char pattern[NAME_SIZE];
    char *end = pattern;
    for (size_t i = 0; i < prefix->len; i++) {
        *end++ = '\\';
        *end++ = prefix->bytes[i];
    }
    end = stpcpy(put_marker(end, "?*" STATE_HASH, prefix), scope != NULL ? scope->name : "?*");
    words_add(&eval->arguments, pattern, (size_t)(stpcpy(end, ":??????") - pattern));
}

bool name_read(const struct prefix *prefix, char *name, size_t len, struct key *key,
               const char **policy)
{
    if (len <= prefix->len + STEERING_DIGITS + 1)
        return false;
    char *start = name + prefix->len;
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
