/* Templates, placements, variables and tapes. Rows are in builder_rows.c. */
#include "r1cs/builder_private.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool cuzk_array_grow(cuzk_builder *builder, cuzk_array *list, size_t count, size_t item_bytes) {
    const size_t capacity = 2 * (list->count + count) + 64;
    void *items = realloc(list->items, capacity * item_bytes);
    if (!items) {
        builder->status = CUZK_OUT_OF_MEMORY();
        return false;
    }
    *list = (cuzk_array){items, list->count, capacity};
    return true;
}

/* Hands over a list's items, without its spare room. */
static void *list_take(cuzk_array *list, size_t item_bytes) {
    void *fitted = realloc(list->items, cuzk_max(list->count, 1) * item_bytes);
    void *items = fitted ? fitted : list->items;
    *list = (cuzk_array){0};
    return items;
}

void cuzk_builder_overflow(cuzk_builder *builder, const char *what) {
    if (builder->status == CUZK_OK) builder->status = CUZK_FAIL(CUZK_ERR_INTERNAL, "the circuit has too many %s", what);
}

cuzk_status cuzk_builder_new(cuzk_builder **builder) {
    cuzk_circuit *circuit = calloc(1, sizeof *circuit);
    if (!circuit || !(*builder = calloc(1, sizeof **builder))) {
        free(circuit);
        return CUZK_OUT_OF_MEMORY();
    }
    circuit->inputs = 1;
    (*builder)->circuit = circuit;
    (*builder)->stamp = 1;
    cuzk_builder_add_powers(*builder);
    return CUZK_OK;
}

void cuzk_begin_template(cuzk_builder *builder) {
    builder->open = (cuzk_template){0};
    builder->registers = 0;
    for (unsigned m = 0; m < CUZK_MATRICES; m++) {
        uint32_t *start = cuzk_array_extend(builder, &builder->row_starts[m], 1, sizeof *start);
        if (start) *start = 0;
    }
}

uint32_t cuzk_end_template(cuzk_builder *builder) {
    cuzk_template *template = cuzk_array_extend(builder, &builder->templates, 1, sizeof *template);
    if (!template) return 0;
    *template = builder->open;
    for (unsigned m = 0; m < CUZK_MATRICES; m++) {
        template->matrices[m].row_start = list_take(&builder->row_starts[m], sizeof(uint32_t));
        template->matrices[m].terms = list_take(&builder->terms[m], sizeof(cuzk_term));
    }
    template->aux_is_wide = list_take(&builder->aux_is_wide, sizeof(uint64_t));
    if ((template->tape = malloc(sizeof *template->tape))) {
        *template->tape = (cuzk_tape){.length = builder->code.count, .label_bytes = builder->labels.count};
        template->tape->code = list_take(&builder->code, sizeof(uint32_t));
        template->tape->labels = list_take(&builder->labels, 1);
    } else {
        builder->status = CUZK_OUT_OF_MEMORY();
    }
    return (uint32_t)builder->templates.count - 1;
}

uint32_t cuzk_place(cuzk_builder *builder, uint32_t template_index, const cuzk_ref *outside) {
    cuzk_placement *placement = cuzk_array_extend(builder, &builder->placements, 1, sizeof *placement);
    if (!placement) return 0;
    const cuzk_template *template = (const cuzk_template *)builder->templates.items + template_index;
    cuzk_circuit *totals = builder->circuit;
    *placement = (cuzk_placement){.template_index = template_index,
                                  .row = totals->rows,
                                  .input = totals->inputs,
                                  .aux = totals->aux,
                                  .bit = totals->slots[CUZK_SLOTS_BIT],
                                  .wide = totals->slots[CUZK_SLOTS_WIDE],
                                  .outside = (uint32_t)builder->outside.count};
    cuzk_ref *table = cuzk_array_extend(builder, &builder->outside, template->outside, sizeof *table);
    if (table && template->outside) memcpy(table, outside, template->outside * sizeof *table);
    totals->rows += template->rows;
    totals->inputs += template->inputs;
    totals->aux += template->bits + template->wides;
    totals->slots[CUZK_SLOTS_BIT] += (uint32_t)cuzk_round_up(template->bits, 64);
    totals->slots[CUZK_SLOTS_WIDE] += template->wides;
    if (cuzk_max(totals->slots[CUZK_SLOTS_BIT], totals->aux + totals->inputs) > CUZK_REF_INDEX_MASK)
        cuzk_builder_overflow(builder, "variables");
    return (uint32_t)builder->placements.count - 1;
}

