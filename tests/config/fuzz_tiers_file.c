/* A tiers file is read, or gets a one-line message that names it. */
#include "../core/fuzz_input.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int fd = memfd_create("tiers", 0);
    require(write(fd, data, size) == (ssize_t)size);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    static const char *const keys[] = {"header:Authorization", "path", "host", "query:k", "ip"};
    const ration_setting settings[] = {
        {"policy a", "limits", "1/s"}, {"policy a", "key", keys[size % 5]},
        {"policy a", "tier.a", "2/s"}, {"policy a", "tier.b", "deny"},
        {"policy a", "tiers", path},
    };
    ration_config *config;
    ration_error error;
    if (ration_config_make(settings, 5, &config, &error) != RATION_OK) {
        require_printable(&error);
        require(strstr(error.message, path) == error.message);
    }
    ration_config_free(config);
    close(fd);
    return 0;
}
