/* Takes each of its arguments as a step. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "command_rules.h"

static volatile int after_call; /* keeps a last call from becoming a jump */

__attribute__((noinline)) static void wrapper(void) {
    spill("wrapped", NULL); // @wrapper
    after_call = 0;
}

__attribute__((always_inline)) static inline void inlined(void) {
    spill("inlined", NULL); // @inlined
    after_call = 0;
}

static void *hammer(void *unused) {
    for (int i = 0; i < 100000; i++) {
        spill("again", NULL); // @hammer
    }
    return unused;
}

static void hammer_in_threads(void) {
    pthread_t threads[4];
    for (int i = 0; i < 4; i++) {
        pthread_create(&threads[i], NULL, hammer, NULL);
    }
    for (int i = 0; i < 4; i++) {
        pthread_join(threads[i], NULL);
    }
}

static void leave_quietly(int number) {
    (void)number;
    _exit(0);
}

int main(int count, char **words) {
    for (int i = 1; i < count; i++) {
        const char *step = words[i];
        if (strcmp(step, "spill") == 0) {
            const void *earlier = take_place(); // @earlier
            spill(words[++i], earlier);         // @spill
        } else if (strcmp(step, "smell") == 0) {
            smell(words[++i], 1);
        } else if (strcmp(step, "nowhere") == 0) {
            smell(NULL, 0);
        } else if (strcmp(step, "flood") == 0) {
            for (int line = 1; line <= 70000; line++) {
                smell("flood.cpp", line);
            }
        } else if (strcmp(step, "callers") == 0) {
            wrapper(); // @first
            wrapper(); // @second
            inlined(); // @third
        } else if (strcmp(step, "copies") == 0) {
            spill("copy", NULL), spill("copy", NULL);
        } else if (strcmp(step, "threads") == 0) {
            hammer_in_threads();
        } else if (strcmp(step, "fork") == 0) {
            fork();
            wait(NULL);
        } else if (strcmp(step, "close") == 0) {
            for (int file = 3; file < 100; file++) {
                close(file);
            }
            after_call = chdir("/");
        } else if (strcmp(step, "trap") == 0) {
            report_faults();
            volatile int *shut = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
            *shut = 1; // @trap
        } else if (strcmp(step, "polite") == 0) {
            signal(SIGTERM, leave_quietly);
        } else if (strcmp(step, "hang") == 0) {
            sleep(60);
        } else if (strcmp(step, "kill") == 0) {
            raise(SIGKILL);
        } else {
            return (int)strtol(step, NULL, 10);
        }
    }
    return 0;
}
