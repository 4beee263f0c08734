/* Serves this machine's sensors as a recording on standard output. src/agent builds it alone. */
#include "cli/sensor_options.h"
#include "os/file.h"
#include "os/process.h"
#include "record/writer.h"
#include "sensors/external/external.h"

#include <stdlib.h>
#include <string.h>

struct agent {
    struct kj_sensors *sensors;
    bool attached_only; /* this machine is only a way to reach a board or a meter */
    const char *sysroot;
    bool has_parts; /* some sensor of its own measures less than all of it */
    pthread_mutex_t lock;
    struct kj_writer writer;
};

/* Such as a Xeon Phi, which runs the agent itself and the other machine's kernels too. */
static bool is_own_card(const struct kj_sensor_info *info)
{
    return info->scope == KJ_SCOPE_BOARD && !*info->hardware.pci && !*info->hardware.uuid;
}

static bool is_served(const struct agent *agent, uint32_t id)
{
    const struct kj_sensor_info *info = kj_sensors_info(agent->sensors, id - 1);
    if (kj_is_attached(info))
        return true;
    /* Over there, a whole system would be added to its own parts. */
    bool holds_others = info->scope == KJ_SCOPE_SYSTEM && agent->has_parts;
    return !agent->attached_only &&
           (is_own_card(info) || (kj_measures_energy(info) && !holds_others));
}

static void write_record(struct agent *agent, enum kj_record_type type, const void *record)
{
    pthread_mutex_lock(&agent->lock);
    kj_write(&agent->writer, type, record);
    pthread_mutex_unlock(&agent->lock);
}

static void put(void *context, enum kj_record_type type, const void *record)
{
    struct agent *agent = context;
    if (type == KJ_RECORD_SENSOR) {
        struct kj_sensor_info info = *(const struct kj_sensor_info *)record;
        /* This machine's processors must not pass for those that run the kernels. */
        if (!kj_is_attached(&info) && !is_own_card(&info))
            info.scope = KJ_SCOPE_RAIL;
        if (is_served(agent, info.id))
            write_record(agent, type, &info);
    } else if (type == KJ_RECORD_READING) {
        if (is_served(agent, ((const struct kj_reading_record *)record)->sensor))
            write_record(agent, type, record);
    } else if (type == KJ_RECORD_GAP || type == KJ_RECORD_NOTE) {
        write_record(agent, type, record);
    }
}

static bool flush(struct agent *agent)
{
    pthread_mutex_lock(&agent->lock);
    bool sent = kj_writer_flush(&agent->writer);
    pthread_mutex_unlock(&agent->lock);
    return sent;
}

static void introduce(struct agent *agent)
{
    for (size_t i = 0; i < kj_sensors_count(agent->sensors); i++) {
        const struct kj_sensor_info *info = kj_sensors_info(agent->sensors, i);
        agent->has_parts |= kj_measures_energy(info) && !*info->problem && !kj_is_attached(info) &&
                            info->scope != KJ_SCOPE_SYSTEM;
    }
    char host[KJ_NAME_SIZE], settle[16];
    kj_host_name(host, sizeof host);
    snprintf(settle, sizeof settle, "%d",
             (int)(kj_sensors_settle_ns(agent->sensors) / KJ_MILLISECOND));
    kj_writer_start(&agent->writer, kj_output_to_file, stdout);
    write_record(agent, KJ_RECORD_FACT, &(struct kj_fact_record){KJ_AGENT_HOST, host});
    write_record(agent, KJ_RECORD_FACT, &(struct kj_fact_record){KJ_AGENT_SETTLE, settle});
    if (agent->sysroot && strcmp(agent->sysroot, "/") != 0)
        write_record(agent, KJ_RECORD_FACT,
                     &(struct kj_fact_record){KJ_AGENT_SYSROOT, agent->sysroot});
}

static bool serve(struct agent *agent, struct kj_error *error)
{
    introduce(agent);
    if (!kj_sampler_start(agent->sensors, (struct kj_sink){put, agent}, error))
        return false;
    uint32_t count = 0;
    for (int request; flush(agent) && (request = getchar()) != EOF;) {
        if (request == KJ_AGENT_FRESH)
            kj_sampler_read_now(agent->sensors);
        int64_t now_ns = kj_now_ns();
        write_record(agent, KJ_RECORD_CLOCK,
                     &(struct kj_clock_record){++count, now_ns, now_ns, now_ns});
    }
    kj_sampler_stop(agent->sensors);
    flush(agent);
    return true;
}

static int run(int argc, char **argv)
{
    struct kj_sensor_options options = {0};
    int first = kj_parse_options(&kj_agent_command,
                                 (struct kj_option_group[]){{kj_sensor_option_list, &options}, {0}},
                                 argc, argv);
    if (first < argc)
        return kj_complain("agent takes no '%s'; see kerjoule agent --help", argv[first]);
    if (options.remotes.count)
        return kj_complain("an agent cannot pass on another's sensors; give each its own --remote");
    if (kj_is_terminal(stdout))
        return kj_complain("agent writes binary data, so it cannot use a terminal; start it from "
                           "the other machine with --remote 'ssh HOST kerjoule agent'");
    struct kj_error error;
    struct agent *agent = KJ_NEW(struct agent, 1);
    pthread_mutex_init(&agent->lock, NULL);
    agent->sysroot = options.sysroot;
    agent->attached_only = (options.boards.count || options.meters.count) && !options.names.count;
    agent->sensors = kj_open_chosen_sensors(&options, &error);
    bool served = agent->sensors && kj_become_invoking_user(&error) && serve(agent, &error);
    kj_sensors_close(agent->sensors);
    pthread_mutex_destroy(&agent->lock);
    free(agent);
    return served ? 0 : kj_complain("%s", error.text);
}

const struct kj_command kj_agent_command = {
    .name = "agent",
    .summary = "Serve this machine's sensors to another, on standard input and output",
    .usage = "[OPTION...]",
    .examples = "  kerjoule run --remote 'ssh pi kerjoule agent --board kit.ini' -- ./app\n"
                "  kerjoule sensors --remote 'ssh pi kerjoule agent --meter /dev/ttyACM0'\n",
    .run = run,
};
