#include "api/spare.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>

#define LARGEST_SPARE ((size_t)64 * 1024)

struct spare {
    size_t size;
    _Alignas(max_align_t) char bytes[];
};

static pthread_key_t key;
static _Atomic bool has_key;

/* The destructor is libc's own, so a thread may end while this library is being unloaded. */
__attribute__((constructor)) static void make_key(void)
{
    has_key = pthread_key_create(&key, free) == 0;
}

/* A process has few keys, and a host may load the library again and again. The blocks of other
 * threads that outlive it are lost. */
__attribute__((destructor)) static void delete_key(void)
{
    if (!has_key)
        return;
    has_key = false;
    free(pthread_getspecific(key));
    pthread_key_delete(key);
}

void *spare_take(size_t size)
{
    struct spare *spare = has_key ? pthread_getspecific(key) : NULL;
    if (spare != NULL) {
        pthread_setspecific(key, NULL);
        if (spare->size >= size)
            return spare->bytes;
        free(spare);
    }
    spare = malloc(sizeof *spare + size);
    if (spare == NULL)
        return NULL;
    spare->size = size;
    return spare->bytes;
}

void spare_give(void *bytes)
{
    struct spare *spare = (struct spare *)((char *)bytes - offsetof(struct spare, bytes));
    if (!has_key || spare->size > LARGEST_SPARE || pthread_getspecific(key) != NULL ||
        pthread_setspecific(key, spare) != 0)
        free(spare);
}
