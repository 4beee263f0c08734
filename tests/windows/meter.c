/* The part of load/meter.h that the tests here use, in shared memory named by FAKE_METER. */
#include "load/meter.h"
#include "os/os.h"
#include "os/windows/native.h"

#include <stdatomic.h>

static struct {
    atomic_flag busy;
    int64_t time_ns;
    double joules, watts;
} * shared;

static __attribute__((constructor)) void map_meter(void)
{
    HANDLE memory = CreateFileMappingA(INVALID_HANDLE_VALUE, NULL, PAGE_READWRITE, 0,
                                       sizeof *shared, getenv("FAKE_METER"));
    shared = MapViewOfFile(memory, FILE_MAP_WRITE, 0, 0, 0);
}

static double advance(double extra_w)
{
    while (atomic_flag_test_and_set(&shared->busy))
        Sleep(0);
    int64_t now_ns = kj_now_ns();
    double joules = shared->joules += shared->watts * (double)(now_ns - shared->time_ns) / 1e9;
    shared->time_ns = now_ns;
    shared->watts += extra_w;
    atomic_flag_clear(&shared->busy);
    return joules;
}

void fake_meter_add(double watts)
{
    advance(watts);
}

double fake_meter_joules(KJ_UNUSED double ago_s)
{
    return advance(0);
}
