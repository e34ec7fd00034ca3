/* Proves a request file in this process, verifies the proof and prints it.
 *
 *     cc prove.c $(pkg-config --cflags --libs cuzk) -o prove
 *     cuzk setup wpost-2k --params keys && cuzk sample wpost-2k -o request.json
 *     ./prove request.json srs.param_cache=keys srs.allow_dev_params=true gpus.backend=auto
 */
#include <cuzk.h>

#include <stdio.h>
#include <stdlib.h>

static char *read_file(const char *path, size_t *length) {
    FILE *file = fopen(path, "rb");
    if (!file) return NULL;
    const long size = fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
    char *text = size >= 0 && fseek(file, 0, SEEK_SET) == 0 ? malloc((size_t)size + 1) : NULL;
    if (text) *length = fread(text, 1, (size_t)size, file);
    fclose(file);
    return text;
}

int main(int argc, char **argv) {
    if (argc < 2) {
        fprintf(stderr, "usage: %s REQUEST.json [KEY=VALUE...]\n", argv[0]);
        return 2;
    }
    size_t request_length = 0;
    char *request = read_file(argv[1], &request_length);
    if (!request) {
        perror(argv[1]);
        return 2;
    }

    cuzk_context *context = NULL;
    uint8_t *proof = NULL;
    size_t proof_length = 0;
    bool accepted = false;
    cuzk_error *error = cuzk_open(&context, (const char *const *)argv + 2, (size_t)argc - 2);
    if (!error) error = cuzk_prove(context, &proof, &proof_length, CUZK_REQUEST_JSON, request, request_length);
    if (!error)
        error = cuzk_verify(context, &accepted, CUZK_REQUEST_JSON, request, request_length, proof, proof_length);

    if (error) {
        fprintf(stderr, "error: %s\n", cuzk_error_text(error));
    } else {
        printf("%s ", accepted ? "valid" : "invalid");
        for (size_t i = 0; i < proof_length; i++)
            printf("%02x", proof[i]);
        putchar('\n');
    }
    cuzk_error_free(error);
    cuzk_close(context);
    free(proof);
    free(request);
    return accepted ? 0 : 1;
}
