#include "filecoin/encoding/json.h"

#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <yajl/yajl_parse.h>

enum {
    MAX_RULE_DEPTH = 24,
    MAX_SKIPPED_DEPTH = 128,
    /* yajl reads a token again with each piece that it spans, so a huge one would take quadratic time. */
    MAX_SPLIT_TOKEN = 1 << 20,
};

const cuzk_json_rule cuzk_json_bool = {0};

/* An open object or array. */
typedef struct {
    const cuzk_json_rule *rule;
    void *target;
    cuzk_json_place place;
    size_t count;                   /* of the values that have ended */
    uint32_t seen;                  /* a bit for each member */
    const cuzk_json_member *member; /* whose value is being read; null if it is skipped */
    const char *key;                /* as the text spells it */
} frame;

typedef struct {
    void *context;
    frame frames[MAX_RULE_DEPTH]; /* the first is an array around the whole text */
    frame *top;
    unsigned skipped_depth;
    bool progressed;
    const uint8_t *piece;
    struct {
        const cuzk_json_rule *rule; /* null unless the object being skipped is for a scalar hook */
        void *target;
        const uint8_t *start;
    } verbatim;
    cuzk_status status;
    yajl_handle parser;
    jmp_buf out_of_memory;
} reader;

/* Puts the path of the value that `last` is reading before the message, and stops the parser. */
static int fail_in(reader *r, const frame *last, cuzk_status status) {
    char path[512] = "";
    size_t length = 0;
    for (const frame *f = r->frames + 1; f <= last && length < sizeof path; f++) {
        if (f->rule->item)
            length += (size_t)snprintf(path + length, sizeof path - length, "[%zu]", f->count);
        else if (f->member)
            length += (size_t)snprintf(path + length, sizeof path - length, "%s%s", length ? "." : "", f->key);
    }
    r->status = length ? CUZK_FAIL_WITHIN(status, "%s", path) : status;
    return 0;
}

/* The rule and target of the value that starts now. Null if it is to be skipped. */
static const cuzk_json_rule *expect(reader *r, void **target) {
    const frame *f = r->top;
    r->progressed = true;
    if (r->skipped_depth || (f->rule->item ? f->count >= f->place.capacity : !f->member)) return NULL;
    *target = (char *)f->place.base + (f->rule->item ? f->count * f->rule->stride : f->member->offset);
    const cuzk_json_rule *rule = f->rule->item ? f->rule->item : f->member->rule;
    return rule->choose ? rule->choose(r->context, target, f->count) : rule;
}

static int value_ended(reader *r) {
    if (!r->skipped_depth && (r->top->rule->item || r->top->member)) r->top->count++;
    return 1;
}

static int fail_type(reader *r, const cuzk_json_rule *rule, const char *found) {
    const char *wanted = rule->item                             ? "an array"
                         : rule->members || rule->takes_objects ? "an object"
                         : rule->scalar                         ? "a number or a string"
                                                                : "true or false";
    return fail_in(r, r->top, CUZK_FAIL(CUZK_ERR_INPUT, "found %s where %s belongs", found, wanted));
}

static int give_scalar(reader *r, const cuzk_json_rule *rule, void *target, cuzk_json_scalar value) {
    const cuzk_status status = rule->scalar(r->context, target, value);
    return status == CUZK_OK ? value_ended(r) : fail_in(r, r->top, status);
}

static int on_scalar(reader *r, cuzk_json_scalar value) {
    void *target;
    const cuzk_json_rule *rule = expect(r, &target);
    if (!rule) return value_ended(r);
    if (!rule->scalar || rule->takes_objects) return fail_type(r, rule, value.is_string ? "a string" : "a number");
    return give_scalar(r, rule, target, value);
}

/* Nearly all of a C1 output is bytes in arrays, ten million of them, so plain ones take a short cut. */
static bool store_plain_byte(reader *r, const char *digits, size_t length) {
    frame *f = r->top;
    if (f->rule->item != &cuzk_json_byte || f->count >= f->place.capacity || length > 3) return false;
    unsigned byte = 0;
    for (size_t i = 0; i < length; i++) {
        const unsigned digit = (unsigned)(digits[i] - '0');
        if (digit > 9) return false;
        byte = byte * 10 + digit;
    }
    if (byte > UINT8_MAX) return false;
    ((uint8_t *)f->place.base)[f->count++] = (uint8_t)byte;
    return true;
}

