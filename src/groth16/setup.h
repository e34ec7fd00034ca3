/* Development keys. They follow from the circuit and the seed alone, so anyone who knows the seed can forge proofs.
 * The run's checkpoint is called between batches. */
#ifndef CUZK_GROTH16_SETUP_H
#define CUZK_GROTH16_SETUP_H

#include "device/key.h"
#include "groth16/vk.h"

/* Fills all empty room of a key and of its image, which has no file; between them they must have room for every point.
 * One call at a time for an image. The key is a derived one if its circuit is. */
cuzk_status cuzk_setup_key(const cuzk_run *run, cuzk_device_key *key, cuzk_vk **vk, uint64_t seed);

/* The verifying key alone, for a small part of the work. */
cuzk_status cuzk_setup_vk(const cuzk_run *run, cuzk_device *device, cuzk_vk **vk, const cuzk_circuit *circuit,
                          uint64_t seed);

/* Writes both files or neither; with a null `params_path`, only the .vk. If a name is taken, that is CUZK_ERR_INPUT,
 * before any work. The directories must exist. */
cuzk_status cuzk_setup_files(const cuzk_run *run, cuzk_device *device, const cuzk_circuit *circuit, uint64_t seed,
                             const char *params_path, const char *vk_path);

/* The file that deriving would make of those. If the name is taken, that is CUZK_ERR_INPUT, before any work. */
cuzk_status cuzk_setup_derived_file(const cuzk_run *run, cuzk_device *device, const cuzk_circuit *derived,
                                    uint64_t seed, const char *path);

/* The host memory that any of them holds at most while it runs. */
uint64_t cuzk_setup_bytes(const cuzk_workers *workers, const cuzk_circuit *circuit);

#endif
