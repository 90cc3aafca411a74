#include "support.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <obstack.h>
#include <search.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#define obstack_chunk_alloc malloc
#define obstack_chunk_free free

void fail(int status, const char *pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    fputs("uncanny: ", stderr);
    vfprintf(stderr, pattern, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(status);
}

/* An obstack ends the process by itself when memory runs out. */
static struct obstack *memory(void) {
    static struct obstack stack;
    if (!stack.chunk) {
        obstack_init(&stack);
    }
    return &stack;
}

void *allocate(size_t count, size_t size) {
    if (count > INT_MAX / size) {
        fail(EXIT_FAILURE, "an input is too large: it needs over 2 GiB of memory");
    }
    return memset(obstack_alloc(memory(), (int)(count * size)), 0, count * size);
}

char *format(const char *pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    obstack_vprintf(memory(), pattern, arguments);
    va_end(arguments);
    obstack_1grow(memory(), 0);
    return obstack_finish(memory());
}

bool equal(const char *a, const char *b) {
    return strcmp(a, b) == 0;
}

bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

bool among(const char *word, size_t length, const char *words) {
    while (*words) {
        size_t size = strcspn(words, " ");
        if (size == length && memcmp(word, words, size) == 0) {
            return true;
        }
        words += size + (words[size] == ' ');
    }
    return false;
}

char *shell_quote(const char *text) {
    static const char quote[] = "'\\''";
    char *quoted = allocate(strlen(text) + 1, sizeof quote);
    char *end = quoted;
    for (*end++ = '\''; *text; text++) {
        if (*text == '\'') {
            end = stpcpy(end, quote);
        } else {
            *end++ = *text;
        }
    }
    *end = '\'';
    return quoted;
}

char *string_literal(const char *text) {
    char *literal = allocate(strlen(text) + 2, 2);
    char *end = literal;
    for (*end++ = '"'; *text; *end++ = *text++) {
        if (*text == '"' || *text == '\\') {
            *end++ = '\\';
        }
    }
    *end = '"';
    return literal;
}

void add(struct list *list, const char *item) {
    if (list->count + 2 > list->capacity) {
        list->capacity = 2 * list->count + 16;
        const char **items = allocate(list->capacity, sizeof *items);
        for (size_t i = 0; i < list->count; i++) {
            items[i] = list->items[i];
        }
        list->items = items;
    }
    list->items[list->count++] = item;
}

void add_all(struct list *list, const struct list *more) {
    for (size_t i = 0; i < more->count; i++) {
        add(list, more->items[i]);
    }
}

void *grow(void *items, size_t count, size_t size) {
    if (count & (count - 1)) {
        return items; /* The room doubles at each power of two. */
    }
    void *more = allocate(count ? 2 * count : 1, size);
    return count ? memcpy(more, items, count * size) : more;
}

struct pair {
    const char *key;
    void *value;
};

static int compare_keys(const void *a, const void *b) {
    return strcmp(((const struct pair *)a)->key, ((const struct pair *)b)->key);
}

void **look_up(void **map, const char *key) {
    struct pair *pair = allocate(1, sizeof *pair);
    pair->key = key;
    struct pair **found = tsearch(pair, map, compare_keys);
    if (!found) {
        fail(EXIT_FAILURE, "memory has run out");
    }
    return &(*found)->value;
}

char *printable(const char *text) {
    char *copy = format("%s", text);
    for (char *next = copy; *next; next++) {
        if (((unsigned char)*next < ' ' && *next != '\t') || *next == '\x7f') {
            *next = '?';
        }
    }
    return copy;
}

char *counted(unsigned long long count, const char *noun) {
    return format("%llu %s%s", count, noun, count == 1 ? "" : "s");
}

struct text read_file(const char *path) {
    FILE *file = fopen(path, "re");
    char chunk[BUFSIZ];
    while (file && !feof(file) && !ferror(file)) {
        int size = (int)fread(chunk, 1, sizeof chunk, file);
        obstack_grow(memory(), chunk, size);
    }
    if (!file || ferror(file)) {
        fail(EXIT_FAILURE, "cannot read %s: %s", path, strerror(errno));
    }
    fclose(file);
    size_t size = obstack_object_size(memory());
    obstack_1grow(memory(), 0);
    return (struct text){obstack_finish(memory()), size};
}

FILE *create_file(const char *path) {
    FILE *file = fopen(path, "we");
    if (!file) {
        fail(EXIT_FAILURE, "cannot write %s: %s", path, strerror(errno));
    }
    return file;
}

void close_file(FILE *file, const char *path) {
    if (ferror(file) || fclose(file) != 0) {
        fail(EXIT_FAILURE, "cannot write %s: %s", path, strerror(errno));
    }
}

void write_file(const char *path, struct text text) {
    FILE *file = create_file(path);
    fwrite(text.bytes, 1, text.size, file);
    close_file(file, path);
}

struct text without_bom(struct text text) {
    static const char bom[] = "\xEF\xBB\xBF";
    size_t skipped = starts_with(text.bytes, bom) ? sizeof bom - 1 : 0;
    return (struct text){text.bytes + skipped, text.size - skipped};
}

const char *toolkit_folder(void) {
    char *program = allocate(PATH_MAX, 1);
    if (!realpath("/proc/self/exe", program)) {
        fail(EXIT_FAILURE, "cannot find its own SDK: /proc/self/exe: %s", strerror(errno));
    }
    return dirname(dirname(program));
}
