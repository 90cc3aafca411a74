/* What every part of the command needs. Nothing here returns a failure: it says why, and exits.
 * Memory lasts until the process ends, so nobody frees it. */
#ifndef TOOLS_SUPPORT_H
#define TOOLS_SUPPORT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

enum { EXIT_USAGE = 2 };

#define PRINTF_LIKE(position) __attribute__((format(printf, position, position + 1)))
#define LENGTH(array) (sizeof(array) / sizeof *(array))

/* Prints "uncanny: " and a sentence to stderr. */
PRINTF_LIKE(2) _Noreturn void fail(int status, const char *pattern, ...);

/* Zeroed memory for `count` items. */
void *allocate(size_t count, size_t size);
PRINTF_LIKE(1) char *format(const char *pattern, ...);

bool equal(const char *a, const char *b);
bool starts_with(const char *text, const char *start);

/* Whether the first `length` bytes of `word` are one of the space-separated `words`. */
bool among(const char *word, size_t length, const char *words);

/* One word for a POSIX shell, whatever the text holds. */
char *shell_quote(const char *text);

/* The text in double quotes, as C++ and response files read it. */
char *string_literal(const char *text);

/* A growing list of strings. `items` ends with a null, unless the list is empty. */
struct list {
    const char **items;
    size_t count, capacity;
};

void add(struct list *list, const char *item);
void add_all(struct list *list, const struct list *more);

/* Gives `items`, or a copy of them, with room for one more than `count`. They start as null. */
void *grow(void *items, size_t count, size_t size);

/* The value kept under `key`, which is null at first. So is a new `*map`. */
void **look_up(void **map, const char *key);

/* Text that is safe for a terminal: control characters become question marks. */
char *printable(const char *text);

/* "1 error", "2 errors". */
char *counted(unsigned long long count, const char *noun);

/* Bytes, followed by a zero that `size` does not count. */
struct text {
    char *bytes;
    size_t size;
};

struct text read_file(const char *path);
FILE *create_file(const char *path);
void close_file(FILE *file, const char *path);
void write_file(const char *path, struct text text);
struct text without_bom(struct text text);

/* The folder P/ascend-toolkit/latest that holds this program. */
const char *toolkit_folder(void);

#endif
