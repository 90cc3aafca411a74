/* `uncanny test`, which is written in Python: its formulas are NumPy's. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "commands.h"
#include "memory.h"

/* Python would look for modules in the current folder first. */
static const char script[] =
    "import sys\n"
    "sys.path = [folder for folder in sys.path if folder]\n"
    "try:\n"
    "    from uncanny.cases.command import main\n"
    "except ImportError as error:\n"
    "    sys.exit(f'uncanny: test: {sys.executable} needs the package uncanny-cann: {error}')\n"
    "main(sys.argv[1:])\n";

int run_test(char **words) {
    enum { OWN = 3 };
    size_t count = 0;
    while (words[count]) {
        count++;
    }
    char **command = allocate(OWN + count + 1, sizeof *command);
    memcpy(command, (const char *[OWN]){"python3", "-c", script}, OWN * sizeof *command);
    memcpy(command + OWN, words, (count + 1) * sizeof *command);
    execvp(command[0], command);
    fail(EXIT_FAILURE, "test: cannot run python3: %s", strerror(errno));
}
