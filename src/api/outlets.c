/* Passes the threads' regions on to `kerjoule run` and to the meters that save a recording. */
#include "api/markers.h"
#include "kerjoule.h"
#include "record/stream.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>

enum { SHARED_NAMES = 1 << 14 };

atomic_uint kj_spell = KJ_UNDECIDED;
atomic_uint kj_name_epoch = 1;
_Thread_local struct kj_marking_thread *kj_own_thread;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_key_t thread_key;
static bool has_thread_key, flushing;
static struct kj_marking_thread *threads;
static struct kj_outlet *outlets, recorder;
static struct kj_stream stream;
static uint32_t last_spell = KJ_UNDECIDED, last_name;
/* A cache: a name that has dropped out is described again under a new id. */
static struct kj_name_slot names[SHARED_NAMES];
static int callers_errno, callers_cancel_state;

/* A thread that was cancelled while it sent would keep the lock. */
static void enter(void)
{
    int before = errno;
    pthread_mutex_lock(&lock);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &callers_cancel_state);
    callers_errno = before;
}

static void leave(void)
{
    int cancel_state = callers_cancel_state;
    errno = callers_errno;
    pthread_mutex_unlock(&lock);
    pthread_setcancelstate(cancel_state, &cancel_state);
}

static void tell_all(enum kj_record_type type, const void *record)
{
    for (const struct kj_outlet *outlet = outlets; outlet; outlet = outlet->next)
        kj_put(&outlet->sink, type, record);
}

static void pass_on(struct kj_marking_thread *thread)
{
    unsigned written = thread->written;
    for (const struct kj_outlet *outlet = outlets; outlet; outlet = outlet->next) {
        for (unsigned at = thread->passed_on; at != written; at++) {
            const struct kj_region_record *region = &thread->ended[at % KJ_ENDED_REGIONS];
            if (region->name >= outlet->first_name)
                kj_put(&outlet->sink, KJ_RECORD_REGION, region);
        }
    }
    thread->passed_on = written;
}

static void attach(struct kj_outlet *outlet)
{
    outlet->first_name = last_name + 1;
    outlet->next = outlets;
    kj_name_epoch++;
    if (!outlets)
        kj_spell = ++last_spell;
    outlets = outlet;
}

static void detach(const struct kj_outlet *outlet)
{
    for (struct kj_marking_thread *thread = threads; thread; thread = thread->next)
        pass_on(thread);
    for (struct kj_outlet **link = &outlets; *link; link = &(*link)->next) {
        if (*link == outlet) {
            *link = outlet->next;
            break;
        }
    }
    if (!outlets)
        kj_spell = KJ_NOT_RECORDING;
}

/* It ends with the last marking thread, so that it never keeps a process alive. */
static void *flush_regularly(__attribute__((unused)) void *nothing)
{
    for (bool needed = true; needed;) {
        kj_sleep_until(kj_now_ns() + KJ_FLUSH_INTERVAL_NS);
        enter();
        for (struct kj_marking_thread *thread = threads; thread; thread = thread->next)
            pass_on(thread);
        if (recorder.sink.put && !kj_writer_flush(&stream.writer)) {
            detach(&recorder);
            kj_stream_abandon(&stream);
            recorder.sink.put = NULL;
        }
        needed = flushing = threads && outlets;
        leave();
    }
    return NULL;
}

static void end_own_regions(void)
{
    const struct kj_marking_thread *thread = kj_own_thread;
    while (thread && thread->spell == kj_spell && thread->depth)
        kj_end();
}

static void retire_thread(void *own)
{
    end_own_regions();
    enter();
    pass_on(own);
    struct kj_marking_thread **link = &threads;
    while (*link != own)
        link = &(*link)->next;
    *link = (*link)->next;
    leave();
    kj_own_thread = NULL;
    free(own);
}

/* The child starts afresh: what was noted before the fork is its parent's to send. */
static void after_fork_in_child(void)
{
    if (recorder.sink.put)
        kj_stream_abandon(&stream);
    recorder.sink.put = NULL;
    outlets = NULL;
    for (struct kj_marking_thread *next; threads; threads = next) {
        next = threads->next;
        free(threads);
    }
    kj_own_thread = NULL;
    if (has_thread_key)
        pthread_setspecific(thread_key, NULL);
    flushing = false;
    kj_spell = KJ_UNDECIDED;
    leave();
}

