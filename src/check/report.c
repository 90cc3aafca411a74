#include "check/report.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

void unc_channel_open(struct unc_channel *channel, const char *variable) {
    const char *folder = secure_getenv(variable);
    if (!folder) {
        return;
    }
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/counters", folder);
    int file = open(path, O_RDWR | O_CLOEXEC);
    if (file < 0) {
        return;
    }
    size_t size = sizeof *channel->counters;
    if (lseek(file, 0, SEEK_END) == (off_t)size) {
        void *shared = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
        if (shared != MAP_FAILED) {
            channel->counters = shared;
            channel->counters->processes++;
            snprintf(channel->records, sizeof channel->records, "%s/records", folder);
        }
    }
    close(file);
}

bool unc_channel_send(const struct unc_channel *channel, const char *record, size_t size) {
    /* Opened each time, since programs close descriptors that are not theirs. */
    int file = channel->counters ? open(channel->records, O_WRONLY | O_APPEND | O_CLOEXEC) : -1;
    if (file < 0) {
        return false;
    }
    bool sent = write(file, record, size) == (ssize_t)size;
    close(file);
    return sent;
}
