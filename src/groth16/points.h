/* Points as key files hold them: uncompressed and big-endian, in as many bytes as they take in memory. */
#ifndef CUZK_GROTH16_POINTS_H
#define CUZK_GROTH16_POINTS_H

#include "device/device.h"

/* Null for a finite point of the curve; else what is wrong, worded to follow the point's name. The subgroup is not
 * checked: that takes hundreds of times as long. */
const char *cuzk_point_decode(cuzk_group group, void *point, const uint8_t *bytes);

void cuzk_point_encode(cuzk_group group, uint8_t *bytes, const void *point);

#endif
