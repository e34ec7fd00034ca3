#include "lotus/call.h"

#include "net/json.h"

void cuzk_lotus_write_sector_id(yajl_gen json, const char *key, uint64_t miner_id, uint64_t number) {
    cuzk_json_object(json, key);
    cuzk_json_unsigned(json, "Miner", miner_id);
    cuzk_json_unsigned(json, "Number", number);
    yajl_gen_map_close(json);
}

void cuzk_lotus_write_call_id(yajl_gen json, const char *key, const cuzk_lotus_call_id *id) {
    cuzk_json_object(json, key);
    cuzk_lotus_write_sector_id(json, "Sector", id->miner_id, id->sector_number);
    cuzk_json_text(json, "ID", id->uuid);
    yajl_gen_map_close(json);
}

void cuzk_lotus_write_sector(yajl_gen json, const char *key, const cuzk_lotus_sector *sector) {
    cuzk_json_object(json, key);
    cuzk_json_unsigned(json, "SealProof", sector->seal_type);
    cuzk_json_unsigned(json, "SectorNumber", sector->challenged.number);
    cuzk_json_object(json, "SealedCID");
    cuzk_json_text(json, "/", sector->sealed.text);
    yajl_gen_map_close(json);
    cuzk_json_list(json, "Challenge");
    for (size_t n = 0; n < sector->challenge_count; n++)
        cuzk_json_unsigned(json, NULL, sector->challenged.nodes[n]);
    yajl_gen_array_close(json);
    cuzk_json_flag(json, "Update", sector->is_updated);
    yajl_gen_map_close(json);
}
