/* A .params file as the source of an image. A query's section has its two lists interleaved, in the order of the
 * variables' numbers, so its extents are runs of spans. */
#include "device/source.h"
#include "groth16/key_file.h"
#include "groth16/spans.h"

#include <stdlib.h>
#include <string.h>

/* Extents are cut between spans, so they are nearly full if several spans fit in one. */
enum { SPANS_IN_AN_EXTENT = 8 };

typedef struct {
    cuzk_key_source base;
    cuzk_params params;
    const cuzk_circuit *circuit;
    cuzk_span *spans;
    size_t span_count;
    uint32_t *first_spans[CUZK_QUERIES]; /* of each extent */
} params_source;

static cuzk_query query_of(cuzk_list list) {
    return (cuzk_query)(list / CUZK_SLOT_KINDS);
}

static cuzk_status read_unchanged(const cuzk_key_source *base, void *bytes, size_t length, uint64_t offset) {
    const cuzk_key_file *file = &((const params_source *)base)->params.file;
    CUZK_TRY(cuzk_key_file_read(file, bytes, length, offset));
    return cuzk_key_file_check_unchanged(file);
}

static cuzk_status unpack_h(const params_source *source, uint8_t *points, bool decode, cuzk_range range,
                            const uint8_t *bytes) {
    const size_t size = cuzk_point_bytes(CUZK_G1);
    if (!decode) memcpy(points, bytes, cuzk_range_length(range) * size);
    for (size_t i = range.first; decode && i < range.end; i++, points += size, bytes += size)
        CUZK_TRY(cuzk_params_decode_point(&source->params, points, bytes, CUZK_SECTION_H, i));
    return CUZK_OK;
}

static cuzk_status unpack(const cuzk_key_source *base, void *const points[CUZK_MAX_INTERLEAVED], bool decode,
                          const cuzk_file_part *part, size_t extent, const uint8_t *bytes) {
    const params_source *source = (const params_source *)base;
    if (part->first_list == CUZK_LIST_H)
        return unpack_h(source, points[0], decode, cuzk_extent_points(&part->extents[extent], 0), bytes);
    const cuzk_query query = query_of(part->first_list);
    const size_t size = cuzk_list_point_bytes(part->first_list);
    const uint32_t *first_span = &source->first_spans[query][extent];
    uint8_t *next[CUZK_SLOT_KINDS] = {points[CUZK_SLOTS_BIT], points[CUZK_SLOTS_WIDE]};
    for (const cuzk_span *span = source->spans + first_span[0]; span < source->spans + first_span[1]; span++) {
        cuzk_span_walk walk = cuzk_span_walk_start(source->circuit, span, query);
        const size_t end = cuzk_span_position(span + 1, query);
        for (size_t i = cuzk_span_position(span, query); i < end; i++, bytes += size) {
            const cuzk_slot_kind kind = cuzk_span_walk_next(&walk);
            if (decode)
                CUZK_TRY(cuzk_params_decode_point(&source->params, next[kind], bytes, cuzk_section_of(query), i));
            else
                memcpy(next[kind], bytes, size);
            next[kind] += size;
        }
    }
    return CUZK_OK;
}

/* Where point `index` of one of a query's lists is in its section. */
static size_t position_of(const params_source *source, cuzk_query query, cuzk_slot_kind kind, size_t index) {
    const cuzk_span *span = source->spans;
    while (span[1].before[query][kind] <= index)
        span++;
    cuzk_span_walk walk = cuzk_span_walk_start(source->circuit, span, query);
    size_t position = cuzk_span_position(span, query);
    for (size_t seen = span->before[query][kind];; position++)
        if (cuzk_span_walk_next(&walk) == kind && seen++ == index) return position;
}

static cuzk_status check_point(const cuzk_key_source *base, cuzk_list list, size_t index, const uint8_t *bytes) {
    const params_source *source = (const params_source *)base;
    blst_p2_affine either;
    if (list == CUZK_LIST_H) return cuzk_params_decode_point(&source->params, &either, bytes, CUZK_SECTION_H, index);
    const size_t position = position_of(source, query_of(list), (cuzk_slot_kind)(list % CUZK_SLOT_KINDS), index);
    return cuzk_params_decode_point(&source->params, &either, bytes, cuzk_section_of(query_of(list)), position);
}

