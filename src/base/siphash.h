/* SipHash with 128 bits of output (Aumasson and Bernstein), inline because it is a quarter of a
 * take. Keys are hashed with one round per word and three to finish. */
#ifndef RATION_SIPHASH_H
#define RATION_SIPHASH_H

#include "base/hot.h"

#include <endian.h>
#include <stdint.h>
#include <string.h>

struct digest {
    uint64_t word[2];
};

HOT uint64_t rotate(uint64_t word, int bits)
{
    return word << bits | word >> (64 - bits);
}

HOT void sip_rounds(uint64_t v[4], int rounds)
{
#pragma GCC unroll 4
    for (int i = 0; i < rounds; i++) {
        v[0] += v[1];
        v[2] += v[3];
        v[1] = rotate(v[1], 13) ^ v[0];
        v[3] = rotate(v[3], 16) ^ v[2];
        v[0] = rotate(v[0], 32) + v[3];
        v[2] += v[1];
        v[1] = rotate(v[1], 17) ^ v[2];
        v[3] = rotate(v[3], 21) ^ v[0];
        v[2] = rotate(v[2], 32);
    }
}

HOT void sip_absorb(uint64_t v[4], uint64_t word, int rounds)
{
    v[3] ^= word;
    sip_rounds(v, rounds);
    v[0] ^= word;
}

HOT uint64_t little_endian_at(const uint8_t *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return le64toh(word);
}

/* The bytes after the last whole word. */
HOT uint64_t sip_tail(const uint8_t *bytes, size_t len)
{
    if (LIKELY(len >= 8))
        return little_endian_at(bytes + len - 8) >> 1 >> (~(8 * len) % 64); /* 63 - 8 * (len % 8) */
    uint64_t word = 0;
    for (size_t i = 0; i < len; i++)
        word |= (uint64_t)bytes[i] << 8 * i;
    return word;
}

/* The state that a secret gives, before any data. */
HOT void sip_start(uint64_t v[4], const uint64_t secret[2])
{
    v[0] = secret[0] ^ 0x736f6d6570736575;
    v[1] = secret[1] ^ 0x646f72616e646f6d ^ 0xee;
    v[2] = secret[0] ^ 0x6c7967656e657261;
    v[3] = secret[1] ^ 0x7465646279746573;
}

/* The first word of output. `v` goes from the start to the state that the second comes from. */
HOT uint64_t sip_first_word(uint64_t v[4], int word_rounds, int final_rounds, const void *data,
                            size_t len)
{
    const uint8_t *bytes = data;
    for (size_t at = 0; at + 8 <= len; at += 8)
        sip_absorb(v, little_endian_at(bytes + at), word_rounds);
    sip_absorb(v, sip_tail(bytes, len) | (uint64_t)len << 56, word_rounds);
    v[2] ^= 0xee;
    sip_rounds(v, final_rounds);
    return v[0] ^ v[1] ^ v[2] ^ v[3];
}

HOT uint64_t sip_second_word(uint64_t v[4], int final_rounds)
{
    v[1] ^= 0xdd;
    sip_rounds(v, final_rounds);
    return v[0] ^ v[1] ^ v[2] ^ v[3];
}

HOT struct digest siphash_with(int word_rounds, int final_rounds, const uint64_t secret[2],
                               const void *data, size_t len)
{
    uint64_t v[4];
    sip_start(v, secret);
    uint64_t first = sip_first_word(v, word_rounds, final_rounds, data, len);
    return (struct digest){{first, sip_second_word(v, final_rounds)}};
}

HOT struct digest siphash(const uint64_t secret[2], const void *data, size_t len)
{
    return siphash_with(1, 3, secret, data, len);
}

/* For names and checksums, which need no secret. */
static inline struct digest digest_of(const void *data, size_t len)
{
    return siphash((const uint64_t[2]){0}, data, len);
}

#endif
