#include "cli/calibrate/load.h"

#include "analysis/fit/numbers.h"
#include "cli/calibrate/device.h"
#include "os/memory.h"
#include "os/os.h"

#include <math.h>
#include <stdatomic.h>

#define SCENE_S 0.4
#define TIMING_S 0.01
#define LONGEST_LAUNCH_S 0.03 /* far from any watchdog, and from a frozen desktop */
#define LONGEST_QUEUE_S 0.02

/* Typical lengths of a burst, scene after scene. The shortest show a converter's clock, and the
 * longest a slow sensor's lag. */
static const double bursts_s[] = {0.0003, 0.003, 0.0003, 0.03, 0.0003, 0.003, 0.0003, 0.4};

struct player {
    struct kj_load_device *device;
    double rounds_per_s[KJ_LOAD_KERNELS];
    uint64_t seed;
    atomic_bool over;
};

static int64_t after(double seconds)
{
    return kj_now_ns() + (int64_t)(seconds * KJ_SECOND);
}

static double around(uint64_t *seed, double typical)
{
    return typical * (0.3 + 1.4 * kj_random_uniform(seed));
}

static void *load_host(void *argument)
{
    struct player *player = argument;
    uint64_t seed = 2;
    for (bool busy = true; !player->over; busy = !busy)
        for (int64_t end_ns = after(around(&seed, 0.7)); !player->over && kj_now_ns() < end_ns;)
            if (!busy)
                kj_sleep_until(after(0.05));
    return NULL;
}

static bool time_kernel(struct player *player, enum kj_load_kernel kernel, struct kj_error *error)
{
    /* The first long launch may owe its time to compilation or a low clock, so two are asked. */
    int long_ones = 0;
    for (uint32_t rounds = 16; long_ones < 2 && rounds < UINT32_MAX / 2;
         rounds *= long_ones ? 1 : 2) {
        int64_t start_ns = kj_now_ns();
        kj_load_device_launch(player->device, kernel, rounds);
        if (!kj_load_device_finish(player->device, error))
            return false;
        double took_s = (double)(kj_now_ns() - start_ns + 1) / KJ_SECOND;
        player->rounds_per_s[kernel] = rounds / took_s;
        long_ones = took_s > TIMING_S ? long_ones + 1 : 0;
    }
    return true;
}

static void launch_for(struct player *player, enum kj_load_kernel kernel, double length_s)
{
    int launches = (int)ceil(length_s / LONGEST_LAUNCH_S);
    double rounds = kj_clamp(player->rounds_per_s[kernel] * length_s / launches, 1, UINT32_MAX);
    for (int i = 0; i < launches; i++)
        kj_load_device_launch(player->device, kernel, (uint32_t)rounds);
}

/* The host cannot sleep for as little as a short burst, so between those a kernel naps. */
static bool play_scene(struct player *player, double burst_s, struct kj_error *error)
{
    for (int64_t end_ns = after(SCENE_S); kj_now_ns() < end_ns;) {
        bool naps = burst_s < LONGEST_QUEUE_S / 4;
        for (int bursts = naps ? (int)(LONGEST_QUEUE_S / 2 / burst_s) : 1; bursts > 0; bursts--) {
            launch_for(player, KJ_BURN, around(&player->seed, burst_s));
            if (naps)
                launch_for(player, KJ_NAP, around(&player->seed, burst_s));
        }
        if (!kj_load_device_finish(player->device, error))
            return false;
        kj_sleep_until(after(around(&player->seed, burst_s)));
    }
    return true;
}

static bool play(struct player *player, double duration_s, struct kj_error *error)
{
    if (!time_kernel(player, KJ_BURN, error) || !time_kernel(player, KJ_NAP, error))
        return false;
    pthread_t host;
    bool hosted =
        !kj_load_device_is_cpu(player->device) && kj_thread_start(&host, load_host, player);
    bool played = true;
    int64_t end_ns = after(duration_s);
    for (size_t scene = 0; played && kj_now_ns() < end_ns; scene++)
        played = play_scene(player, bursts_s[scene % KJ_COUNT(bursts_s)], error);
    player->over = true;
    if (hosted)
        pthread_join(host, NULL);
    return played;
}

bool kj_run_calibration_load(const char *wanted, double duration_s, struct kj_error *error)
{
    struct player player = {.device = kj_load_device_open(wanted, error), .seed = 1};
    if (!player.device)
        return false;
    bool played = play(&player, duration_s, error);
    kj_load_device_close(player.device);
    return played;
}