static void free_source(cuzk_key_source *base) {
    params_source *source = (params_source *)base;
    for (cuzk_query query = 0; query < CUZK_QUERIES; query++) {
        free(base->parts[cuzk_list_of(query, CUZK_SLOTS_BIT)].extents);
        free(source->first_spans[query]);
    }
    free(base->parts[CUZK_LIST_H].extents);
    free(source->spans);
    cuzk_key_file_close(&source->params.file);
    free(source);
}

static cuzk_status cut_h(params_source *source, size_t extent_bytes) {
    const cuzk_params_layout *layout = &source->params.layout;
    const size_t length = layout->count[CUZK_SECTION_H], step = extent_bytes / cuzk_point_bytes(CUZK_G1);
    const size_t count = cuzk_div_up(length, step);
    cuzk_extent *extents = calloc(count + 1, sizeof *extents);
    if (!extents) return CUZK_OUT_OF_MEMORY();
    for (size_t i = 0; i <= count; i++) {
        const uint32_t before = (uint32_t)cuzk_min(i * step, length);
        extents[i] = (cuzk_extent){cuzk_point_offset(layout, CUZK_SECTION_H, before), {before}};
    }
    source->base.parts[CUZK_LIST_H] = (cuzk_file_part){CUZK_LIST_H, 1, count, extents};
    return CUZK_OK;
}

static cuzk_status cut_query(params_source *source, cuzk_query query, size_t extent_bytes) {
    const cuzk_list bits = cuzk_list_of(query, CUZK_SLOTS_BIT);
    const cuzk_span *spans = source->spans;
    const size_t most_points = extent_bytes / cuzk_list_point_bytes(bits);
    /* Two extents in a row have more than `most_points` between them. */
    const size_t most_extents = 2 * (cuzk_span_position(spans + source->span_count, query) / most_points + 1);
    cuzk_file_part *part = &source->base.parts[bits];
    *part = (cuzk_file_part){bits, CUZK_SLOT_KINDS, 0, calloc(most_extents + 1, sizeof *part->extents)};
    source->first_spans[query] = calloc(most_extents + 1, sizeof(uint32_t));
    if (!part->extents || !source->first_spans[query]) return CUZK_OUT_OF_MEMORY();
    for (uint32_t span = 0;; part->extent_count++) {
        const size_t start = cuzk_span_position(spans + span, query);
        const uint32_t *before = spans[span].before[query];
        part->extents[part->extent_count] = (cuzk_extent){
            cuzk_point_offset(&source->params.layout, cuzk_section_of(query), start), {before[0], before[1]}};
        source->first_spans[query][part->extent_count] = span;
        if (span == source->span_count) break;
        while (span < source->span_count && cuzk_span_position(spans + span + 1, query) - start <= most_points)
            span++;
    }
    source->base.parts[cuzk_list_of(query, CUZK_SLOTS_WIDE)] = *part;
    return CUZK_OK;
}

static cuzk_status prepare(params_source *source, const cuzk_key_file *file) {
    CUZK_TRY(cuzk_key_file_copy(&source->params.file, file));
    source->base.path = source->params.file.path;
    const size_t extent_bytes = cuzk_extent_bytes(source->circuit->log_domain);
    const size_t span_length = extent_bytes / cuzk_point_bytes(CUZK_G1) / SPANS_IN_AN_EXTENT;
    CUZK_TRY(cuzk_spans_new(&source->spans, &source->span_count, source->circuit, (uint32_t)span_length));
    for (cuzk_query query = 0; query < CUZK_QUERIES; query++)
        CUZK_TRY(cut_query(source, query, extent_bytes));
    return cut_h(source, extent_bytes);
}

cuzk_status cuzk_params_source(cuzk_key_source **out, const cuzk_params *params, const cuzk_circuit *circuit) {
    CUZK_TRY(cuzk_params_match(params, circuit, NULL));
    params_source *source = malloc(sizeof *source);
    if (!source) return CUZK_OUT_OF_MEMORY();
    *source = (params_source){
        .base = {.encoded = true,
                 .read = read_unchanged,
                 .unpack = unpack,
                 .check_point = check_point,
                 .free = free_source},
        .params = *params,
        .circuit = circuit,
    };
    const cuzk_status status = prepare(source, &params->file);
    if (status == CUZK_OK)
        *out = &source->base;
    else
        free_source(&source->base);
    return status;
}

cuzk_status cuzk_params_image(cuzk_image **image, const cuzk_params *params, cuzk_device *device,
                              const cuzk_circuit *circuit) {
    cuzk_key_source *source = NULL;
    CUZK_TRY(cuzk_params_source(&source, params, circuit));
    return cuzk_image_new(image, device, circuit, source);
}
