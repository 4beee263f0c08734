/* Records one program: its hooks' streams and the sensors, with idle readings on either side. */
#pragma once

#include "cli/command.h"
#include "os/process.h"
#include "record/builder.h"

#define KJ_DEFAULT_RECORDING "kerjoule.kj"

struct kj_session_options {
    const char *path;
    char **program;
    struct kj_sensor_options sensors;
    /* May be NULL. Gets all that is recorded, as it comes; read it under kj_session_lock. */
    struct kj_builder *mirror;
};

/* Fills a struct kj_session_options. */
extern const struct kj_option kj_session_option_list[];

struct kj_session;

/* Opens the sensors, gives up root under sudo, creates the recording and sets the environment. */
struct kj_session *kj_session_open(struct kj_session_options *options, struct kj_error *error);
/* Returns once the program has ended. Fails only if it could not be started. */
bool kj_session_run(struct kj_session *session, struct kj_exit *exit, struct kj_error *error);
/* Complains if the recording could not be written whole. If it was deleted or replaced meanwhile,
 * it is saved again, and the path in the options that opened the session then names the copy. */
void kj_session_close(struct kj_session *session);

/* Adds to the recorder's own stream, from any thread. */
struct kj_sink kj_session_sink(struct kj_session *session);
struct kj_sensors *kj_session_sensors(const struct kj_session *session);
void kj_session_lock(struct kj_session *session);
void kj_session_unlock(struct kj_session *session);
