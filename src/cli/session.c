#include "cli/session.h"

#include "cli/bench/clocks.h"
#include "cli/collector.h"
#include "cli/inject.h"
#include "cli/launcher.h"
#include "cli/sensor_options.h"
#include "os/file.h"
#include "os/memory.h"
#include "os/os.h"
#include "record/reader.h"
#include "record/writer.h"
#include "report/text.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

const struct kj_option kj_session_option_list[] = {
    {"output", 'o', KJ_OPTION_TEXT, offsetof(struct kj_session_options, path), "FILE",
     "save the recording here (" KJ_DEFAULT_RECORDING "); the one before is kept as FILE.old"},
    {0},
};

struct kj_session {
    struct kj_session_options options;
    struct kj_sensors *sensors;
    struct kj_collector *collector;
    char *path;
    FILE *file, *held;
    const char **callers_path;
    int write_failure;
    pthread_mutex_t lock; /* for the writer and the mirror */
    struct kj_writer writer;
};

void kj_session_lock(struct kj_session *session)
{
    pthread_mutex_lock(&session->lock);
}

void kj_session_unlock(struct kj_session *session)
{
    pthread_mutex_unlock(&session->lock);
}

static bool write_to_file(void *context, const void *bytes, size_t size)
{
    struct kj_session *session = context;
    if (kj_output_to_file(session->file, bytes, size))
        return true;
    session->write_failure = errno;
    return false;
}

static void put(void *context, enum kj_record_type type, const void *record)
{
    struct kj_session *session = context;
    kj_session_lock(session);
    kj_write(&session->writer, type, record);
    if (session->options.mirror) {
        struct kj_sink mirror = kj_builder_sink(session->options.mirror, 0);
        kj_put(&mirror, type, record);
    }
    kj_session_unlock(session);
}

static void relay(void *context, uint32_t stream, const uint8_t *payload, size_t size)
{
    struct kj_session *session = context;
    kj_session_lock(session);
    kj_writer_relay(&session->writer, stream, payload, size);
    if (session->options.mirror) {
        struct kj_sink mirror = kj_builder_sink(session->options.mirror, stream);
        kj_decode(payload, size, &mirror);
    }
    kj_session_unlock(session);
}

static void put_note(void *session, const char *text)
{
    put(session, KJ_RECORD_NOTE, &(struct kj_note_record){text});
}

static void flush(void *context)
{
    struct kj_session *session = context;
    kj_session_lock(session);
    kj_writer_flush(&session->writer);
    kj_session_unlock(session);
}

static void put_facts(struct kj_session *session)
{
    char *command = kj_shell_word(session->options.program[0]), host[KJ_NAME_SIZE];
    size_t length = strlen(command);
    for (char **argument = session->options.program + 1; *argument && length < KJ_MAX_TEXT;
         argument++) {
        char *word = kj_shell_word(*argument), *longer = kj_format("%s %s", command, word);
        free(word);
        free(command);
        command = longer;
        length = strlen(command);
    }
    kj_host_name(host, sizeof host);
    const struct kj_fact_record facts[] = {
        {"command", command}, {KJ_HOST_FACT, host}, {"kerjoule", KJ_VERSION}};
    for (size_t i = 0; i < KJ_COUNT(facts); i++)
        put(session, KJ_RECORD_FACT, &facts[i]);
    if (session->options.sensors.names.count)
        put(session, KJ_RECORD_FACT, &(struct kj_fact_record){KJ_CHOSEN_FACT, "yes"});
    struct kj_launcher launcher = kj_find_launcher();
    if (launcher.rank)
        put(session, KJ_RECORD_FACT, &(struct kj_fact_record){KJ_RANK_FACT, launcher.rank});
    if (launcher.size)
        put(session, KJ_RECORD_FACT, &(struct kj_fact_record){KJ_RANKS_FACT, launcher.size});
    free(command);
}

