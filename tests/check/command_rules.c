#include "command_rules.h"

#include <signal.h>
#include <stddef.h>

#include "check/finding.h"

const void *take_place(void) {
    return unc_place_here();
}

void spill(const char *text, const void *earlier) {
    static const struct unc_rule rule = {"spill", UNC_ERROR, "Mop it up."};
    struct unc_finding finding = {.rule = &rule,
                                  .at = {{"spilt", unc_place_here()}, {"filled", earlier}}};
    unc_report(&finding, "%s", text);
}

void smell(const char *file, int line) {
    static const struct unc_rule rule = {"smell", UNC_WARNING, "Open a window."};
    struct unc_finding finding = {.rule = &rule,
                                  .at = {{"smelt", unc_place_in_source(file, line)}}};
    unc_report(&finding, "it smells");
}

static void on_fault(int number) {
    (void)number;
    static const struct unc_rule rule = {"trap", UNC_ERROR, "Step around it."};
    struct unc_finding finding = {.rule = &rule, .at = {{"touched", unc_place_of_fault()}}};
    unc_report(&finding, "it trapped");
}

void report_faults(void) {
    struct sigaction action = {.sa_handler = on_fault, .sa_flags = SA_RESETHAND};
    sigaction(SIGSEGV, &action, NULL);
}
