#include "prim/gelu_table.h"

#include <math.h>
#include <pthread.h>

static struct unc_gelu_table erf_table, tanh_table;

static double log_erf_gate(double x) {
    return log(erfc(-x * M_SQRT1_2) / 2);
}

static double log_tanh_gate(double x) {
    return -log1p(exp(-UNC_GELU_TANH_LINEAR * x * (1 + UNC_GELU_TANH_CUBIC * x * x)));
}

/* Each row is the parabola through its interval's three Chebyshev points. Its constant makes up for
 * the rounding of the first entry. */
static void fill(struct unc_gelu_table *table, double (*log_gate)(double x)) {
    const double reach = sqrt(3) / 4 / UNC_GELU_STEPS;
    for (int i = 0; i < (int)(sizeof table->row / sizeof table->row[0]); i++) {
        double node = UNC_GELU_LOW + (double)i / UNC_GELU_STEPS;
        double middle = log_gate(node);
        double gate = exp(middle) * UNC_GELU_GAIN;
        if (gate < 0x1p-100) {
            continue; /* left at zero, as GELU is */
        }
        double below = log_gate(node - reach);
        double above = log_gate(node + reach);
        float *row = table->row[i];
        row[0] = (float)gate;
        row[1] = (float)log(gate / row[0]);
        row[2] = (float)((above - below) / (2 * reach));
        row[3] = (float)((above + below - 2 * middle) / (2 * reach * reach));
    }
}

static void fill_erf(void) {
    fill(&erf_table, log_erf_gate);
}

static void fill_tanh(void) {
    fill(&tanh_table, log_tanh_gate);
}

const struct unc_gelu_table *unc_gelu_table(bool tanh_form) {
    static pthread_once_t erf_once = PTHREAD_ONCE_INIT;
    static pthread_once_t tanh_once = PTHREAD_ONCE_INIT;
    pthread_once(tanh_form ? &tanh_once : &erf_once, tanh_form ? fill_tanh : fill_erf);
    return tanh_form ? &tanh_table : &erf_table;
}