static int on_number(void *r, const char *digits, size_t length) {
    return store_plain_byte(r, digits, length) ||
           on_scalar(r, (cuzk_json_scalar){{(const uint8_t *)digits, length}, false});
}

static int on_string(void *r, const unsigned char *text, size_t length) {
    return on_scalar(r, (cuzk_json_scalar){{text, length}, true});
}

static int on_boolean(void *r, int value) {
    void *target;
    const cuzk_json_rule *rule = expect(r, &target);
    if (rule && rule != &cuzk_json_bool) return fail_type(r, rule, value ? "true" : "false");
    if (rule) *(bool *)target = value;
    return value_ended(r);
}

static int on_null(void *state) {
    reader *r = state;
    void *target;
    const cuzk_json_rule *rule = expect(r, &target);
    if (!rule) return value_ended(r);
    return r->top->rule->optional_members || fail_type(r, rule, "null");
}

static int on_begin(reader *r, bool is_array) {
    void *target;
    const cuzk_json_rule *rule = expect(r, &target);
    if (rule && rule->takes_objects && !is_array) {
        r->verbatim.rule = rule;
        r->verbatim.target = target;
        r->verbatim.start = r->piece + yajl_get_bytes_consumed(r->parser) - 1;
        rule = NULL;
    }
    if (!rule) {
        if (++r->skipped_depth <= MAX_SKIPPED_DEPTH) return 1;
        return fail_in(r, r->top, CUZK_FAIL(CUZK_ERR_INPUT, "values nest more than %d deep", MAX_SKIPPED_DEPTH));
    }
    if (is_array ? !rule->item : !rule->members) return fail_type(r, rule, is_array ? "an array" : "an object");
    if (r->top == &r->frames[MAX_RULE_DEPTH - 1])
        return fail_in(r, r->top, CUZK_FAIL(CUZK_ERR_INTERNAL, "the rules nest too deep"));
    const frame *parent = r->top;
    cuzk_json_place place = {target, rule->capacity,
                             parent->rule->item ? parent->count : (size_t)(parent->member - parent->rule->members)};
    const cuzk_status status = rule->begin ? rule->begin(r->context, &place) : CUZK_OK;
    if (status != CUZK_OK) return fail_in(r, r->top, status);
    *++r->top = (frame){.rule = rule, .target = target, .place = place};
    return 1;
}

static int on_begin_object(void *r) {
    return on_begin(r, false);
}

static int on_begin_array(void *r) {
    return on_begin(r, true);
}

static int on_key(void *state, const unsigned char *text, size_t length) {
    reader *r = state;
    if (r->skipped_depth) return 1;
    frame *f = r->top;
    const cuzk_bytes key = {text, length};
    for (unsigned i = 0; (f->member = &f->rule->members[i])->name; i++) {
        f->key = cuzk_json_equals(key, f->member->other_name) ? f->member->other_name : f->member->name;
        if (!cuzk_json_equals(key, f->key)) continue;
        if (f->seen >> i & 1) return fail_in(r, f, CUZK_FAIL(CUZK_ERR_INPUT, "is given twice"));
        f->seen |= 1U << i;
        return 1;
    }
    f->member = NULL;
    if (f->rule->other_key) f->rule->other_key(r->context, key);
    return 1;
}

static cuzk_status check_complete(void *context, const frame *f) {
    const cuzk_json_rule *rule = f->rule;
    if (rule->members && !rule->optional_members)
        for (unsigned i = 0; rule->members[i].name; i++)
            if (!(f->seen >> i & 1)) return CUZK_FAIL(CUZK_ERR_INPUT, "%s is missing", rule->members[i].name);
    if (rule->end) return rule->end(context, f->target, f->count);
    if (rule->item && f->count != f->place.capacity)
        return CUZK_FAIL(CUZK_ERR_INPUT, "has %zu items, not %zu", f->count, f->place.capacity);
    return CUZK_OK;
}

static int end_verbatim(reader *r) {
    const cuzk_json_rule *rule = r->verbatim.rule;
    const uint8_t *end = r->piece + yajl_get_bytes_consumed(r->parser);
    const cuzk_bytes text = {r->verbatim.start, (size_t)(end - r->verbatim.start)};
    r->verbatim.rule = NULL;
    return give_scalar(r, rule, r->verbatim.target, (cuzk_json_scalar){text, false});
}

