#include "seeds.h"

#define SECTOR_REF "{\"ID\":{\"Miner\":1000,\"Number\":1},\"ProofType\":5}"
#define CID "{\"/\":\"bagboea4b5abcaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa\"}"
#define SECTORS                                                                                                        \
    "[{\"SealProof\":5,\"SectorNumber\":1,\"SealedCID\":" CID ",\"Challenge\":[1,2,3,4,5,6,7,8,9,10],\"Update\":true}" \
    "]"

static void seed_call(const char *method, const char *parameters) {
    FILE *file = begin_seed("lotus", method, "");
    fprintf(file, "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"Filecoin.%s\",\"params\":[%s]", method, parameters);
    end_seed(file, (cuzk_bytes){(const uint8_t *)"}", 1});
}

void seed_lotus(void) {
    seed_call("Session", "");
    seed_call("SealCommit2", SECTOR_REF ",\"e30=\"");
    seed_call("ProveReplicaUpdate2", SECTOR_REF "," CID "," CID "," CID ",[\"AAAA\"]");
    seed_call("GenerateWindowPoSt", "10,1000," SECTORS ",0,\"AAAA\"");
    seed_call("GenerateWinningPoSt", "0,1000," SECTORS ",\"AAAA\"");
}
