#include "filecoin/circuit_id.h"

#include "base/numbers.h"
#include "base/units.h"

#include <string.h>
#include <strings.h>

#define POREP_STEM(shape, hash)                                                                                        \
    "v28-stacked-proof-of-replication-merkletree-poseidon_hasher-" shape "-sha256_hasher-" hash
#define SNAP_STEM(shape, hash) "v28-empty-sector-update-merkletree-poseidon_hasher-" shape "-" hash
#define POST_STEM(shape, hash) "v28-proof-of-spacetime-fallback-merkletree-poseidon_hasher-" shape "-" hash

/* In the order of cuzk_circuit_index. */
static const cuzk_circuit_info circuits[CUZK_CIRCUITS] = {
    {"porep-2k",
     POREP_STEM("8-0-0", "032d3138d22506ec0082ed72b2dcba18df18477904e35bafee82b3793b06832f"),
     {"434fb1338ecfaf0f59256f30dde4968f", "QmWceMgnWYLopMuM4AoGMvGEau7tNe5UK83XFjH5V9B17h"},
     {"dc1ade9929ade1708238f155343044ac", "QmamahpFCstMUqHi2qGtVoDnRrsXhid86qsfvoyCTKJqHr"},
     2048,
     1},
    {"porep-8m",
     POREP_STEM("8-0-0", "ecd683648512ab1765faa2a5f14bab48f676e633467f0aa8aad4b55dcb0652bb"),
     {"09e612e4eeb7a0eb95679a88404f960c", "QmPXAPPuQtuQz7Zz3MHMAMEtsYwqM1o9H1csPLeiMUQwZH"},
     {"b687beb9adbd9dabe265a7e3620813e4", "QmYCuipFyvVW1GojdMrjK1JnMobXtT4zRCZs1CGxjizs99"},
     8 * CUZK_MIB,
     1},
    {"porep-512m",
     POREP_STEM("8-0-0", "6babf46ce344ae495d558e7770a585b2382d54f225af8ed0397b8be7c3fcd472"),
     {"6c77597eb91ab936c1cef4cf19eba1b3", "QmYBpTt7LWNAWr1JXThV5VxX7wsQFLd1PHrGYVbrU1EZjC"},
     {"065179da19fbe515507267677f02823e", "QmWionkqH2B6TXivzBSQeSyBxojaiAFbzhjtwYRrfwd8nH"},
     512 * CUZK_MIB,
     1},
    {"porep-32g",
     POREP_STEM("8-8-0", "82a357d2f2ca81dc61bb45f4a762807aedee1b0a53fd6c4e77b46a01bfef7820"),
     {"6a388072a518cf46ebd661f5cc46900a", "QmengpM684XLQfG8754ToonszgEg2bQeAGUan5uXTHUQzJ"},
     {"0c7b4aac1c40fdb7eb82bc355b41addf", "Qmf93EMrADXAK6CyiSfE8xx45fkMfR3uzKEPCvZC1n2kzb"},
     32 * CUZK_GIB,
     10},
    {"porep-64g",
     POREP_STEM("8-8-2", "96f1b4a04c5c51e4759bbf224bbc2ef5a42c7100f16ec0637123f16a845ddfb2"),
     {"1801f8a6e1b00bceb00cc27314bb5ce3", "QmS7ye6Ri2MfFzCkcUJ7FQ6zxDKuJ6J6B8k5PN7wzSR9sX"},
     {"a89884252c04c298d0b3c81bfd884164", "QmehSmC6BhrgRZakPDta2ewoH9nosNzdjCqQRXsNFNUkLN"},
     64 * CUZK_GIB,
     10},
    {"snap-2k",
     SNAP_STEM("8-0-0", "fb9e095bebdd77511c0269b967b4d87ba8b8a525edaa0e165de23ba454510194"),
     {"311f92a3e75036ced01b1c0025f1fa0c", "QmYM6Hg7mjmvA3ZHTsqkss1fkdyDju5dDmLiBZGJ5pz9y9"},
     {"eadad9784969890d30f2749708c79771", "QmaQsTLL3nc5dw6wAvaioJSBfd1jhQrA2o6ucFf7XeV74P"},
     2048,
     1},
    {"snap-8m",
     SNAP_STEM("8-0-0", "92180959e1918d26350b8e6cfe217bbdd0a2d8de51ebec269078b364b715ad63"),
     {"5aedd2cf3e5c0a15623d56a1b43110ad", "QmQiT4qBGodrVNEgVTDXxBNDdPbaD8Ag7Sx3ZTq1zHX79S"},
     {"abd80269054d391a734febdac0d2e687", "QmdcpKUQvHM8RFRVKbk1yHfEqMcBzhtFWKRp9SNEmWq37i"},
     8 * CUZK_MIB,
     4},
    {"snap-512m",
     SNAP_STEM("8-0-0", "61fa69f38b9cc771ba27b670124714b4ea77fbeae05e377fb859c4a43b73a30c"),
     {"c3ad7bb549470b82ad52ed070aebb4f4", "Qma5WL6abSqYg9uUQAZ3EHS286bsNsha7oAGsJBD48Bq2q"},
     {"994c5b7d450ca9da348c910689f2dc7f", "QmUa7f9JtJMsqJJ3s3ZXk6WyF4xJLE8FiqYskZGgk8GCDv"},
     512 * CUZK_MIB,
     16},
    {"snap-32g",
     SNAP_STEM("8-8-0", "3b7f44a9362e3985369454947bc94022e118211e49fd672d52bec1cbfd599d18"),
     {"1b3cfd761a961543f9eb273e435a06a2", "QmNPc75iEfcahCwNKdqnWLtxnjspUGGR4iscjiz3wP3RtS"},
     {"3a6941983754737fde880d29c7094905", "QmdFFUe1gcz9MMHc6YW8aoV48w4ckvcERjt7PkydQAMfCN"},
     32 * CUZK_GIB,
     16},
    {"snap-64g",
     SNAP_STEM("8-8-2", "102e1444a7e9a97ebf1e3d6855dcc77e66c011ea66f936d9b2c508f87f2f83a7"),
     {"1a392e7b759fb18e036c7559b5ece816", "QmUB6xTVjzBQGuDNeyJMrrJ1byk58vhPm8eY2Lv9pgwanp"},
     {"80e366df2f1011953c2d01c7b7c9ee8e", "Qmd794Jty7k26XJ8Eg4NDEks65Qk8G4GVfGkwqvymv8HAg"},
     64 * CUZK_GIB,
     16},
    {"wpost-2k",
     POST_STEM("8-0-0", "0170db1f394b35d995252228ee359194b13199d259380541dc529fb0099096b0"),
     {"7610b9f82bfc88405b7a832b651ce2f6", "QmVxjFRyhmyQaZEtCh7nk2abc7LhFkzhnRX4rcHqCCpikR"},
     {"0e0958009936b9d5e515ec97b8cb792d", "QmcS5JZs8X3TdtkEBpHAdUYjdNDqcL7fWQFtQz69mpnu2X"},
     2048,
     1},
    {"wpost-8m",
     POST_STEM("8-0-0", "5294475db5237a2e83c3e52fd6c2b03859a1831d45ed08c4f35dbf9a803165a9"),
     {"c49499bb76a0762884896f9683403f55", "QmdNEL2RtqL52GQNuj8uz6mVj5Z34NVnbaJ1yMyh1oXtBx"},
     {"34d4feeacd9abf788d69ef1bb4d8fd00", "QmUiVYCQUgr6Y13pZFr8acWpSM4xvTXUdcvGmxyuHbKhsc"},
     8 * CUZK_MIB,
     1},
    {"wpost-512m",
     POST_STEM("8-0-0", "0cfb4f178bbb71cf2ecfcd42accce558b27199ab4fb59cb78f2483fe21ef36d9"),
     {"1a7d4a9c8a502a497ed92a54366af33f", "QmUiRx71uxfmUE8V3H9sWAsAXoM88KR4eo1ByvvcFNeTLR"},
     {"4dae975de4f011f101f5a2f86d1daaba", "QmfCeddjFpWtavzfEzZpJfzSajGNwfL4RjFXWAvA9TSnTV"},
     512 * CUZK_MIB,
     1},
    {"wpost-32g",
     POST_STEM("8-8-0", "0377ded656c6f524f1618760bffe4e0a1c51d5a70c4509eedae8a27555733edc"),
     {"2cf49eb26f1fee94c85781a390ddb4c8", "QmaUmfcJt6pozn8ndq1JVBzLRjRJdHMTPd4foa8iw5sjBZ"},
     {"0f8ec542485568fa3468c066e9fed82b", "QmR9i9KL3vhhAqTBGj1bPPC7LvkptxrH9RvxJxLN1vvsBE"},
     32 * CUZK_GIB,
     1},
    {"wpost-64g",
     POST_STEM("8-8-2", "2627e4006b67f99cef990c0a47d5426cb7ab0a0ad58fc1061547bf2d28b09def"),
     {"3810b7780ac0e299b22ae70f1f94c9bc", "QmeAN4vuANhXsF8xP2Lx5j2L6yMSdogLzpcvqCJThRGK1V"},
     {"59d2bf1857adc59a4f08fcf2afaa916b", "QmWV8rqZLxs1oQN9jxNWmnT1YdgLwCcscv94VARrhHf1T7"},
     64 * CUZK_GIB,
     1},
    {"winning-2k",
     POST_STEM("8-0-0", "3ea05428c9d11689f23529cde32fd30aabd50f7d2c93657c1d3650bca3e8ea9e"),
     {"82c88066be968bb550a05e30ff6c2413", "QmcSTqDcFVLGGVYz1njhUZ7B6fkKtBumsLUwx4nkh22TzS"},
     {"ffd79788d614d27919ae5bd2d94eacb6", "QmSTCXF2ipGA3f6muVo6kHc2URSx6PzZxGUqu7uykaH5KU"},
     2048,
     1},
    {"winning-8m",
     POST_STEM("8-0-0", "50c7368dea9593ed0989e70974d28024efa9d156d585b7eea1be22b2e753f331"),
     {"700171ecf7334e3199437c930676af82", "QmU9SBzJNrcjRFDiFc4GcApqdApN6z9X7MpUr66mJ2kAJP"},
     {"79ebb55f56fda427743e35053edad8fc", "QmbmUMa3TbbW3X5kFhExs6WgC4KeWT18YivaVmXDkB6ANG"},
     8 * CUZK_MIB,
     1},
    {"winning-512m",
     POST_STEM("8-0-0", "7d739b8cf60f1b0709eeebee7730e297683552e4b69cab6984ec0285663c5781"),
     {"827359440349fe8f5a016e7598993b79", "QmVgCsJFRXKLuuUhT3aMYwKVGNA9rDeR6DCrs7cAe8riBT"},
     {"bd2cd62f65c1ab84f19ca27e97b7c731", "QmfA31fbCWojSmhSGvvfxmxaYCpMoXP95zEQ9sLvBGHNaN"},
     512 * CUZK_MIB,
     1},
    {"winning-32g",
     POST_STEM("8-8-0", "559e581f022bb4e4ec6e719e563bf0e026ad6de42e56c18714a2c692b1b88d7e"),
     {"d84f79a16fe40e9e25a36e2107bb1ba0", "Qmdtczp7p4wrbDofmHdGhiixn9irAcN77mV9AEHZBaTt1i"},
     {"fc02943678dd119e69e7fab8420e8819", "QmZCvxKcKP97vDAk8Nxs9R1fWtqpjQrAhhfXPoCi1nkDoF"},
     32 * CUZK_GIB,
     1},
    {"winning-64g",
     POST_STEM("8-8-2", "b62098629d07946e9028127e70295ed996fe3ed25b0f9f88eb610a0ab4385a3c"),
     {"2170a91ad5bae22ea61f2ea766630322", "QmVkrXc1SLcpgcudK5J25HH93QvR9tNsVhVTYHm5UymXAz"},
     {"6d3789148fb6466d07ee1e24d6292fd6", "QmbfQjPD7EpzjhWGmvWAsyN2mAZ4PcYhsf3ujuhU9CSuBm"},
     64 * CUZK_GIB,
     1},
};

