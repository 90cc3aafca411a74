/* The subcommands that have a file of their own. Each takes the words that follow its name, ended
 * by a null, and gives the exit status. */
#ifndef TOOLS_COMMANDS_H
#define TOOLS_COMMANDS_H

int run_cc(char **words);
int run_check(char **words);
int run_new(char **words);
int run_profile(char **words);
int run_test(char **words);

#endif
