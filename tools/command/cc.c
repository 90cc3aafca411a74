/* `uncanny cc`. Each C++ source is preprocessed, so that launches in macros and headers come to
 * light. One that needs no rewriting is then compiled as it stands, and any other from its
 * rewritten text, whose line markers still name the user's files. */
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "arguments.h"
#include "commands.h"
#include "gbk.h"
#include "launchers.h"
#include "process.h"
#include "rewrite.h"

/* A compiler holds these warnings back at a comment or inside a macro, which are now gone. */
static const char excuses[] = "#pragma GCC diagnostic ignored \"-Wimplicit-fallthrough\"\n"
                              "#pragma clang diagnostic ignored \"-Wconstant-logical-operand\"\n"
                              "#pragma clang diagnostic ignored \"-Wparentheses-equality\"\n"
                              "#pragma clang diagnostic ignored \"-Wself-assign\"\n"
                              "#pragma clang diagnostic ignored \"-Wtautological-compare\"\n"
                              "#pragma clang diagnostic ignored \"-Wunused-value\"\n";

static void add_pair(struct list *words, const char *option, const char *value) {
    add(words, option);
    if (value) {
        add(words, value);
    }
}

static void add_compiler_defaults(struct list *words, const struct arguments *arguments) {
    if (!has_option_like(arguments, "-std=") && !has_option_like(arguments, "--std=")) {
        add(words, "-std=gnu++17");
    }
    /* Kernels view the same bytes as several types, and carry the vendor's pragmas. */
    add(words, "-fno-strict-aliasing");
    add(words, "-Wno-unknown-pragmas");
}

static void add_headers(struct list *words, const struct arguments *arguments) {
    add_pair(words, "-isystem", format("%s/include", toolkit_folder()));
    add_pair(words, "-include", "uncanny/ascendc/prelude.h");
    if (arguments->launchers) {
        add_pair(words, "-I", arguments->launchers);
    }
}

static void add_library(struct list *words) {
    const char *folder = format("%s/lib64", toolkit_folder());
    add_pair(words, "-L", folder);
    add(words, "-l:libuncanny.so.0");
    /* -Wl, would split a path at its commas. */
    add_pair(words, "-Xlinker", format("-rpath=%s", folder));
    add(words, "-pthread");
}

static int run_compiler(const struct arguments *arguments, const struct list *words,
                        const char *input, const char *errors) {
    struct list command = {0};
    add_all(&command, &arguments->compiler);
    if (arguments->had_response_file) { /* The words may be too many for a command line. */
        const char *path = temporary_path("arguments");
        FILE *file = create_file(path);
        for (size_t i = 0; i < words->count; i++) {
            fprintf(file, "%s\n", string_literal(words->items[i]));
        }
        close_file(file, path);
        add(&command, format("@%s", path));
    } else {
        add_all(&command, words);
    }
    return run_program(&command, input, errors);
}

static const char *with_suffix(const char *path, const char *suffix) {
    return format("%.*s%s", (int)(suffix_of(path) - path), path, suffix);
}

static const char *file_name(const char *path) {
    return basename(format("%s", path));
}

/* The compiler would derive these names from our temporary output. */
static void name_dependencies(struct list *words, const struct arguments *arguments,
                              const char *source) {
    const char *object = with_suffix(file_name(source), ".o");
    const char *output = arguments->output ? arguments->output : object;
    if (!has_option_like(arguments, "-MF")) {
        add_pair(words, "-MF", with_suffix(output, ".d"));
    }
    if (!has_option_like(arguments, "-MT") && !has_option_like(arguments, "-MQ")) {
        add_pair(words, "-MQ", has_option(arguments, "-E") ? object : output);
    }
}

/* A copy of the source for the compiler's stdin, if it has to be mended first; else null. */
static const char *mended_copy(const char *source) {
    struct text text = without_bom(read_file(source));
    if (!mend_gbk_comments(text)) {
        return NULL;
    }
    const char *path = temporary_path("mended");
    FILE *file = create_file(path);
    fprintf(file, "#line 1 %s\n", string_literal(source));
    fwrite(text.bytes, 1, text.size, file);
    close_file(file, path);
    return path;
}

static bool can_be_read_again(const char *source) {
    struct stat status;
    return stat(source, &status) == 0 && S_ISREG(status.st_mode) && !starts_with(source, "/dev/");
}

/* One source after preprocessing and rewriting. */
struct unit {
    const char *path;
    struct tokens tokens;
    bool replaces_source;
};

/* Exits with the compiler's status if preprocessing fails. */
static struct unit prepare(const struct arguments *arguments, const char *source) {
    struct unit unit = {.path = temporary_path(with_suffix(file_name(source), ".ii"))};
    struct list words = {0};
    for (size_t i = 0; i < arguments->count; i++) {
        const struct argument *argument = &arguments->items[i];
        if (argument->role == FOR_ALL_STAGES || argument->role == FOR_PREPROCESSOR) {
            add_pair(&words, argument->word, argument->value);
        }
    }
    add_compiler_defaults(&words, arguments);
    add_headers(&words, arguments);
    if (has_option(arguments, "-MD -MMD")) {
        name_dependencies(&words, arguments, source);
    }
    if (arguments->launchers) {
        add(&words, "-D__global__=" KERNEL_MARK);
    }
    bool is_file = can_be_read_again(source);
    const char *copy = is_file ? mended_copy(source) : NULL;
    if (copy) {
        add_pair(&words, "-iquote", dirname(format("%s", source)));
    }
    add_pair(&words, "-x", "c++");
    add_pair(&words, "-E", copy ? "-" : source);
    add_pair(&words, "-o", unit.path);

