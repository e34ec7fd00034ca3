#include "device/image_private.h"

#include <stdlib.h>
#include <string.h>

cuzk_status cuzk_image_new(cuzk_image **out, cuzk_device *device, const cuzk_circuit *circuit,
                           cuzk_key_source *source) {
    cuzk_image *image = malloc(sizeof *image);
    if (!image) {
        cuzk_key_source_release(source);
        return CUZK_OUT_OF_MEMORY();
    }
    *image = (cuzk_image){
        .holders = 1,
        .circuit = circuit,
        .source = source,
        .encoded = source && source->encoded && device->ops->prefix_decode,
        .pinner = device,
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    for (cuzk_list list = 0; list < CUZK_LISTS; list++) {
        image->lists[list].point_bytes = cuzk_list_point_bytes(list);
        image->arrays[list].bytes = cuzk_list_length(circuit, list) * cuzk_list_point_bytes(list);
    }
    *out = image;
    return CUZK_OK;
}

cuzk_image *cuzk_image_retain(cuzk_image *image) {
    image->holders++;
    return image;
}

void cuzk_image_release(cuzk_image *image) {
    if (!image || --image->holders) return;
    for (cuzk_list list = 0; list < CUZK_LISTS; list++)
        cuzk_host_array_clear(&image->arrays[list], image->pinner);
    cuzk_key_source_release(image->source);
    pthread_mutex_destroy(&image->lock);
    free(image);
}

static cuzk_status set_room(cuzk_image *image, const cuzk_workers *workers, cuzk_list list, cuzk_range room) {
    cuzk_ram_list *ram = &image->lists[list];
    const cuzk_range bytes = {room.first * ram->point_bytes, room.end * ram->point_bytes};
    const cuzk_status status = cuzk_host_array_set(&image->arrays[list], image->pinner, workers, bytes);
    pthread_mutex_lock(&image->lock);
    ram->points = image->arrays[list].start;
    ram->room = status == CUZK_OK ? room : (cuzk_range){0};
    cuzk_ranges_clip(&ram->filled, ram->room);
    pthread_mutex_unlock(&image->lock);
    return status;
}

cuzk_status cuzk_image_resize(cuzk_image *image, cuzk_device *device, const cuzk_workers *workers,
                              const cuzk_list_bytes *from, const cuzk_list_bytes *bytes) {
    image->pinner = device;
    cuzk_range wanted[CUZK_LISTS];
    cuzk_status status = CUZK_OK;
    for (cuzk_list list = 0; list < CUZK_LISTS; list++) {
        const uint64_t end = from->of[list] + cuzk_min(bytes->of[list], UINT64_MAX - from->of[list]);
        wanted[list] = (cuzk_range){cuzk_points_in(image->circuit, list, from->of[list]),
                                    cuzk_points_in(image->circuit, list, end)};
        const cuzk_status shrunk =
            set_room(image, workers, list, cuzk_range_common(image->lists[list].room, wanted[list]));
        if (shrunk != CUZK_OK) status = shrunk;
    }
    for (cuzk_list list = 0; list < CUZK_LISTS && status == CUZK_OK; list++)
        status = set_room(image, workers, list, wanted[list]);
    return status;
}

cuzk_ram_list cuzk_image_list(cuzk_image *image, cuzk_list list) {
    pthread_mutex_lock(&image->lock);
    const cuzk_ram_list now = image->lists[list];
    pthread_mutex_unlock(&image->lock);
    return now;
}

cuzk_list_bytes cuzk_image_held(cuzk_image *image) {
    cuzk_list_bytes held;
    for (cuzk_list list = 0; list < CUZK_LISTS; list++) {
        const cuzk_ram_list ram = cuzk_image_list(image, list);
        held.of[list] = cuzk_ranges_length(&ram.filled) * ram.point_bytes;
    }
    return held;
}

bool cuzk_image_is_hung(const cuzk_image *image) {
    return image->source && image->source->reads_left_behind;
}

void cuzk_image_mark_filled(cuzk_image *image, cuzk_list list, cuzk_range range) {
    pthread_mutex_lock(&image->lock);
    cuzk_ranges_add(&image->lists[list].filled, cuzk_range_common(range, image->lists[list].room));
    pthread_mutex_unlock(&image->lock);
}

cuzk_file_part cuzk_image_part(const cuzk_image *image, cuzk_list list) {
    return image->source ? image->source->parts[list] : (cuzk_file_part){.first_list = list, .list_count = 1};
}

void cuzk_ram_list_write(const cuzk_ram_list *list, cuzk_range range, const void *points) {
    const size_t size = list->point_bytes;
    for (cuzk_range gap = cuzk_ram_list_vacancy(list, range); cuzk_range_length(gap);
         gap = cuzk_ram_list_vacancy(list, (cuzk_range){gap.end, range.end}))
        memcpy(list->points + gap.first * size, (const uint8_t *)points + (gap.first - range.first) * size,
               cuzk_range_length(gap) * size);
}
