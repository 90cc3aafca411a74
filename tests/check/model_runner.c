/* Runs the programs of test_model.py, a line each, every one in a process of its own. Before each
 * step it writes "step" to stderr, where the findings go too. A step is a letter and six numbers.
 */
#include <sys/wait.h>
#include <unistd.h>

#include <aclnnop/aclnn_index_copy.h>
#include <aclnnop/aclnn_index_select.h>

#include "host.h"

enum { STREAMS = 4, EVENTS = 3, CELLS = 32, HOST = -1 };

static aclrtStream streams[STREAMS]; /* the first is the default one */
static aclrtEvent events[EVENTS];
static char *workspaces[STREAMS];
static float *device, *pinned;
static int32_t *row_numbers;

static float *cell(long number) {
    return number < CELLS ? device + number : pinned + (number - CELLS);
}

/* The table is the first half of the device's cells. */
static void index_table(bool gathers, long stream, long row, long other) {
    const int64_t one[] = {1};
    aclTensor *index =
        aclCreateTensor(one, 1, ACL_INT32, NULL, row, ACL_FORMAT_ND, NULL, 0, row_numbers);
    aclTensor *table = tensor(device, ACL_FLOAT, CELLS / 2, 1, 1, 1);
    aclTensor *list = floats(cell(other), 1);
    if (gathers) {
        RUN(streams[stream], workspaces[stream], aclnnIndexSelect, table, 0, index, list);
    } else {
        RUN(streams[stream], workspaces[stream], aclnnInplaceIndexCopy, table, 0, index, list);
    }
    OK(aclDestroyTensor(index));
}

static void take(char letter, const long *n) {
    aclrtStream stream = n[0] == HOST ? NULL : streams[n[0]];
    size_t bytes = n[1] * sizeof(float);
    if (letter == 'f') {
        n[0] == HOST ? FILL(cell(n[2]), bytes) : FILL_ON(stream, cell(n[2]), bytes);
    } else if (letter == 'c') {
        n[0] == HOST ? COPY(cell(n[2]), cell(n[3]), bytes)
                     : COPY_ON(stream, cell(n[2]), cell(n[3]), bytes);
    } else if (letter == 'o' && n[0] != HOST) {
        RUN(stream, workspaces[n[0]], aclnnRelu, tensor(cell(n[3]), ACL_FLOAT, 1, n[1], 0, n[5]),
            tensor(cell(n[2]), ACL_FLOAT, 1, n[1], 0, n[4]));
    } else if ((letter == 'g' || letter == 'p') && n[0] != HOST) {
        index_table(letter == 'g', n[0], letter == 'g' ? n[3] : n[2], letter == 'g' ? n[2] : n[3]);
    } else if (letter == 'r') {
        OK(aclrtRecordEvent(events[n[1]], stream));
    } else if (letter == 'w') {
        OK(n[0] == HOST ? aclrtSynchronizeEvent(events[n[1]])
                        : aclrtStreamWaitEvent(stream, events[n[1]]));
    } else if (letter == 's') {
        OK(n[0] == HOST ? aclrtSynchronizeDevice() : aclrtSynchronizeStream(stream));
    } else {
        EXPECT(letter == 'n' && n[0] > 0);
        OK(aclrtDestroyStream(stream) || aclrtCreateStream(&streams[n[0]]));
    }
}

static void run(char *text) {
    OK(aclInit(NULL) || aclrtSetDevice(0));
    for (int i = 0; i < STREAMS; i++) {
        OK(i ? aclrtCreateStream(&streams[i]) : 0);
        DEVICE(workspaces[i], 4096);
    }
    for (int i = 0; i < EVENTS; i++) {
        OK(aclrtCreateEvent(&events[i]));
    }
    DEVICE(device, CELLS * sizeof(float));
    PINNED(pinned, CELLS * sizeof(float));
    FILL(device, CELLS * sizeof(float));
    FILL(pinned, CELLS * sizeof(float));
    int32_t rows[CELLS];
    for (int i = 0; i < CELLS; i++) {
        rows[i] = i;
    }
    DEVICE(row_numbers, sizeof rows);
    COPY(row_numbers, rows, sizeof rows);
    while (*text >= 'a') {
        char letter = *text++;
        long numbers[6];
        for (int i = 0; i < 6; i++) {
            numbers[i] = strtol(text, &text, 10);
        }
        fputs("step\n", stderr);
        take(letter, numbers);
    }
    OK(aclrtSynchronizeDevice());
}

int main(void) {
    static char line[1 << 16];
    while (fgets(line, sizeof line, stdin)) {
        fputs("program\n", stderr);
        pid_t child = fork();
        if (child == 0) {
            run(line);
            _exit(0);
        }
        int status;
        EXPECT(waitpid(child, &status, 0) == child && status == 0);
    }
    return 0;
}
