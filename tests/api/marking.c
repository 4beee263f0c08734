/* Marks regions in the way that its argument names. */
#include <errno.h>
#include <kerjoule.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 4, PAIRS = 5000 };

static void mark(const char *name)
{
    kj_begin(name);
    kj_end();
}

static void *mark_many(void *name)
{
    for (int i = 0; i < PAIRS; i++) {
        kj_begin(name);
        kj_work(2, 0, 1);
        mark("inner");
        kj_end();
    }
    kj_begin("left open");
    return NULL;
}

static void threads(void)
{
    pthread_t workers[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&workers[i], NULL, mark_many, "outer");
    for (int i = 0; i < THREADS; i++)
        pthread_join(workers[i], NULL);
}

static void forks(void)
{
    pthread_t worker;
    mark("before");
    kj_begin("around");
    pthread_create(&worker, NULL, mark_many, "outer");
    for (int i = 0; i < 10; i++) {
        if (!fork()) {
            mark("child");
            kj_end();
            kj_finish();
            _exit(0);
        }
        wait(NULL);
    }
    pthread_join(worker, NULL);
    kj_end();
}

static void mistakes(void)
{
    kj_end();
    kj_work(1, 1, 1);
    errno = EDOM;
    kj_begin(NULL);
    kj_work(NAN, -1, INFINITY);
    kj_end();
    if (errno != EDOM)
        abort();
    char name[] = "first";
    kj_begin(name);
    strcpy(name, "other");
    mark(name);
    kj_end();
    for (int i = 0; i < 300; i++)
        kj_begin("deep");
}

static long peak_kib(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

static void names(void)
{
    long before_kib = peak_kib();
    for (int i = 0; i < 200000; i++) {
        char name[32];
        snprintf(name, sizeof name, "step %d", i);
        mark(name);
    }
    printf("%ld\n", peak_kib() - before_kib);
}

static void killed(void)
{
    mark("early");
    sleep(2);
    raise(SIGKILL);
}

static void last_thread(void)
{
    mark("main");
    pthread_exit(NULL);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } ways[] = {{"threads", threads}, {"forks", forks},   {"mistakes", mistakes},
                {"names", names},     {"killed", killed}, {"last-thread", last_thread}};
    for (size_t i = 0; argc > 1 && i < sizeof ways / sizeof *ways; i++)
        if (strcmp(argv[1], ways[i].name) == 0)
            ways[i].run();
    return 0;
}
