#include "import/meaning.h"

#include "os/memory.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

#define NOTHING ((struct kj_meaning){.quantity = KJ_NO_QUANTITY})
#define EXTREME_WORDS "min|max|minimum|maximum|peak|std|stddev|stdev|sd|error|err|uncertainty"

struct rule {
    const char *words;
    int value;
};

static int first_match(const struct kj_words *words, const struct rule *rules, size_t count,
                       int otherwise)
{
    for (size_t i = 0; i < count; i++)
        if (kj_has_words(words, rules[i].words))
            return rules[i].value;
    return otherwise;
}

int kj_quantity_of_words(const struct kj_words *words)
{
    static const struct rule rules[] = {
        {"state|pstate|mode|factor|management|source|status|id|index|count", KJ_NO_QUANTITY},
        {"throttle|throttling|throttled|event reasons|package hot|prochot", KJ_THROTTLE},
        {"energy|energie", KJ_ENERGY},
        {"power|pwr|wattage|leistung", KJ_POWER},
        {"temperature|temp|gtemp|tmp", KJ_TEMPERATURE},
        {"clock|clocks|frequency|freq|pclk|sclk", KJ_CLOCK},
        {"utilization|utilisation|util|busy", KJ_LOAD},
        {"voltage|vbus|spannung", KJ_VOLTAGE},
        {"current|curr|amperage|strom", KJ_CURRENT},
    };
    if (kj_is_one_of(words->text, "p|i|u"))
        return *words->text == 'p' ? KJ_POWER : *words->text == 'i' ? KJ_CURRENT : KJ_VOLTAGE;
    return first_match(words, rules, KJ_COUNT(rules), KJ_NO_QUANTITY);
}

/* Only the state of a processor is kept. Where the name says no more than "clock", it is that of
 * the device that the log is about. */
static struct kj_meaning state_of_processor(int quantity, const struct kj_words *words,
                                            enum kj_log_format format)
{
    static const struct rule rules[] = {
        {KJ_MEMORY_WORDS
         "|emc|video|vcn|encoder|decoder|enc|dec|jpeg|ofa|soc|bus|crossbar|fan|vr|d3d|"
         "hot spot|junction|effective|uncore|ring clock|module|applications|supported|counters",
         KJ_SCOPES},
        {KJ_GPU_WORDS "|gt|igpu", KJ_SCOPE_GPU},
        {KJ_PACKAGE_WORDS, KJ_SCOPE_PACKAGE},
        {KJ_CPU_WORDS, KJ_SCOPE_CPU},
    };
    int scope = first_match(words, rules, KJ_COUNT(rules), KJ_SCOPE_UNKNOWN);
    if (scope == KJ_SCOPE_UNKNOWN && format == KJ_HWINFO) {
        scope = kj_has_words(words, "performance limit|throttle reason") ? KJ_SCOPE_GPU
                : kj_has_words(words, "core|thermal throttling")         ? KJ_SCOPE_CPU
                                                                         : KJ_SCOPES;
    } else if (scope == KJ_SCOPE_UNKNOWN) {
        struct kj_words rest = kj_other_words(
            words, "clock|clocks|frequency|freq|pclk|sclk|temperature|temp|gtemp|utilization|"
                   "utilisation|util|busy|load|usage|"
                   "sm|gr|core|current|max|requested|power|limit|cap|enforced|default|device");
        scope = !*rest.text || quantity == KJ_THROTTLE ? KJ_SCOPE_GPU : KJ_SCOPES;
    }
    return scope == KJ_SCOPES ? NOTHING : (struct kj_meaning){.quantity = quantity, .scope = scope};
}

static struct kj_meaning throttle_meaning(const struct kj_words *words, enum kj_log_format format)
{
    static const struct rule reasons[] = {
        {"idle|utilization|sli|sync|voltage|avg|turbo", -1},
        {"thermal|hot|prochot|temperature", KJ_THROTTLE_HEAT},
        {"brake|current|edp", KJ_THROTTLE_CURRENT},
        {"power|rapl", KJ_THROTTLE_POWER},
        {"setting", KJ_THROTTLE_SETTING},
        {"slowdown", KJ_THROTTLE_OTHER},
        {"nvml|clocks|event reasons", 0},
    };
    int reason = first_match(words, reasons, KJ_COUNT(reasons),
                             format == KJ_HWINFO ? -1 : KJ_THROTTLE_OTHER);
    if (reason < 0 || kj_has_words(words, "supported|counters"))
        return NOTHING;
    struct kj_meaning meaning = {.quantity = KJ_THROTTLE, .scope = KJ_SCOPE_GPU};
    if (!kj_has_words(words, "clocks"))
        meaning = state_of_processor(KJ_THROTTLE, words, format);
    meaning.throttle = (unsigned)reason;
    return meaning;
}

