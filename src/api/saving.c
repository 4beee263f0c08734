/* A meter's recording, written as it grows. */
#include "api/meter.h"
#include "os/file.h"
#include "record/stream.h"

#include <errno.h>
#include <string.h>

static bool write_to_file(void *context, const void *bytes, size_t size)
{
    struct kj_meter *meter = context;
    if (kj_output_to_file(meter->file, bytes, size))
        return true;
    meter->write_failure = errno;
    return false;
}

static bool is_sound(const struct kj_meter *meter)
{
    return !meter->writer.failed || KJ_FAIL(&kj_thread_error, "cannot write %s: %s", meter->path,
                                            strerror(meter->write_failure));
}

bool kj_saving_open(struct kj_meter *meter, const char *path)
{
    if (!(meter->path = strdup(path)))
        return KJ_FAIL(&kj_thread_error, "out of memory");
    if (!(meter->file = kj_file_create_keeping_old(path, &kj_thread_error))) {
        /* What follows is advice for the command's users. */
        char *advice = strrchr(kj_thread_error.text, ';');
        if (advice)
            *advice = 0;
        return false;
    }
    /* The child of a fork would write a buffer again. */
    setvbuf(meter->file, NULL, _IONBF, 0);
    struct kj_writer *writer = &meter->writer;
    kj_writer_start(writer, write_to_file, meter);
    kj_write(
        writer, KJ_RECORD_PROCESS,
        &(struct kj_process_record){meter->process, "library", kj_program_name(), kj_now_ns()});
    kj_write(writer, KJ_RECORD_FACT, &(struct kj_fact_record){"command", kj_program_name()});
    kj_write(writer, KJ_RECORD_FACT, &(struct kj_fact_record){"kerjoule", KJ_VERSION});
    return is_sound(meter);
}

void kj_saving_put(struct kj_meter *meter, enum kj_record_type type, const void *record)
{
    if (!meter->file)
        return;
    kj_write(&meter->writer, type, record);
    if (type != KJ_RECORD_REGION && kj_now_ns() - meter->flushed_ns > KJ_FLUSH_INTERVAL_NS) {
        kj_writer_flush(&meter->writer);
        meter->flushed_ns = kj_now_ns();
    }
}

static void put(void *context, enum kj_record_type type, const void *record)
{
    struct kj_meter *meter = context;
    pthread_mutex_lock(&meter->lock);
    kj_saving_put(meter, type, record);
    pthread_mutex_unlock(&meter->lock);
}

void kj_saving_start(struct kj_meter *meter)
{
    if (!meter->file)
        return;
    kj_sleep_until(kj_now_ns() + kj_sensors_settle_ns(meter->sensors));
    kj_sampler_read_now(meter->sensors);
    meter->run = (struct kj_run_record){.start_ns = kj_now_ns(), .wall_ns = kj_wall_ns()};
    put(meter, KJ_RECORD_RUN, &meter->run);
    meter->outlet.sink = (struct kj_sink){put, meter};
    kj_outlet_attach(&meter->outlet);
}

void kj_saving_end(struct kj_meter *meter)
{
    if (!meter->file)
        return;
    kj_outlet_detach(&meter->outlet);
    meter->run.end_ns = kj_now_ns();
    kj_sampler_read_now(meter->sensors);
    kj_sleep_until(meter->run.end_ns + (int64_t)(meter->settle_s * 1e9));
}

bool kj_saving_close(struct kj_meter *meter)
{
    if (!meter->file)
        return true;
    for (size_t i = 0; i < meter->count; i++) {
        char key[2 * KJ_NAME_SIZE];
        snprintf(key, sizeof key, KJ_IDLE_FACT, meter->uses[i].info->name);
        if (meter->probes[i].ever_idle && !meter->probes[i].ever_counted)
            put(meter, KJ_RECORD_FACT, &(struct kj_fact_record){key, "yes"});
    }
    if (meter->ever_repeated)
        put(meter, KJ_RECORD_FACT, &(struct kj_fact_record){KJ_REPEATED_FACT, "yes"});
    put(meter, KJ_RECORD_END, &(struct kj_end_record){meter->run.end_ns});
    put(meter, KJ_RECORD_RUN, &meter->run);
    kj_writer_flush(&meter->writer);
    return kj_file_finish(meter->file, meter->path, &kj_thread_error) && is_sound(meter);
}
