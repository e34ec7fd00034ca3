#include "circuits/plain_hasher.h"

#include "support/plain_ifma.h"

#include "crypto/vector/poseidon_lanes.h"

const cuzk_hasher plain_ifma_hasher = {trace_lanes};