static struct kj_meaning power_meaning(int quantity, const struct kj_words *words,
                                       enum kj_log_format format)
{
    if (kj_has_words(words, EXTREME_WORDS "|pl2|pl3|pl4|apparent|reactive|capacity|charge "
                                          "rate|powers|efficiency|edp|threshold") ||
        (kj_has_words(words, "per") && !kj_has_words(words, "per interval|per sample")))
        return NOTHING;
    if (!kj_has_words(words, "limit|cap|tdp|pl1|budget|target|rated"))
        return (struct kj_meaning){.quantity = quantity};
    if (quantity == KJ_ENERGY)
        return NOTHING;
    if (format == KJ_HWINFO && kj_has_words(words, "pl1"))
        return (struct kj_meaning){.quantity = KJ_POWER_LIMIT, .scope = KJ_SCOPE_PACKAGE};
    return state_of_processor(kj_has_words(words, "default") ? KJ_POWER_DEFAULT : KJ_POWER_LIMIT,
                              words, format);
}

static struct kj_meaning clock_meaning(const struct kj_words *words, enum kj_log_format format)
{
    /* Power Gadget's own spelling, and its highest clock of any core. */
    if (kj_has_words(words, "requested|requsted|request"))
        return state_of_processor(KJ_CLOCK_REQUESTED, words, format);
    if (kj_has_words(words, "max|maximum") && !kj_has_words(words, "cpu|customer"))
        return state_of_processor(KJ_CLOCK_MAXIMUM, words, format);
    return kj_has_words(words, EXTREME_WORDS "|limit")
               ? NOTHING
               : state_of_processor(KJ_CLOCK, words, format);
}

struct kj_meaning kj_column_meaning(const struct kj_words *words, const struct kj_unit *unit,
                                    enum kj_log_format format)
{
    int quantity = unit ? unit->quantity : kj_quantity_of_words(words);
    switch (quantity) {
    case KJ_POWER:
    case KJ_ENERGY:
        return power_meaning(quantity, words, format);
    case KJ_VOLTAGE:
    case KJ_CURRENT:
        if (format == KJ_HWINFO || kj_has_words(words, EXTREME_WORDS "|limit|shunt|vshunt|set"))
            return NOTHING;
        return (struct kj_meaning){.quantity = quantity};
    case KJ_THROTTLE:
        return throttle_meaning(words, format);
    case KJ_CLOCK:
        return unit || format == KJ_NVIDIA_SMI ? clock_meaning(words, format) : NOTHING;
    case KJ_LOAD:
        if (!kj_has_words(words, "utilization|utilisation|util|busy|load|usage|sm|percent|pct") ||
            (format == KJ_HWINFO && !kj_has_words(words, "gpu|total cpu")))
            return NOTHING;
        /* fall through */
    case KJ_TEMPERATURE:
        return kj_has_words(words, EXTREME_WORDS "|limit|tlimit|distance|power")
                   ? NOTHING
                   : state_of_processor(quantity, words, format);
    default:
        return NOTHING;
    }
}

double kj_throttle_value(const char *cell, const struct kj_meaning *meaning)
{
    static const struct {
        unsigned nvml, own;
    } reasons[] = {{0x02, KJ_THROTTLE_SETTING},
                   {0x04, KJ_THROTTLE_POWER},
                   {0x60, KJ_THROTTLE_HEAT},
                   {0x80, KJ_THROTTLE_CURRENT},
                   {0x118, KJ_THROTTLE_OTHER}};
    if (!kj_is_digit(*cell)) {
        struct kj_words words = kj_split_words(cell);
        if (kj_is_one_of(words.text, "yes|active|true|ja"))
            return meaning->throttle ? meaning->throttle : KJ_THROTTLE_OTHER;
        return kj_is_one_of(words.text, "no|not active|false|nein") ? 0 : NAN;
    }
    unsigned long long mask = strtoull(cell, NULL, strncasecmp(cell, "0x", 2) == 0 ? 16 : 10);
    unsigned bits = mask ? meaning->throttle : 0;
    for (size_t i = 0; !meaning->throttle && i < KJ_COUNT(reasons); i++)
        bits |= mask & reasons[i].nvml ? reasons[i].own : 0;
    return bits;
}
