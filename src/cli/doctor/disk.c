/* How fast the disk of the keys is. */
#include "base/clock.h"
#include "base/pages.h"
#include "cli/doctor/doctor.h"

#include <fcntl.h>
#include <unistd.h>

enum { BLOCK_BYTES = 64 << 20, LONGEST_SECONDS = 5 };

/* O_DIRECT goes round the page cache, which would otherwise answer for a key that was used lately. */
cuzk_status cuzk_disk_measure(cuzk_disk_reading *reading, const char *path) {
    *reading = (cuzk_disk_reading){0};
    const int file = open(path, O_RDONLY | O_DIRECT | O_CLOEXEC);
    if (file < 0) return CUZK_FAIL(CUZK_ERR_IO, "the key cannot be opened for direct reads: %m");
    void *block = cuzk_pages_alloc(BLOCK_BYTES);
    cuzk_status status = block ? CUZK_OK : CUZK_OUT_OF_MEMORY();
    const double start = cuzk_now();
    for (ssize_t length = BLOCK_BYTES;
         status == CUZK_OK && length == BLOCK_BYTES && reading->seconds < LONGEST_SECONDS;) {
        length = read(file, block, BLOCK_BYTES);
        if (length < 0) status = CUZK_FAIL(CUZK_ERR_IO, "a direct read of the key failed: %m");
        if (length > 0) reading->bytes += (uint64_t)length;
        reading->seconds = cuzk_now() - start;
    }
    cuzk_pages_free(block, BLOCK_BYTES);
    close(file);
    return status;
}
