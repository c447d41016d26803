/* Whole files in memory, and every state that one passes through. */
#ifndef TESTS_IMAGES_H
#define TESTS_IMAGES_H

#include "support/check.h"

#define MOST_IMAGES 4096

/* The caller frees the bytes. Writing keeps the inode. */
struct image {
    uint8_t *bytes;
    size_t size;
};
struct image image_read(const char *path);
void image_write(const char *path, struct image image);

enum stride { EACH_INSTRUCTION, EACH_SYSTEM_CALL };

/* A traced child runs `prepare`, and then `operation` a step at a time. The file is saved whenever
 * it has changed, so each image is what a kill at that instant leaves. The first is from before,
 * and the last from after. Returns how many there are. */
size_t images_record(const char *path, void (*prepare)(void), void (*operation)(void),
                     enum stride stride, struct image images[MOST_IMAGES]);

#endif
