#include "process.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* A shell's statuses for a program that is missing, and for one that a signal ended. */
enum { EXIT_NOT_FOUND = 127, EXIT_SIGNAL = 128 };

static struct list temporary_folders;
static volatile sig_atomic_t child, caught;

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    remove(path);
    return 0;
}

void remove_tree(const char *path) {
    enum { OPEN_FOLDERS = 8 };
    nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

static void clean_up(void) {
    for (size_t i = 0; i < temporary_folders.count; i++) {
        remove_tree(temporary_folders.items[i]);
    }
    if (caught) {
        signal(caught, SIG_DFL);
        raise(caught);
    }
}

static void pass_on(int number) {
    caught = number;
    if (child) {
        kill(child, number);
    }
}

static void arrange_clean_up(void) {
    static const int signals[] = {SIGHUP, SIGINT, SIGPIPE, SIGTERM};
    atexit(clean_up);
    for (size_t i = 0; i < LENGTH(signals); i++) {
        if (signal(signals[i], pass_on) == SIG_IGN) {
            signal(signals[i], SIG_IGN);
        }
    }
}

const char *temporary_path(const char *name) {
    if (!temporary_folders.count) {
        arrange_clean_up();
    }
    const char *parent = getenv("TMPDIR");
    parent = parent && *parent ? parent : P_tmpdir;
    const char *folder = mkdtemp(format("%s/uncanny-XXXXXX", parent));
    if (!folder) {
        fail(EXIT_FAILURE, "cannot make a temporary folder in %s: %s", parent, strerror(errno));
    }
    add(&temporary_folders, folder);
    return format("%s/%s", folder, name);
}

int run_program(const struct list *command, const char *input, const char *errors) {
    if (caught) {
        exit(EXIT_FAILURE);
    }
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    if (input) {
        posix_spawn_file_actions_addopen(&files, STDIN_FILENO, input, O_RDONLY, 0);
    }
    if (errors) {
        posix_spawn_file_actions_addopen(&files, STDERR_FILENO, errors, O_WRONLY | O_CREAT, 0600);
    }
    pid_t process = 0;
    const char *program = command->items[0];
    int error = posix_spawnp(&process, program, &files, NULL, (char **)command->items, environ);
    posix_spawn_file_actions_destroy(&files);
    if (error) {
        fail(EXIT_NOT_FOUND, "cannot run %s: %s", program, strerror(error));
    }
    child = process;
    if (caught) { /* It came before the handler knew the child. */
        pass_on(caught);
    }
    int status = 0;
    if (waitpid(process, &status, 0) < 0) {
        fail(EXIT_FAILURE, "cannot wait for %s: %s", program, strerror(errno));
    }
    child = 0;
    return WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_SIGNAL + WTERMSIG(status);
}
