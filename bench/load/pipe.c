// The floor: calls a server over its own pipes, with no gateway and no HTTP, and prints what calls.lua prints.
// Usage: pipe SERVER CALLS_IN_FLIGHT SECONDS PAD
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { FIRST_ID = 100000000, LONGEST_US = 1000000 };

static long calls_by_us[LONGEST_US + 1];

static long now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000L + now.tv_nsec;
}

static int percentile(double share, long calls) {
    int us = 0;
    for (long seen = calls_by_us[0]; seen < share * calls;) seen += calls_by_us[++us];
    return us;
}

int main(int argc, char **argv) {
    int to_server[2], from_server[2];
    if (argc != 5 || pipe(to_server) || pipe(from_server)) return 2;
    if (fork() == 0) {
        dup2(to_server[0], 0);
        dup2(from_server[1], 1);
        close(to_server[1]);
        return execl(argv[1], argv[1], NULL);
    }
    close(from_server[1]);
    FILE *replies = fdopen(from_server[0], "r");
    setvbuf(replies, malloc(1 << 16), _IOFBF, 1 << 16);
    long depth = atol(argv[2]), pad = atol(argv[4]), sent = 0, calls = 0, wrong = 0;
    long *sent_at = calloc(depth, sizeof(long)), start = now_ns(), now = start, end = start + atol(argv[3]) * 1000000000L;
    char *reply = NULL, text[256];
    size_t capacity = 0;
    for (; now < end; calls++) {
        for (; sent < calls + depth; sent++) {
            int length = sprintf(text, "{\"jsonrpc\":\"2.0\",\"id\":%1$ld,\"method\":\"tools/call\",\"params\":"
                    "{\"name\":\"echo\",\"arguments\":{\"text\":\"%1$ld\",\"pad\":%2$ld}}}\n", FIRST_ID + sent, pad);
            sent_at[sent % depth] = now_ns();
            if (write(to_server[1], text, length) != length) return 1;
        }
        ssize_t got = getline(&reply, &capacity, replies);
        if (got < 0) return 1;
        now = now_ns();
        long us = (now - sent_at[calls % depth] + 500) / 1000;
        calls_by_us[us < LONGEST_US ? us : LONGEST_US]++;
        int head = sprintf(text, "{\"jsonrpc\":\"2.0\",\"id\":%1$ld,\"result\":{\"content\":"
                "[{\"type\":\"text\",\"text\":\"%1$ld", FIRST_ID + calls);
        wrong += strncmp(reply, text, head) != 0 || got != head + pad + (long) strlen("\"}]}}\n");
    }
    printf("{\"calls\":%ld,\"wrong\":%ld,\"seconds\":%f,\"p50Us\":%d,\"p99Us\":%d}\n",
           calls, wrong, (now - start) / 1e9, percentile(0.5, calls), percentile(0.99, calls));
    return 0;
}
