#include "filecoin/opening.h"

#include <inttypes.h>

cuzk_status cuzk_opening_check(const cuzk_opening *opening, uint32_t node, cuzk_fr root, const char *root_name) {
    if (opening->index != node)
        return CUZK_FAIL(CUZK_ERR_INPUT, "opens node %" PRIu32 ", but the chain challenges node %" PRIu32,
                         opening->index, node);
    if (!cuzk_fr_equal(opening->root, root)) return CUZK_FAIL(CUZK_ERR_INPUT, "its root is not %s", root_name);
    return CUZK_OK;
}
