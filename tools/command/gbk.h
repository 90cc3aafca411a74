/* The second byte of some GBK characters is a backslash. At the end of a // comment the compiler
 * takes it for a continuation, and silently loses the next line. No line may be lost that way. */
#ifndef TOOLS_GBK_H
#define TOOLS_GBK_H

#include "support.h"

/* Replaces each such byte. Gives the number of the first line that needed it, or 0. */
int mend_gbk_comments(struct text text);

/* Fails if a header that the preprocessor has read, and so could not be mended, has such a line. */
void refuse_gbk_continuations(struct text preprocessed);

#endif
