/* A pass takes up to nine levels of the tree at once, in tiles that stay in a core's cache. */
#include "device/cpu/ntt.h"

#include "base/numbers.h"

/* With fewer levels than this, two passes could not both fill eight lanes. */
enum { MIN_LEVELS_OF_TWO_PASSES = 6, UNIT_VALUES = 1 << 14 };

typedef struct {
    const cuzk_kernels *kernels;
    cuzk_fr *values;
    unsigned log_size;
    cuzk_ntt_points points;
    bool inverse;
    cuzk_fr bit_twiddles[CUZK_MAX_LOG_NTT];           /* of the nodes 2^j */
    cuzk_fr factors[1 << (CUZK_MAX_TILE_LEVELS - 1)]; /* the twiddles of the first nodes */
    unsigned depth, levels;                           /* of the pass that is running */
} transform;

size_t cuzk_ntt_bytes(unsigned log_size) {
    return cuzk_min(cuzk_div_up((size_t)1 << log_size, UNIT_VALUES), CUZK_MAX_RUNNERS) * CUZK_TILE_SCRATCH_BYTES;
}

static cuzk_fr node_twiddle(const transform *ntt, size_t node) {
    cuzk_fr twiddle = CUZK_FR_ONE;
    for (; node; node &= node - 1)
        twiddle = cuzk_fr_mul(twiddle, ntt->bit_twiddles[__builtin_ctzll(node)]);
    return twiddle;
}

static void find_twiddles(transform *ntt) {
    cuzk_fr root = cuzk_fr_root_of_unity(CUZK_MAX_LOG_NTT + 1);
    if (ntt->inverse) root = cuzk_fr_inverse(root);
    for (unsigned bit = CUZK_MAX_LOG_NTT; bit-- > 0; root = cuzk_fr_mul(root, root))
        ntt->bit_twiddles[bit] = root;
    for (size_t node = 0; node < CUZK_COUNT_OF(ntt->factors); node++)
        ntt->factors[node] = node_twiddle(ntt, node);
}

/* For lanes that work on the blocks `block`, block + lane_step and so on. A node's twiddle is the square of that of
 * its first child. */
static void set_twiddles(const transform *ntt, void *scratch, size_t block, size_t lane_step) {
    cuzk_tile_twiddles twiddles = {.factors = ntt->factors};
    const size_t first_node = ((size_t)ntt->points << ntt->depth) + block;
    const cuzk_fr shared = node_twiddle(ntt, first_node << (ntt->levels - 1));
    for (size_t lane = 0; lane < ntt->kernels->tile_lanes; lane++) {
        cuzk_fr twiddle = cuzk_fr_mul(shared, node_twiddle(ntt, (lane * lane_step) << (ntt->levels - 1)));
        for (unsigned level = ntt->levels; level-- > 0; twiddle = cuzk_fr_mul(twiddle, twiddle))
            twiddles.first[level][lane] = twiddle;
    }
    ntt->kernels->set_twiddles(scratch, &twiddles, ntt->levels);
}

/* A strand is one lane's points. Lanes take neighbouring columns of one block, or in the last pass neighbouring
 * blocks. A transform of one pass has one strand, which all lanes repeat. */
static void run_strands(void *context, size_t first, size_t end, void *scratch) {
    const transform *ntt = context;
    const unsigned log_columns = ntt->log_size - ntt->depth - ntt->levels;
    const size_t columns = (size_t)1 << log_columns, block_size = columns << ntt->levels;
    const size_t lane_step = columns == 1 && ntt->depth > 0;
    cuzk_tile tile = {
        .row_stride = columns, .lane_stride = columns > 1 ? 1 : lane_step * block_size, .levels = ntt->levels};
    for (size_t strand = first; strand < end; strand += ntt->kernels->tile_lanes) {
        const size_t block = strand >> log_columns, column = strand & (columns - 1);
        if (strand == first || column == 0) set_twiddles(ntt, scratch, block, lane_step);
        tile.values = ntt->values + block * block_size + column;
        (ntt->inverse ? ntt->kernels->join_tile : ntt->kernels->split_tile)(scratch, &tile);
    }
}

static cuzk_status run_passes(const cuzk_operation *operation, transform *ntt) {
    const unsigned log_size = ntt->log_size;
    const unsigned passes =
        (unsigned)cuzk_max(cuzk_div_up(log_size, CUZK_MAX_TILE_LEVELS), log_size >= MIN_LEVELS_OF_TWO_PASSES ? 2 : 0);
    find_twiddles(ntt);
    for (unsigned step = 0; step < passes; step++) {
        const unsigned pass = ntt->inverse ? passes - 1 - step : step;
        ntt->depth = log_size * pass / passes;
        ntt->levels = log_size * (pass + 1) / passes - ntt->depth;
        const size_t strands = (size_t)1 << (log_size - ntt->levels);
        CUZK_TRY(cuzk_run_loop(
            operation, (cuzk_loop){strands, UNIT_VALUES >> ntt->levels, CUZK_TILE_SCRATCH_BYTES, run_strands, ntt}));
    }
    return CUZK_OK;
}

cuzk_status cuzk_ntt_evaluate(const cuzk_operation *operation, cuzk_fr *values, unsigned log_size,
                              cuzk_ntt_points points) {
    transform ntt = {.kernels = operation->kernels, .values = values, .log_size = log_size, .points = points};
    return run_passes(operation, &ntt);
}

cuzk_status cuzk_ntt_interpolate(const cuzk_operation *operation, cuzk_fr *values, unsigned log_size,
                                 cuzk_ntt_points points) {
    transform ntt = {
        .kernels = operation->kernels, .values = values, .log_size = log_size, .points = points, .inverse = true};
    return run_passes(operation, &ntt);
}

typedef struct {
    cuzk_fr *values;
    unsigned log_size;
} reordering;

static void swap_with_reversed(void *context, size_t first, size_t end, void *scratch) {
    (void)scratch;
    const reordering *job = context;
    for (size_t i = first; i < end; i++) {
        const size_t reversed = cuzk_reverse_bits(i, job->log_size);
        if (reversed <= i) continue;
        const cuzk_fr kept = job->values[i];
        job->values[i] = job->values[reversed];
        job->values[reversed] = kept;
    }
}

cuzk_status cuzk_ntt_reorder(const cuzk_operation *operation, cuzk_fr *values, unsigned log_size) {
    reordering job = {values, log_size};
    return cuzk_run_loop(operation, (cuzk_loop){(size_t)1 << log_size, UNIT_VALUES, 0, swap_with_reversed, &job});
}