static __attribute__((constructor)) void prepare_process(void)
{
    has_thread_key = pthread_key_create(&thread_key, retire_thread) == 0;
    pthread_atfork(enter, leave, after_fork_in_child);
}

static void look_for_recorder(void)
{
    if (kj_spell != KJ_UNDECIDED)
        return;
    if (kj_stream_open(&stream, "library")) {
        recorder.sink = kj_writer_sink(&stream.writer);
        attach(&recorder);
    } else {
        kj_spell = KJ_NOT_RECORDING;
    }
}

static void add_own_thread(void)
{
    struct kj_marking_thread *thread = has_thread_key ? calloc(1, sizeof *thread) : NULL;
    if (!thread || pthread_setspecific(thread_key, thread) != 0) {
        free(thread);
        return;
    }
    thread->id = kj_thread_id();
    thread->next = threads;
    threads = kj_own_thread = thread;
}

/* The CUDA hook notes who issued each launch only where it knows of regions. Asking the loader
 * takes its lock, so ours must not be held. */
static void alert_cuda_hook(void)
{
    void (*expect_regions)(void) = (void (*)(void))dlsym(RTLD_DEFAULT, "kj_cuda_expect_regions");
    if (expect_regions)
        expect_regions();
}

bool kj_enrol_thread(void)
{
    if (getenv(KJ_RECORDER_VARIABLE))
        alert_cuda_hook();
    enter();
    look_for_recorder();
    if (outlets && !kj_own_thread)
        add_own_thread();
    bool enrolled = outlets && kj_own_thread;
    if (enrolled) {
        kj_own_thread->spell = kj_spell;
        kj_own_thread->depth = 0;
        pthread_t flusher;
        if (!flushing && (flushing = kj_thread_start(&flusher, flush_regularly, NULL)))
            pthread_detach(flusher);
    }
    leave();
    return enrolled;
}

uint32_t kj_region_name_id(const char *name, uint64_t hash)
{
    enter();
    struct kj_name_slot *slot = &names[(hash >> 32) % SHARED_NAMES];
    if (slot->hash != hash || slot->epoch != kj_name_epoch) {
        *slot = (struct kj_name_slot){hash, ++last_name, kj_name_epoch};
        tell_all(KJ_RECORD_REGION_NAME, &(struct kj_region_name_record){slot->id, name});
    }
    uint32_t id = slot->id;
    leave();
    return id;
}

void kj_pass_on(struct kj_marking_thread *thread)
{
    enter();
    pass_on(thread);
    leave();
}

void kj_note_excess_depth(void)
{
    static atomic_flag said = ATOMIC_FLAG_INIT;
    if (atomic_flag_test_and_set(&said))
        return;
    enter();
    tell_all(KJ_RECORD_NOTE,
             &(struct kj_note_record){"Regions nested over 256 deep are left out. Check that each "
                                      "kj_begin has its kj_end."});
    leave();
}

void kj_outlet_attach(struct kj_outlet *outlet)
{
    enter();
    look_for_recorder();
    attach(outlet);
    leave();
}

static void note_open_regions(const struct kj_outlet *outlet)
{
    for (const struct kj_marking_thread *thread = threads; thread; thread = thread->next) {
        if (thread->spell == kj_spell && thread->depth) {
            kj_put(&outlet->sink, KJ_RECORD_NOTE,
                   &(struct kj_note_record){"Regions that were still open when recording ended are "
                                            "left out. End each one before that."});
            return;
        }
    }
}

void kj_outlet_detach(struct kj_outlet *outlet)
{
    enter();
    note_open_regions(outlet);
    detach(outlet);
    leave();
}

static void finish(unsigned next_spell)
{
    end_own_regions();
    enter();
    if (recorder.sink.put) {
        note_open_regions(&recorder);
        detach(&recorder);
        kj_stream_close(&stream);
        recorder.sink.put = NULL;
        if (!outlets)
            kj_spell = next_spell;
    }
    leave();
}

/* A program goes on after an exec that failed. */
void kj_finish(void)
{
    finish(KJ_UNDECIDED);
}

static __attribute__((destructor)) void finish_for_good(void)
{
    finish(KJ_NOT_RECORDING);
}
