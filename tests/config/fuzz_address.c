/* An address's key reads back as that address, and only a trusted peer can name another client. */
#include "ration.h"

#include <stdlib.h>
#include <string.h>

static void require_same(ration_address a, ration_address b)
{
    if (memcmp(&a, &b, sizeof a) != 0)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const ration_address loopback = {{[15] = 1}};
    static const ration_address stranger = {{0x20, 0x01, 0x0d, 0xb8}};
    const char *text = (const char *)data;
    require_same(ration_address_client(NULL, &stranger, text, size), stranger);

    char key[RATION_TEXT_SIZE];
    ration_address client = ration_address_client(NULL, &loopback, text, size);
    ration_address again;
    ration_address_key(&client, (int)(size % 130), key);
    if (ration_address_parse(key, ration_address_key(&client, 128, key), &again, NULL) != RATION_OK)
        abort();
    require_same(again, client);

    ration_error error;
    if (ration_address_parse(text, size, &again, &error) == RATION_OK && !memchr(text, ',', size))
        require_same(again, client);
    return 0;
}
