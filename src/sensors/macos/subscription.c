#include "sensors/macos/subscription.h"

#include "os/memory.h"
#include "os/os.h"
#include "sensors/macos/machine.h"

#include <string.h>

static const char ITEMS[] = "IOReportChannels", GPU_STATES[] = "GPUPH";

/* NULL past the last. It gives the item's name too. */
static kj_cf item_at(const struct kj_apple *apple, kj_cf items, long index,
                     char name[KJ_CHANNEL_NAME_SIZE])
{
    if (!items || index >= apple->CFArrayGetCount(items))
        return NULL;
    kj_cf item = apple->CFArrayGetValueAtIndex(items, index);
    kj_cf_text(apple, apple->IOReportChannelGetChannelName(item), name, KJ_CHANNEL_NAME_SIZE);
    return item;
}

static struct kj_channel *channel_named(struct kj_subscription *subscription, const char *name)
{
    for (size_t i = 0; i < subscription->count; i++)
        if (strcmp(subscription->channels[i].name, name) == 0)
            return &subscription->channels[i];
    return NULL;
}

static kj_cf copy_group(const struct kj_apple *apple, const char *group, const char *subgroup)
{
    kj_cf outer = kj_cf_string(apple, group), inner = kj_cf_string(apple, subgroup);
    kj_cf channels = outer ? apple->IOReportCopyChannelsInGroup(outer, inner, 0, 0, 0) : NULL;
    kj_cf_release(apple, outer);
    kj_cf_release(apple, inner);
    return channels;
}

/* The model has hundreds of channels, and each makes a sample slower. */
static void choose_energy(struct kj_subscription *subscription, kj_cf group, kj_cf chosen,
                          bool (*is_wanted)(const char *))
{
    const struct kj_apple *apple = &subscription->apple;
    char name[KJ_CHANNEL_NAME_SIZE];
    kj_cf items = kj_cf_get(apple, group, ITEMS), item;
    for (long i = 0; (item = item_at(apple, items, i, name)); i++) {
        if (!is_wanted(name) || channel_named(subscription, name) ||
            subscription->count == KJ_MOST_CHANNELS)
            continue;
        struct kj_channel *channel = &subscription->channels[subscription->count++];
        KJ_SET_TEXT(channel->name, name);
        kj_cf_text(apple, apple->IOReportChannelGetUnitLabel(item), channel->unit,
                   sizeof channel->unit);
        apple->CFArrayAppendValue(chosen, item);
    }
}

static void choose_gpu_states(const struct kj_apple *apple, kj_cf chosen)
{
    char name[KJ_CHANNEL_NAME_SIZE];
    kj_cf group = copy_group(apple, "GPU Stats", "GPU Performance States");
    kj_cf items = kj_cf_get(apple, group, ITEMS), item;
    for (long i = 0; (item = item_at(apple, items, i, name)); i++)
        if (strcmp(name, GPU_STATES) == 0)
            apple->CFArrayAppendValue(chosen, item);
    kj_cf_release(apple, group);
}

bool kj_subscription_open(struct kj_subscription *subscription, bool (*is_wanted)(const char *))
{
    const struct kj_apple *apple = &subscription->apple;
    subscription->timer_hz = kj_mac_timer_hz();
    kj_cf group = copy_group(apple, "Energy Model", NULL), key = kj_cf_string(apple, ITEMS);
    kj_cf chosen = apple->CFArrayCreateMutable(NULL, 0, apple->array_callbacks);
    subscription->wanted = group ? apple->CFDictionaryCreateMutableCopy(NULL, 0, group) : NULL;
    if (subscription->wanted && chosen && key) {
        choose_energy(subscription, group, chosen, is_wanted);
        choose_gpu_states(apple, chosen);
        apple->CFDictionarySetValue(subscription->wanted, key, chosen);
    }
    if (subscription->count)
        subscription->handle = apple->IOReportCreateSubscription(NULL, subscription->wanted,
                                                                 &subscription->granted, 0, NULL);
    kj_cf_release(apple, chosen);
    kj_cf_release(apple, key);
    kj_cf_release(apple, group);
    return subscription->handle;
}

static int64_t stamp_of(const struct kj_subscription *subscription, kj_cf item)
{
    struct {
        uint64_t provider, channel, type, ticks;
    } element;
    kj_cf elements = kj_cf_get(&subscription->apple, item, "RawElements");
    if (kj_cf_bytes(&subscription->apple, elements, &element, sizeof element) < sizeof element)
        return 0;
    double stamp_ns = (double)element.ticks / (double)subscription->timer_hz * 1e9;
    return stamp_ns <= (double)kj_now_ns() ? (int64_t)stamp_ns : 0;
}

static void read_residency(const struct kj_apple *apple, kj_cf item, struct kj_residency *gpu)
{
    *gpu = (struct kj_residency){0};
    int32_t states = apple->IOReportStateGetCount(item);
    for (int32_t i = 0; i < states && gpu->count < KJ_MOST_STATES; i++) {
        char name[KJ_CHANNEL_NAME_SIZE];
        kj_cf_text(apple, apple->IOReportStateGetNameForIndex(item, i), name, sizeof name);
        int64_t time = apple->IOReportStateGetResidency(item, i);
        if (time < 0) {
            gpu->count = 0;
            return;
        }
        if (!strcmp(name, "OFF") || !strcmp(name, "IDLE") || !strcmp(name, "DOWN"))
            gpu->asleep += time;
        else
            gpu->awake[gpu->count++] = time;
    }
}

void kj_subscription_sample(struct kj_subscription *subscription)
{
    const struct kj_apple *apple = &subscription->apple;
    for (size_t i = 0; i < subscription->count; i++)
        subscription->channels[i].value = -1;
    subscription->gpu.count = 0;
    kj_cf sample = apple->IOReportCreateSamples(subscription->handle, subscription->wanted, NULL);
    subscription->sampled_ns = kj_now_ns();
    char name[KJ_CHANNEL_NAME_SIZE];
    kj_cf items = kj_cf_get(apple, sample, ITEMS), item;
    for (long i = 0; (item = item_at(apple, items, i, name)); i++) {
        struct kj_channel *channel = channel_named(subscription, name);
        if (channel) {
            channel->value = apple->IOReportSimpleGetIntegerValue(item, NULL);
            channel->stamp_ns = stamp_of(subscription, item);
        } else if (strcmp(name, GPU_STATES) == 0) {
            read_residency(apple, item, &subscription->gpu);
        }
    }
    kj_cf_release(apple, sample);
}

void kj_subscription_close(struct kj_subscription *subscription)
{
    kj_cf_release(&subscription->apple, subscription->handle);
    kj_cf_release(&subscription->apple, subscription->granted);
    kj_cf_release(&subscription->apple, subscription->wanted);
}
