/* Who may talk to whom. A fleet has its own certificate authority. Workers get certificates that are good only for
 * servers, and HAProxy and the manager share the only one that is good for a client. */
#ifndef CUZK_FLEET_IDENTITY_H
#define CUZK_FLEET_IDENTITY_H

#include "fleet/config.h"

/* In the state folder. */
#define CUZK_AUTHORITY_FILE "authority.crt"
#define CUZK_CLIENT_FILE "client.pem"
#define CUZK_TOKEN_FILE "token"

typedef struct {
    char text[PATH_MAX];
} cuzk_state_path;

cuzk_state_path cuzk_state_file(const char *folder, const char *name);

typedef struct {
    char text[65];
} cuzk_token;

/* Makes those of the fleet's secrets that are missing. The caller holds the state's lock. */
cuzk_status cuzk_identity_prepare(const cuzk_fleet *fleet);

/* The token for calls to the manager that change anything. */
cuzk_status cuzk_operator_token(cuzk_token *token, const cuzk_fleet *fleet);

/* The token that opens one worker's reports. It follows from the label, and tells nothing of any other. */
cuzk_status cuzk_worker_token(cuzk_token *token, const cuzk_fleet *fleet, const char *label);

/* Whether an Authorization header, which may be null, bears the token. */
bool cuzk_token_matches(const cuzk_token *token, const char *header);

/* The fleet's label, a hyphen and random digits. */
cuzk_status cuzk_label_new(char label[CUZK_TEXT_BYTES], const cuzk_fleet *fleet);
bool cuzk_label_is_ours(const cuzk_fleet *fleet, const char *label);

/* What a worker gets in its environment. The PEM files travel as hex, which nothing on the way will reformat. */
#define CUZK_TOKEN_VARIABLE "CUZK_WORKER_TOKEN"
#define CUZK_IDENTITY_VARIABLE "CUZK_WORKER_IDENTITY"
#define CUZK_AUTHORITY_VARIABLE "CUZK_WORKER_AUTHORITY"
typedef struct {
    cuzk_token token;
    char identity[4096], authority[4096];
} cuzk_credentials;

cuzk_status cuzk_credentials_new(cuzk_credentials *credentials, const cuzk_fleet *fleet, const char *label);

/* The service may cut a long value, so those two go in pieces: VARIABLE, VARIABLE_1, VARIABLE_2 and so on. */
enum { CUZK_PIECE_CHARACTERS = 240 };
typedef struct {
    char text[64];
} cuzk_variable_name;

cuzk_variable_name cuzk_piece_name(const char *variable, size_t index);

#endif