    /* Its warnings are held back: compiling the source as it stands would repeat them. */
    const char *errors = format("%s.errors", unit.path);
    int status = run_compiler(arguments, &words, copy, errors);
    if (status != 0) {
        fputs(read_file(errors).bytes, stderr);
        exit(status);
    }
    unit.tokens = split_tokens(read_file(unit.path));
    refuse_gbk_continuations(unit.tokens.text);
    bool launches = rewrite_extensions(&unit.tokens);
    bool kernels = arguments->launchers && add_launchers(&unit.tokens, arguments->launchers);
    unit.replaces_source = launches || kernels || copy || !is_file || has_option(arguments, "-E");
    if (unit.replaces_source) {
        fputs(read_file(errors).bytes, stderr);
    }
    return unit;
}

static void write_unit(struct unit unit, FILE *file) {
    /* The markers before this one name the source and its folder, and must stay the first lines. */
    struct text *text = &unit.tokens.text;
    char *built_in = strstr(text->bytes, " \"<built-in>\"");
    char *newline = built_in ? memrchr(text->bytes, '\n', (size_t)(built_in - text->bytes)) : NULL;
    if (newline && unit.tokens.begin->start > newline) {
        size_t size = (size_t)(newline + 1 - text->bytes);
        fwrite(text->bytes, 1, size, file);
        fputs(excuses, file);
        *text = (struct text){text->bytes + size, text->size - size};
    }
    write_tokens(&unit.tokens, file);
}

static void save_unit(struct unit unit, const char *path) {
    FILE *file = create_file(path);
    write_unit(unit, file);
    close_file(file, path);
}

static int preprocess_only(const struct arguments *arguments) {
    const char *output = arguments->output;
    size_t saved = 0;
    for (size_t i = 0; i < arguments->count; i++) {
        if (arguments->items[i].role != CXX_SOURCE) {
            continue;
        }
        struct unit unit = prepare(arguments, arguments->items[i].word);
        if (!output || equal(output, "-")) {
            write_unit(unit, stdout);
        } else if (saved++ == 0) {
            save_unit(unit, output);
        } else {
            fail(EXIT_USAGE, "cc: -E with -o takes one source");
        }
    }
    return EXIT_SUCCESS;
}

/* The compiler refuses this too, but would not know a source that we have replaced. */
static void protect_sources(const struct arguments *arguments) {
    struct stat output, source;
    if (!arguments->output || stat(arguments->output, &output) != 0 || !S_ISREG(output.st_mode)) {
        return;
    }
    for (size_t i = 0; i < arguments->count; i++) {
        const struct argument *argument = &arguments->items[i];
        if (argument->role == CXX_SOURCE && stat(argument->word, &source) == 0 &&
            source.st_dev == output.st_dev && source.st_ino == output.st_ino) {
            fail(EXIT_USAGE, "cc: the output %s would overwrite a source", arguments->output);
        }
    }
}

static void replace_sources(struct arguments *arguments) {
    for (size_t i = 0; i < arguments->count; i++) {
        struct argument *argument = &arguments->items[i];
        if (argument->role == CXX_SOURCE) {
            struct unit unit = prepare(arguments, argument->word);
            if (unit.replaces_source) {
                save_unit(unit, unit.path);
                *argument = (struct argument){OTHER_INPUT, unit.path, NULL, "c++-cpp-output"};
            }
        }
    }
}

int run_cc(char **words) {
    struct arguments arguments = parse_arguments(words);
    unsetenv("CXX"); /* It may lead back to this command. */
    protect_sources(&arguments);
    bool compiles_cxx = has_role(&arguments, CXX_SOURCE);
    if (compiles_cxx && !has_option(&arguments, "-M -MM -###")) {
        if (has_option(&arguments, "-E")) {
            return preprocess_only(&arguments);
        }
        replace_sources(&arguments);
    }

    /* Clang warns of an option that no stage uses. */
    bool preprocesses = has_role(&arguments, CXX_SOURCE) || has_role(&arguments, OTHER_SOURCE);
    struct list final = {0};
    const char *language = "none";
    for (size_t i = 0; i < arguments.count; i++) {
        const struct argument *argument = &arguments.items[i];
        const char *wanted = argument->language ? argument->language : "none";
        if (argument->role >= CXX_SOURCE && !equal(wanted, language)) {
            add_pair(&final, "-x", language = wanted);
        }
        if (argument->role != FOR_PREPROCESSOR || preprocesses) {
            add_pair(&final, argument->word, argument->value);
        }
    }
    if (arguments.output) {
        add_pair(&final, "-o", arguments.output);
    }
    if (compiles_cxx) {
        add_compiler_defaults(&final, &arguments);
    }
    if (preprocesses) {
        add_headers(&final, &arguments);
    }
    if ((preprocesses || has_role(&arguments, OTHER_INPUT)) &&
        !has_option(&arguments, "-c -S -E -M -MM -fsyntax-only -r")) {
        add_library(&final);
    }
    return run_compiler(&arguments, &final, NULL, NULL);
}
