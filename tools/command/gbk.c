#include "gbk.h"

#include <iconv.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>

static bool is_utf8(char *text, size_t size) {
    size_t room = size * sizeof(wchar_t);
    char *wide = allocate(room, 1);
    iconv_t converter = iconv_open("WCHAR_T", "UTF-8");
    bool valid = iconv(converter, &text, &size, &wide, &room) != (size_t)-1;
    iconv_close(converter);
    return valid;
}

/* Whether the backslash at `last` is the second half of a character in a // comment. */
static bool ends_character(char *line, const char *last) {
    const char *at = memmem(line, (size_t)(last - line), "//", 2);
    while (at && at < last) {
        at += *at & 0x80 ? 2 : 1;
    }
    return at == last + 1 && !is_utf8(line, (size_t)(last - line));
}

static bool holds_code(const char *line) {
    line += strspn(line, " \t\r");
    return *line && *line != '\n' && !starts_with(line, "//");
}

int mend_gbk_comments(struct text text) {
    int first = 0, number = 1;
    for (char *line = text.bytes, *end; *(end = strchrnul(line, '\n')); line = end + 1, number++) {
        char *last = end - 1;
        while (last > line && strchr(" \t\r", *last)) {
            last--;
        }
        if (last > line && *last == '\\' && ends_character(line, last)) {
            *last = '?';
            first = first || !holds_code(end + 1) ? first : number;
        }
    }
    return first;
}

/* The path in a line marker that enters a header of the user's: # 1 "path" 1. Or null. */
static const char *entered_header(const char *line, const char *end) {
    static const char start[] = "# 1 \"", finish[] = "\" 1";
    const char *quote = end - strlen(finish);
    if (!starts_with(line, start) || !starts_with(quote, finish)) {
        return NULL;
    }
    return format("%.*s", (int)(quote - line - strlen(start)), line + strlen(start));
}

void refuse_gbk_continuations(struct text preprocessed) {
    for (char *line = preprocessed.bytes, *end; *(end = strchrnul(line, '\n')); line = end + 1) {
        const char *path = entered_header(line, end);
        int number = path && access(path, R_OK) == 0 ? mend_gbk_comments(read_file(path)) : 0;
        if (number) {
            fail(EXIT_FAILURE,
                 "%s:%d: this comment ends in a GBK character whose second byte is a backslash, so "
                 "the compiler would lose the next line; end it with a full stop, or save the "
                 "header as UTF-8",
                 path, number);
        }
    }
}
