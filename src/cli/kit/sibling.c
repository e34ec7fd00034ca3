#include "cli/kit/sibling.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

cuzk_status cuzk_sibling_find(cuzk_path *path, const char *name) {
    cuzk_path own = {""};
    if (readlink("/proc/self/exe", own.text, sizeof own.text - 1) < 0)
        return CUZK_FAIL(CUZK_ERR_IO, "cannot find %s: /proc/self/exe: %m", name);
    CUZK_TRY(cuzk_path_format(path, "%s/%s", dirname(own.text), name));
    if (access(path->text, X_OK) == 0) return CUZK_OK;
    return CUZK_FAIL(CUZK_ERR_NOT_FOUND, "this command needs the program %s, which comes with cuzk: %m", path->text);
}

static int spawn(pid_t *child, char *const *words, int output) {
    posix_spawn_file_actions_t actions;
    int error = posix_spawn_file_actions_init(&actions);
    if (error) return error;
    error = posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    if (!error) error = posix_spawn(child, words[0], &actions, NULL, words, environ);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

/* The text goes through this process, so that a reader who leaves early is no failure of the child. */
cuzk_status cuzk_sibling_print(const char *name, const char *command) {
    cuzk_path path;
    const cuzk_status found = cuzk_sibling_find(&path, name);
    if (found != CUZK_OK) return found == CUZK_ERR_NOT_FOUND ? CUZK_OK : found;
    int ends[2], outcome = 0;
    if (pipe2(ends, O_CLOEXEC) != 0) return CUZK_FAIL(CUZK_ERR_IO, "cannot run %s: %m", path.text);
    pid_t child = 0;
    const int error = spawn(&child, (char *[]){path.text, (char *)command, NULL}, ends[1]);
    close(ends[1]);
    char text[4096];
    for (ssize_t size; (size = read(ends[0], text, sizeof text)) > 0;)
        fwrite(text, 1, (size_t)size, stdout);
    close(ends[0]);
    errno = error;
    if (error || waitpid(child, &outcome, 0) < 0) return CUZK_FAIL(CUZK_ERR_IO, "cannot run %s: %m", path.text);
    return outcome == 0 ? CUZK_OK : CUZK_FAIL(CUZK_ERR_IO, "'%s %s' failed", path.text, command);
}

cuzk_status cuzk_sibling_describe_all(void (*put)(const cuzk_command *), const char *part) {
    for (const cuzk_command *const *command = cuzk_commands; *command; command++) {
        if ((*command)->summary) put(*command);
        if ((*command)->program) CUZK_TRY(cuzk_sibling_print((*command)->program, part));
    }
    return CUZK_OK;
}