const cuzk_circuit_info *cuzk_circuit_describe(cuzk_circuit_id id) {
    return &circuits[cuzk_circuit_index(id)];
}

bool cuzk_circuit_has_size(cuzk_circuit_id id, const char *size) {
    uint64_t bytes = 0;
    return cuzk_parse_size(&bytes, size) == CUZK_OK && bytes == cuzk_circuit_describe(id)->sector_bytes;
}

cuzk_status cuzk_circuit_parse(cuzk_circuit_id *id, const char *name) {
    for (unsigned i = 0; i < CUZK_CIRCUITS; i++) {
        const size_t kind_and_hyphen = strcspn(circuits[i].name, "-") + 1;
        if (strncasecmp(name, circuits[i].name, kind_and_hyphen) != 0) continue;
        if (!cuzk_circuit_has_size(cuzk_circuit_at(i), name + kind_and_hyphen)) continue;
        *id = cuzk_circuit_at(i);
        return CUZK_OK;
    }
    return CUZK_FAIL(
        CUZK_ERR_INPUT,
        "unknown circuit \"%.64s\": a circuit is porep, snap, wpost or winning, a hyphen, and 2k, 8m, 512m, 32g or 64g",
        name);
}

const char *cuzk_size_name(cuzk_size size) {
    static const char *const names[CUZK_SIZES] = {"2KiB", "8MiB", "512MiB", "32GiB", "64GiB"};
    return names[size];
}
