/* The inline SipHash, against libsodium's. */
#include "support/check.h"

#include "base/siphash.h"

#include <sodium.h>

static void with_two_and_four_rounds_it_is_libsodiums_at_every_length(void **unused)
{
    (void)unused;
    uint64_t seed = 1;
    const uint64_t secret[2] = {random_below(&seed, UINT64_MAX), random_below(&seed, UINT64_MAX)};
    uint8_t data[300];
    for (size_t i = 0; i < sizeof data; i++)
        data[i] = (uint8_t)random_below(&seed, 256);
    for (size_t len = 0; len < sizeof data; len++) {
        uint8_t expected[crypto_shorthash_siphashx24_BYTES];
        crypto_shorthash_siphashx24(expected, data + 1, len, (const uint8_t *)secret);
        assert_memory_equal(siphash_with(2, 4, secret, data + 1, len).word, expected,
                            sizeof expected);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(with_two_and_four_rounds_it_is_libsodiums_at_every_length),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
