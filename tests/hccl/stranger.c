/* Loaded into a rank, this is the first to connect to the ports that Gloo opens there, which are
 * those with a backlog of 1. It writes some text, and stays or hangs up. */
#include <dlfcn.h>
#include <stdbool.h>
#include <sys/socket.h>
#include <unistd.h>

int visits_left, visits_made, hangs_up;

int listen(int listener, int backlog) {
    int (*real)(int, int) = (int (*)(int, int))dlsym(dlopen("libc.so.6", RTLD_NOW), "listen");
    int result = real(listener, backlog);
    struct sockaddr_storage address = {0};
    socklen_t length = sizeof address;
    if (result != 0 || backlog != 1 || visits_left == 0 ||
        getsockname(listener, (struct sockaddr *)&address, &length) != 0) {
        return result;
    }
    static const char text[] =
        "GET /metrics HTTP/1.1\r\nHost: localhost\r\nAccept: text/plain\r\n\r\n";
    int stranger = socket(address.ss_family, SOCK_STREAM, 0);
    bool visited = connect(stranger, (struct sockaddr *)&address, length) == 0 &&
                   write(stranger, text, sizeof text) > 0;
    visits_left--;
    visits_made += visited;
    if (hangs_up) {
        close(stranger);
    }
    return result;
}