/* The previous recording is moved aside last, when little else can go wrong. */
static bool prepare(struct kj_session *session, struct kj_error *error)
{
    const struct kj_session_options *options = &session->options;
    kj_clocks_recover(options->sensors.sysroot ? options->sensors.sysroot : "");
    if (!(session->sensors = kj_open_chosen_sensors(&options->sensors, error)) ||
        !kj_become_invoking_user(error) || !kj_program_exists(options->program[0], error) ||
        !(session->file = kj_file_create_keeping_old(options->path, error)))
        return false;
    session->held = kj_file_hold(options->path);
    kj_writer_start(&session->writer, write_to_file, session);
    if (session->write_failure)
        return KJ_FAIL(error, "cannot write %s: %s; name another file with -o", options->path,
                       strerror(session->write_failure));
    put_facts(session);
    kj_inject_opencl(options->program);
    kj_inject_cuda();
    session->collector =
        kj_collector_start((struct kj_collector_calls){relay, put_note, flush, session}, error);
    return session->collector;
}

struct kj_session *kj_session_open(struct kj_session_options *options, struct kj_error *error)
{
    struct kj_session *session = KJ_NEW(struct kj_session, 1);
    session->options = *options;
    session->callers_path = &options->path;
    session->options.path = session->path =
        kj_path_for_rank(options->path, kj_find_launcher().rank);
    pthread_mutex_init(&session->lock, NULL);
    if (prepare(session, error))
        return session;
    session->write_failure = 0;
    kj_session_close(session);
    return NULL;
}

/* A program may catch a signal and then end by itself. */
static uint32_t ending_signal(const struct kj_exit *exit, int64_t end_ns)
{
    bool gave_way = exit->status || end_ns - exit->interrupted_ns < 5 * KJ_SECOND;
    return !exit->signal && gave_way ? exit->interruption : exit->signal;
}

bool kj_session_run(struct kj_session *session, struct kj_exit *exit, struct kj_error *error)
{
    if (!kj_sampler_start(session->sensors, kj_session_sink(session), error))
        return false;
    int64_t settle_ns = kj_sensors_settle_ns(session->sensors);
    kj_sleep_until(kj_now_ns() + settle_ns);
    kj_sampler_read_now(session->sensors);
    struct kj_run_record run = {.start_ns = kj_now_ns(), .wall_ns = kj_wall_ns()};
    put(session, KJ_RECORD_RUN, &run);
    flush(session);
    bool started = kj_program_start(session->options.program, error);
    if (started) {
        *exit = kj_program_wait();
        run.end_ns = kj_now_ns();
        run.exit_status = exit->status;
        run.signal = ending_signal(exit, run.end_ns);
        kj_sampler_read_now(session->sensors);
        kj_sleep_until(run.end_ns + settle_ns);
    }
    kj_sampler_stop(session->sensors);
    /* The end goes in last, so that a recording that has it is whole. */
    kj_collector_stop(session->collector);
    session->collector = NULL;
    put(session, KJ_RECORD_RUN, &run);
    flush(session);
    return started;
}

/* Another run in the same folder moves the recording aside, and `make clean` may delete it. */
static void rescue(struct kj_session *session)
{
    static char path[32];
    snprintf(path, sizeof path, "kerjoule.%" PRIu32 ".kj", kj_process_id());
    if (!kj_find_launcher().rank)
        *session->callers_path = path;
    struct kj_error error;
    FILE *copy = kj_file_create_keeping_old(path, &error);
    char block[64 * 1024];
    for (size_t size; copy && !feof(session->held) && !ferror(session->held);)
        if ((size = fread(block, 1, sizeof block, session->held)))
            fwrite(block, 1, size, copy);
    if (copy && kj_file_finish(copy, path, &error))
        snprintf(error.text, sizeof error.text, "this run is saved as %s", path);
    kj_complain("%s was deleted or replaced while the program ran; %s", session->path, error.text);
}

void kj_session_close(struct kj_session *session)
{
    if (session->collector)
        kj_collector_stop(session->collector);
    if (session->sensors)
        kj_sensors_close(session->sensors);
    if (session->file) {
        flush(session);
        if (fclose(session->file) != 0 && !session->writer.failed)
            session->write_failure = errno;
    }
    if (session->held && kj_file_is_displaced(session->held, session->path))
        rescue(session);
    if (session->held)
        fclose(session->held);
    if (session->write_failure)
        kj_complain("%s is cut short: %s. The program ran on unrecorded.", session->options.path,
                    strerror(session->write_failure));
    pthread_mutex_destroy(&session->lock);
    free(session->path);
    free(session);
}

struct kj_sink kj_session_sink(struct kj_session *session)
{
    return (struct kj_sink){put, session};
}

struct kj_sensors *kj_session_sensors(const struct kj_session *session)
{
    return session->sensors;
}
