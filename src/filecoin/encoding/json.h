/* Reads JSON as a stream, straight into the caller's structures, by a table of rules. A failure's message starts with
 * the path of the value at fault, so the messages of hooks need not name it. */
#ifndef CUZK_FILECOIN_ENCODING_JSON_H
#define CUZK_FILECOIN_ENCODING_JSON_H

#include "base/status.h"
#include "filecoin/request.h"

#include <stdbool.h>

/* A number's digits or a string's content. It lasts only for the hook's call. */
typedef struct {
    cuzk_bytes text;
    bool is_string;
} cuzk_json_scalar;

/* Where the members or items of a value go. Items past the capacity are skipped, but counted. */
typedef struct {
    void *base;
    size_t capacity;
    size_t position; /* of the value itself: its index in its array, or that of its member in the rule */
} cuzk_json_place;

typedef struct cuzk_json_rule cuzk_json_rule;

typedef struct {
    const char *name;
    const cuzk_json_rule *rule;
    size_t offset;
    const char *other_name;
} cuzk_json_member;

/* A rule has a scalar hook, or members, or an item. Its value goes to the `target` that its parent's rule gives. */
struct cuzk_json_rule {
    cuzk_status (*scalar)(void *context, void *target, cuzk_json_scalar value);
    bool takes_objects; /* the hook gets an object as its whole text, which must lie in one piece */

    /* In place of all else: gives the rule for the value at this index of its array, or null to skip it. */
    const cuzk_json_rule *(*choose)(void *context, void **target, size_t index);

    const cuzk_json_member *members; /* at most 32, then one without a name */
    bool optional_members;           /* they may be absent or null */
    /* Hears of each key that no member has. Its value is skipped. */
    void (*other_key)(void *context, cuzk_bytes key);

    const cuzk_json_rule *item;
    size_t stride, capacity;

    /* May change the place, which starts as the target with the rule's capacity. */
    cuzk_status (*begin)(void *context, cuzk_json_place *place);
    /* Gets the number of items or members. Without it, an array must fill its capacity exactly. */
    cuzk_status (*end)(void *context, void *target, size_t count);
};

extern const cuzk_json_rule cuzk_json_u64;     /* to a uint64_t, as cuzk_json_to_unsigned reads it */
extern const cuzk_json_rule cuzk_json_bool;    /* true or false, to a bool */
extern const cuzk_json_rule cuzk_json_byte;    /* to a uint8_t */
extern const cuzk_json_rule cuzk_json_bytes32; /* an array of 32 bytes */

/* The `end` of an array of any length. */
cuzk_status cuzk_json_any_count(void *context, void *target, size_t count);

/* Any exact spelling of a whole number up to `most`, quoted or not: 1000, "1000", 1e3, 1000.0. */
cuzk_status cuzk_json_to_unsigned(uint64_t *number, cuzk_json_scalar value, uint64_t most);

bool cuzk_json_equals(cuzk_bytes text, const char *word);

/* The start of a sender's text, in printable ASCII, for messages. */
typedef struct {
    char text[72];
} cuzk_json_excerpt;
cuzk_json_excerpt cuzk_json_quote(cuzk_bytes text);

/* Gives the next piece of a text, and an empty one at its end. */
typedef cuzk_status (*cuzk_json_source)(void *source, cuzk_bytes *piece);

cuzk_status cuzk_json_read_pieces(void *context, void *target, const cuzk_json_rule *rule, cuzk_json_source next,
                                  void *source);

cuzk_bytes cuzk_json_without_byte_order_mark(cuzk_bytes text);

/* Reads a whole text, which may start with a byte-order mark. */
cuzk_status cuzk_json_read(void *context, void *target, const cuzk_json_rule *rule, cuzk_bytes text);

#endif