static int on_end(void *state) {
    reader *r = state;
    if (r->skipped_depth) return --r->skipped_depth == 0 && r->verbatim.rule ? end_verbatim(r) : value_ended(r);
    const cuzk_status status = check_complete(r->context, r->top--);
    return status == CUZK_OK ? value_ended(r) : fail_in(r, r->top, status);
}

/* yajl never checks an allocation, so a failed one must not return to it. */
static void *resize(void *state, void *memory, size_t bytes) {
    void *moved = realloc(memory, bytes);
    if (!moved) longjmp(((reader *)state)->out_of_memory, 1);
    return moved;
}

static void *allocate(void *state, size_t bytes) {
    return resize(state, NULL, bytes);
}

static void release(void *state, void *memory) {
    (void)state;
    free(memory);
}

static cuzk_status fail_syntax(const reader *r, size_t offset) {
    unsigned char *why = yajl_get_error(r->parser, 0, NULL, 0);
    cuzk_error_set("is not valid JSON near byte %zu: %.*s", offset, (int)strcspn((char *)why, "\n"), (char *)why);
    yajl_free_error(r->parser, why);
    return CUZK_ERR_INPUT;
}

static cuzk_status parse(reader *r, cuzk_json_source next, void *source) {
    static const yajl_callbacks callbacks = {
        .yajl_null = on_null,
        .yajl_boolean = on_boolean,
        .yajl_number = on_number,
        .yajl_string = on_string,
        .yajl_start_map = on_begin_object,
        .yajl_map_key = on_key,
        .yajl_end_map = on_end,
        .yajl_start_array = on_begin_array,
        .yajl_end_array = on_end,
    };
    r->parser = yajl_alloc(&callbacks, &(yajl_alloc_funcs){allocate, resize, release, r}, r);
    for (size_t offset = 0, stalled = 0;;) {
        cuzk_bytes piece;
        CUZK_TRY(next(source, &piece));
        if (piece.length && stalled > MAX_SPLIT_TOKEN)
            return CUZK_FAIL(CUZK_ERR_INPUT, "has a token of over %d bytes near byte %zu", MAX_SPLIT_TOKEN, offset);
        r->progressed = false;
        r->piece = piece.data;
        const yajl_status parsed =
            piece.length ? yajl_parse(r->parser, piece.data, piece.length) : yajl_complete_parse(r->parser);
        if (parsed == yajl_status_error)
            return fail_syntax(r, offset + (piece.length ? yajl_get_bytes_consumed(r->parser) : 0));
        if (parsed != yajl_status_ok || piece.length == 0) return r->status;
        offset += piece.length;
        stalled = r->progressed ? 0 : stalled + piece.length;
    }
}

static cuzk_status parse_or_run_out(reader *r, cuzk_json_source next, void *source) {
    if (setjmp(r->out_of_memory)) return CUZK_OUT_OF_MEMORY();
    return parse(r, next, source);
}

cuzk_status cuzk_json_read_pieces(void *context, void *target, const cuzk_json_rule *rule, cuzk_json_source next,
                                  void *source) {
    const cuzk_json_rule whole_text = {.item = rule};
    reader r = {.context = context, .frames = {{.rule = &whole_text, .place = {.base = target, .capacity = 1}}}};
    r.top = r.frames;
    const cuzk_status status = parse_or_run_out(&r, next, source);
    if (r.parser) yajl_free(r.parser);
    return status;
}

cuzk_bytes cuzk_json_without_byte_order_mark(cuzk_bytes text) {
    const bool marked = text.length >= 3 && memcmp(text.data, "\xef\xbb\xbf", 3) == 0;
    return marked ? (cuzk_bytes){text.data + 3, text.length - 3} : text;
}

static cuzk_status give_all(void *source, cuzk_bytes *piece) {
    cuzk_bytes *text = source;
    *piece = *text;
    text->length = 0;
    return CUZK_OK;
}

cuzk_status cuzk_json_read(void *context, void *target, const cuzk_json_rule *rule, cuzk_bytes text) {
    text = cuzk_json_without_byte_order_mark(text);
    if (text.length == 0) return CUZK_FAIL(CUZK_ERR_INPUT, "is empty");
    return cuzk_json_read_pieces(context, target, rule, give_all, &text);
}
