/* The `uncanny` command. It finds its SDK from its own path, so a moved SDK still works. */
#include <dlfcn.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <acl/acl.h>
#include <uncanny/uncanny.h>

#include "commands.h"
#include "memory.h"
#include "text.h"
#include "toolkit.h"

static const char usage[] =
    "Usage: uncanny COMMAND [ARGUMENTS]\n"
    "\n"
    "  info       Show the version, back end, instruction set, threads, chip and HCCL\n"
    "  env        Print the lines that select this SDK: eval \"$(uncanny env)\"\n"
    "  new NAME [--template relu|sigmoid|tanh|reduce|matmul]\n"
    "             Write an Ascend C kernel project into ./NAME\n"
    "  cc [--compiler PROGRAM] [--launchers FOLDER] ARGUMENTS\n"
    "             Run the C++ compiler ($CXX, or c++), with <<<>>>, the SDK's headers and its\n"
    "             library. --launchers writes aclrtlaunch_KERNEL.h for ACLRT_LAUNCH_KERNEL\n"
    "  check [--json FILE] [--sarif FILE] [--ignore NAME|FILE]... [--pedantic] -- PROGRAM "
    "[ARGUMENTS]\n"
    "             Run a program, and explain its races and other mistakes. Build it with -g.\n"
    "             --pedantic reports also what only older releases forbid\n"
    "  profile -- PROGRAM [ARGUMENTS]\n"
    "             Run a program, and show its time and bandwidth by operator and kernel\n"
    "  test [CASES.csv] [--report FILE] [--seed N]\n"
    "             Run ATB cases, by default Uncanny's own, and compare each with its formula\n"
    "  --version  Show the version\n"
    "  --help     Show this text\n";

static void show_help(void) {
    fputs(usage, stdout);
}

static void show_version(void) {
    printf("uncanny %s\n", uncannyGetVersion());
}

static const char *setting(const char *name) {
    const char *value = NULL;
    if (uncannyGetSetting(name, &value) != ACL_SUCCESS) {
        exit(EXIT_FAILURE); /* The library has said why. */
    }
    return value;
}

static const char *state_of_hccl(void) {
    const char *plug_in = format("%s/lib64/libuncanny_gloo.so", toolkit_folder());
    if (access(plug_in, F_OK) != 0) {
        return "missing: this SDK was built without Gloo; install libgloo-dev, and build it again";
    }
    return dlopen(plug_in, RTLD_NOW) ? "over Gloo" : format("missing: %s", dlerror());
}

static void show_info(void) {
    const char *backend = setting("backend");
    printf("version:         %s\n", uncannyGetVersion());
    printf("back end:        %s\n", backend);
    printf("instruction set: %s\n", setting("isa"));
    printf("threads:         %s\n", setting("threads"));
    printf("chip:            %s\n", setting("soc"));
    printf("devices:         %s\n", setting("devices"));
    printf("device memory:   %llu MiB\n", strtoull(setting("memory"), NULL, 10) >> 20);
    printf("toolkit:         %s\n", toolkit_folder());
    printf("HCCL:            %s\n", state_of_hccl());
}

static const char *script_of(const char *part) {
    const char *prefix = dirname(dirname(format("%s", toolkit_folder())));
    const char *script = format("%s/%s/set_env.sh", prefix, part);
    if (access(script, R_OK) != 0) {
        fail(EXIT_FAILURE, "env: this program is not in an installed SDK: %s is missing", script);
    }
    return shell_quote(script);
}

static void show_env(void) {
    /* The semicolon serves those who leave out the quotes of eval "$(uncanny env)". */
    printf(". %s;\n. %s\n", script_of("ascend-toolkit"), script_of("nnal/atb"));
}

static const struct command {
    const char *name;
    void (*show)(void); /* for those that take no arguments */
    int (*run)(char **words);
} commands[] = {
    {"info", .show = show_info}, {"env", .show = show_env},
    {"new", .run = run_new},     {"cc", .run = run_cc},
    {"check", .run = run_check}, {"profile", .run = run_profile},
    {"test", .run = run_test},   {"--help", .show = show_help},
    {"-h", .show = show_help},   {"--version", .show = show_version},
};

static int dispatch(const struct command *command, char **words) {
    bool asks_help = words[0] && (equal(words[0], "--help") || equal(words[0], "-h"));
    if (asks_help) {
        show_help();
    } else if (command->run) {
        return command->run(words);
    } else if (words[0]) {
        fail(EXIT_USAGE, "%s takes no arguments, but was given '%s'", command->name, words[0]);
    } else {
        command->show();
    }
    return EXIT_SUCCESS;
}

int main(int count, char **words) {
    if (count < 2) {
        fputs(usage, stderr);
        return EXIT_USAGE;
    }
    for (size_t i = 0; i < LENGTH(commands); i++) {
        if (equal(words[1], commands[i].name)) {
            int status = dispatch(&commands[i], words + 2);
            if (fflush(stdout) != 0 || ferror(stdout)) {
                fail(EXIT_FAILURE, "cannot write to the standard output");
            }
            return status;
        }
    }
    fail(EXIT_USAGE,
         "there is no command '%s'; the commands are info, env, new, cc, check, profile and test",
         words[1]);
}