cuzk_ref cuzk_placed(const cuzk_builder *builder, uint32_t placement, cuzk_ref auxiliary) {
    if (builder->status != CUZK_OK) return auxiliary;
    const cuzk_placement *at = (const cuzk_placement *)builder->placements.items + placement;
    return auxiliary + (cuzk_ref_kind_of(auxiliary) == CUZK_REF_BIT ? at->bit : at->wide);
}

/* Moves the lists into the circuit, and the wide slots up past the inputs. */
static void assemble(cuzk_builder *builder, cuzk_circuit *circuit) {
    circuit->template_count = (uint32_t)builder->templates.count;
    circuit->templates = list_take(&builder->templates, sizeof(cuzk_template));
    circuit->placement_count = (uint32_t)builder->placements.count;
    circuit->placements = list_take(&builder->placements, sizeof(cuzk_placement));
    circuit->outside_count = (uint32_t)builder->outside.count;
    circuit->outside = list_take(&builder->outside, sizeof(cuzk_ref));
    circuit->coefficient_count = (uint32_t)builder->coefficients.count;
    circuit->coefficients = list_take(&builder->coefficients, sizeof(cuzk_fr));
    if (builder->status != CUZK_OK) return;

    circuit->rows += circuit->inputs;
    circuit->log_domain = cuzk_log2_up(circuit->rows);
    circuit->slots[CUZK_SLOTS_WIDE] += circuit->inputs;
    for (uint32_t p = 0; p < circuit->placement_count; p++)
        circuit->placements[p].wide += circuit->inputs;
    for (uint32_t i = 0; i < circuit->outside_count; i++)
        if (cuzk_ref_kind_of(circuit->outside[i]) == CUZK_REF_WIDE) circuit->outside[i] += circuit->inputs;
}

cuzk_status cuzk_builder_finish(cuzk_builder *builder, cuzk_circuit **circuit) {
    *circuit = builder->circuit;
    assemble(builder, *circuit);
    const cuzk_status status = builder->status == CUZK_OK ? cuzk_circuit_find_density(*circuit) : builder->status;
    if (status != CUZK_OK) {
        cuzk_circuit_free(*circuit);
        *circuit = NULL;
    }
    for (unsigned m = 0; m < CUZK_MATRICES; m++) {
        free(builder->row_starts[m].items);
        free(builder->terms[m].items);
    }
    free(builder->aux_is_wide.items);
    free(builder->code.items);
    free(builder->labels.items);
    free(builder->coefficient_table);
    free(builder);
    return status;
}

static void new_auxiliary(cuzk_builder *builder, bool wide) {
    const uint32_t number = builder->open.bits + builder->open.wides;
    if (number % 64 == 0) {
        uint64_t *word = cuzk_array_extend(builder, &builder->aux_is_wide, 1, sizeof *word);
        if (word) *word = 0;
    }
    if (wide && builder->status == CUZK_OK) cuzk_bitmap_set(builder->aux_is_wide.items, number);
}

cuzk_ref cuzk_new_bit(cuzk_builder *builder) {
    new_auxiliary(builder, false);
    return cuzk_ref_make(CUZK_REF_BIT, builder->open.bits++);
}

cuzk_ref cuzk_new_wide(cuzk_builder *builder) {
    new_auxiliary(builder, true);
    return cuzk_ref_make(CUZK_REF_WIDE, builder->open.wides++);
}

cuzk_ref cuzk_new_input(cuzk_builder *builder) {
    return cuzk_ref_make(CUZK_REF_INPUT, builder->open.inputs++);
}

cuzk_ref cuzk_outside(cuzk_builder *builder, uint32_t index) {
    if (index >= builder->open.outside) builder->open.outside = index + 1;
    return cuzk_ref_make(CUZK_REF_OUTSIDE, index);
}

void cuzk_emit(cuzk_builder *builder, cuzk_op op, const uint32_t *operands, size_t count) {
    uint32_t *code = cuzk_array_extend(builder, &builder->code, 1 + count, sizeof *code);
    if (!code) return;
    code[0] = op | (uint32_t)count << CUZK_OP_COUNT_SHIFT;
    memcpy(code + 1, operands, count * sizeof *operands);
}

cuzk_label cuzk_new_label(cuzk_builder *builder, const char *format, ...) {
    char text[160];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    const cuzk_label label = {(uint32_t)builder->labels.count};
    const size_t bytes = strlen(text) + 1;
    char *copy = cuzk_array_extend(builder, &builder->labels, bytes, 1);
    if (copy) memcpy(copy, text, bytes);
    return label;
}

uint32_t cuzk_new_register(cuzk_builder *builder) {
    if (builder->registers == CUZK_TAPE_REGISTERS) cuzk_builder_overflow(builder, "words in use at once");
    return builder->registers++;
}

void cuzk_release_registers(cuzk_builder *builder) {
    builder->registers = 0;
}
