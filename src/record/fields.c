/* The stored fields of each record. Append to a list, and never reorder one. */
#include "record/format.h"

// clang-format off
#define U32(field) {KJ_FIELD_U32, offsetof(struct RECORD, field), 0}
#define ENUM(field, count) {KJ_FIELD_U32, offsetof(struct RECORD, field), count}
#define I64(field) {KJ_FIELD_I64, offsetof(struct RECORD, field), 0}
#define F64(field) {KJ_FIELD_F64, offsetof(struct RECORD, field), 0}
#define TEXT(field) {KJ_FIELD_TEXT, offsetof(struct RECORD, field), 0}
#define CHARS(field) \
    {KJ_FIELD_CHARS, offsetof(struct RECORD, field), sizeof((struct RECORD *)0)->field}
#define FIELDS(...) (const struct kj_field[]){__VA_ARGS__, {KJ_FIELD_END, 0, 0}}

static const struct kj_field *const fields[KJ_RECORD_TYPES] = {
#define RECORD kj_sensor_info
    [KJ_RECORD_SENSOR] = FIELDS(
        U32(id), CHARS(name), CHARS(label), ENUM(quantity, KJ_QUANTITIES),
        ENUM(sampling, KJ_SAMPLINGS), ENUM(scope, KJ_SCOPES), CHARS(hardware.uuid),
        CHARS(hardware.pci), CHARS(parent), CHARS(repeats), CHARS(response), F64(scale), F64(range),
        F64(period_s), F64(window_s), F64(limit_w), F64(gain_error), U32(clock), CHARS(problem),
        F64(lag_s)),
#undef RECORD
#define RECORD kj_gap_record
    [KJ_RECORD_GAP] = FIELDS(U32(sensor), I64(from_ns), I64(to_ns), TEXT(cause)),
#undef RECORD
#define RECORD kj_clock_record
    [KJ_RECORD_CLOCK] = FIELDS(U32(clock), I64(earliest_ns), I64(latest_ns), I64(value_ns)),
#undef RECORD
#define RECORD kj_process_record
    [KJ_RECORD_PROCESS] = FIELDS(U32(pid), TEXT(source), TEXT(program), I64(time_ns)),
#undef RECORD
#define RECORD kj_end_record
    [KJ_RECORD_END] = FIELDS(I64(time_ns)),
#undef RECORD
#define RECORD kj_device_info
    [KJ_RECORD_DEVICE] = FIELDS(
        U32(id), CHARS(name), ENUM(type, KJ_DEVICE_TYPES), CHARS(hardware.uuid),
        CHARS(hardware.pci), U32(integrated), U32(partition), U32(compute_units), U32(clock),
        I64(opened_ns)),
#undef RECORD
#define RECORD kj_kind_record
    [KJ_RECORD_KIND] = FIELDS(
        U32(id), U32(device), ENUM(activity, KJ_ACTIVITIES), I64(size), TEXT(symbol)),
#undef RECORD
#define RECORD kj_loss_record
    [KJ_RECORD_LOSS] = FIELDS(I64(launches), TEXT(cause)),
#undef RECORD
#define RECORD kj_region_name_record
    [KJ_RECORD_REGION_NAME] = FIELDS(U32(id), TEXT(name)),
#undef RECORD
#define RECORD kj_region_record
    [KJ_RECORD_REGION] = FIELDS(
        U32(name), U32(thread), I64(begin_ns), I64(duration_ns), F64(work.flops), F64(work.bytes),
        F64(work.items)),
#undef RECORD
#define RECORD kj_burst_record
    [KJ_RECORD_BURST] = FIELDS(
        U32(kind), I64(start_ns), I64(end_ns), I64(launches), I64(busy_ns), U32(units),
        F64(clock_hz)),
#undef RECORD
#define RECORD kj_run_record
    [KJ_RECORD_RUN] = FIELDS(
        I64(start_ns), I64(end_ns), I64(wall_ns), U32(exit_status), U32(signal)),
#undef RECORD
#define RECORD kj_fact_record
    [KJ_RECORD_FACT] = FIELDS(TEXT(key), TEXT(value)),
#undef RECORD
#define RECORD kj_note_record
    [KJ_RECORD_NOTE] = FIELDS(TEXT(text)),
#undef RECORD
};
// clang-format on

const struct kj_field *kj_fields_of(unsigned type)
{
    return type < KJ_RECORD_TYPES ? fields[type] : NULL;
}
