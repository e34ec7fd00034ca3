#include "lotus/api_info.h"

#include "base/file.h"
#include "base/numbers.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define VARIABLE "MINER_API_INFO"

bool cuzk_token_is_well_formed(const char *token) {
    for (const char *each = token; *each; each++)
        if (!isalnum((unsigned char)*each) && !strchr("-._~+/=", *each)) return false;
    return *token && strlen(token) < CUZK_TOKEN_BYTES;
}

void cuzk_token_blot_out(char *text, const char *token) {
    for (char *found; (found = strstr(text, token));)
        memset(found, '*', strlen(token));
}

static bool is_one_of(const char *word, const char *const *list) {
    while (word && *list && strcmp(word, *list) != 0)
        list++;
    return word && *list;
}

/* Rewrites a multiaddress as a URL. */
static cuzk_status read_multiaddress(char *url, size_t room, char *text) {
    char *rest = NULL;
    const char *network = strtok_r(text, "/", &rest), *host = strtok_r(NULL, "/", &rest);
    const char *transport = strtok_r(NULL, "/", &rest), *port = strtok_r(NULL, "/", &rest);
    const char *protocol = strtok_r(NULL, "/", &rest);
    const bool secure = is_one_of(protocol, (const char *const[]){"https", "wss", "tls", NULL});
    if (!port || !is_one_of(network, (const char *const[]){"ip4", "ip6", "dns", "dns4", "dns6", NULL}) ||
        strcmp(transport, "tcp") != 0 ||
        (protocol && !secure && !is_one_of(protocol, (const char *const[]){"http", "ws", NULL})))
        return CUZK_FAIL(CUZK_ERR_INPUT, "the address is not of the form /ip4/HOST/tcp/PORT/http");
    const bool bracketed = strcmp(network, "ip6") == 0;
    snprintf(url, room, "http%s://%s%s%s:%s", secure ? "s" : "", bracketed ? "[" : "", host, bracketed ? "]" : "",
             port);
    return CUZK_OK;
}

static bool skip_prefix(char **text, const char *prefix) {
    const bool found = strncmp(*text, prefix, strlen(prefix)) == 0;
    if (found) *text += strlen(prefix);
    return found;
}

static cuzk_status read_address(cuzk_url *url, char *text) {
    char spelt[1024];
    if (text[0] == '/')
        CUZK_TRY(read_multiaddress(spelt, sizeof spelt, text));
    else if (skip_prefix(&text, "ws"))
        snprintf(spelt, sizeof spelt, "http%s", text);
    else
        snprintf(spelt, sizeof spelt, "%s", text);
    CUZK_TRY(cuzk_url_parse(url, spelt));
    char *suffix = strstr(url->path, "/rpc/v0");
    if (suffix && !suffix[strlen("/rpc/v0")]) *suffix = 0;
    return CUZK_OK;
}

static cuzk_status add_miner(cuzk_api_infos *infos, char *text) {
    if (infos->count == CUZK_MAX_MINERS)
        return CUZK_FAIL(CUZK_ERR_INPUT, "there are more than %d miners", CUZK_MAX_MINERS);
    cuzk_api_info *info = &infos->at[infos->count];
    char *colon = strchr(text, ':');
    if (strstr(text, "_API_INFO="))
        return CUZK_FAIL(CUZK_ERR_INPUT, "this is another variable than " VARIABLE ", such as the chain node's");
    if (!colon || text[0] == '/' || strncmp(colon, "://", 3) == 0)
        return CUZK_FAIL(CUZK_ERR_INPUT,
                         "this is not TOKEN:ADDRESS, as `lotus-miner auth api-info --perm admin` gives");
    *colon = 0;
    if (!cuzk_token_is_well_formed(text))
        return CUZK_FAIL(CUZK_ERR_INPUT, "the token is empty or too long, or has a character that no token has");
    memcpy(info->token, text, strlen(text) + 1);
    CUZK_TRY(read_address(&info->url, colon + 1));
    const cuzk_address_text address = cuzk_address_format(&info->url.address);
    for (const cuzk_api_info *other = infos->at; other < info; other++)
        if (strcmp(cuzk_address_format(&other->url.address).text, address.text) == 0 &&
            strcmp(other->url.path, info->url.path) == 0)
            return CUZK_FAIL(CUZK_ERR_INPUT, "the miner at %s is listed twice", address.text);
    infos->count++;
    return CUZK_OK;
}

static cuzk_status read_line(cuzk_api_infos *infos, char *line) {
    static const char separators[] = " \t\r,\"'";
    char *rest = NULL;
    for (char *word = strtok_r(line, separators, &rest); word && *word != '#';
         word = strtok_r(NULL, separators, &rest)) {
        skip_prefix(&word, VARIABLE);
        skip_prefix(&word, "=");
        if (*word && strcmp(word, "export") != 0) CUZK_TRY(add_miner(infos, word));
    }
    return CUZK_OK;
}

cuzk_status cuzk_api_infos_parse(cuzk_api_infos *infos, char *text) {
    infos->count = 0;
    skip_prefix(&text, "\xef\xbb\xbf");
    for (unsigned number = 1; text; number++)
        if (read_line(infos, strsep(&text, "\n")) != CUZK_OK)
            return CUZK_FAIL_WITHIN(CUZK_ERR_INPUT, "line %u", number);
    return infos->count ? CUZK_OK : CUZK_FAIL(CUZK_ERR_INPUT, "no miner is named");
}

static cuzk_status read_text(char **text, const char *path) {
    if (!*path) {
        const char *value = getenv(VARIABLE);
        if (!value) return CUZK_FAIL(CUZK_ERR_INPUT, "to join Lotus, set " VARIABLE " or lotus.api_info_file");
        return (*text = strdup(value)) ? CUZK_OK : CUZK_OUT_OF_MEMORY();
    }
    size_t length;
    if (strstr(path, ":/"))
        return CUZK_FAIL(CUZK_ERR_INPUT,
                         "lotus.api_info_file must name a file that holds the text, and not be the text");
    CUZK_TRY(cuzk_file_read((uint8_t **)text, &length, path, CUZK_MIB));
    return strlen(*text) == length ? CUZK_OK : CUZK_FAIL(CUZK_ERR_INPUT, "%s is not UTF-8 text", path);
}

cuzk_status cuzk_api_infos_read(cuzk_api_infos *infos, const char *path) {
    char *text = NULL;
    cuzk_status status = read_text(&text, path);
    if (status == CUZK_OK && (status = cuzk_api_infos_parse(infos, text)) != CUZK_OK)
        cuzk_error_prefix("%s", *path ? path : VARIABLE);
    free(text);
    return status;
}
