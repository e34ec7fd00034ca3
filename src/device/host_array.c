#include "device/host_array.h"

#include "base/pages.h"

#include <stdlib.h>

static size_t piece_count(const cuzk_host_array *array) {
    return array->bytes / CUZK_PIN_BYTES + 2;
}

static cuzk_range piece_bounds(const cuzk_host_array *array, size_t piece) {
    const size_t skew = (uintptr_t)array->start % CUZK_PIN_BYTES;
    return (cuzk_range){piece ? piece * CUZK_PIN_BYTES - skew : 0, (piece + 1) * CUZK_PIN_BYTES - skew};
}

static bool unpin(const cuzk_host_array *array, cuzk_device *device, cuzk_range piece) {
    return !cuzk_range_length(piece) || !device->ops->host_unpin ||
           device->ops->host_unpin(device, array->start + piece.first);
}

static void release(const cuzk_host_array *array, cuzk_range range) {
    cuzk_pages_release(array->start + range.first, cuzk_range_length(range));
}

void cuzk_host_array_clear(cuzk_host_array *array, cuzk_device *device) {
    bool unpinned = true;
    for (size_t i = 0; array->pieces && i < piece_count(array); i++)
        unpinned &= unpin(array, device, array->pieces[i]);
    if (unpinned)
        cuzk_pages_free(array->start, array->bytes);
    else
        release(array, (cuzk_range){0, array->bytes});
    free(array->pieces);
    *array = (cuzk_host_array){.bytes = array->bytes};
}

/* What was pinned together is unpinned together, so a piece that changes is pinned anew. */
static cuzk_status set_piece(const cuzk_host_array *array, cuzk_device *device, const cuzk_workers *workers,
                             cuzk_range *piece, cuzk_range wanted) {
    const cuzk_range old = *piece;
    if (old.first == wanted.first && old.end == wanted.end) return CUZK_OK;
    if (!unpin(array, device, old)) return CUZK_FAIL(CUZK_ERR_DEVICE_LOST, "%s cannot unpin memory", device->name);
    *piece = (cuzk_range){0};
    release(array, cuzk_range_common(old, (cuzk_range){0, wanted.first}));
    release(array, cuzk_range_common(old, (cuzk_range){wanted.end, SIZE_MAX}));
    const size_t bytes = cuzk_range_length(wanted);
    if (bytes == 0) return CUZK_OK;
    if (!cuzk_pages_commit(array->start + wanted.first, bytes)) return CUZK_OUT_OF_MEMORY();
    if (device->ops->host_pin) CUZK_TRY(device->ops->host_pin(device, workers, array->start + wanted.first, bytes));
    *piece = wanted;
    return CUZK_OK;
}

static cuzk_status set_pieces(cuzk_host_array *array, cuzk_device *device, const cuzk_workers *workers,
                              cuzk_range range) {
    if (!array->start) {
        array->start = cuzk_pages_reserve(array->bytes);
        array->pieces = calloc(piece_count(array), sizeof *array->pieces);
        if (!array->start || !array->pieces) return CUZK_OUT_OF_MEMORY();
    }
    const size_t page = cuzk_page_bytes();
    const cuzk_range pages = {range.first / page * page, cuzk_round_up(range.end, page)};
    for (size_t i = 0; i < piece_count(array); i++)
        CUZK_TRY(
            set_piece(array, device, workers, &array->pieces[i], cuzk_range_common(pages, piece_bounds(array, i))));
    return CUZK_OK;
}

cuzk_status cuzk_host_array_set(cuzk_host_array *array, cuzk_device *device, const cuzk_workers *workers,
                                cuzk_range range) {
    const bool empty = cuzk_range_length(range) == 0;
    const cuzk_status status = empty ? CUZK_OK : set_pieces(array, device, workers, range);
    if (empty || status != CUZK_OK) cuzk_host_array_clear(array, device);
    return status;
}
