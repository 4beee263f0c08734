#include "import/parts.h"

#include "import/meaning.h"

const struct kj_part_traits kj_part_traits[KJ_PARTS] = {
    [KJ_PART_UNKNOWN] = {KJ_SCOPE_UNKNOWN, {KJ_PART_TOTAL}},
    [KJ_PART_SYSTEM] = {KJ_SCOPE_SYSTEM, {KJ_PART_UNKNOWN}},
    [KJ_PART_TOTAL] = {KJ_SCOPE_UNKNOWN, {KJ_PART_UNKNOWN}},
    [KJ_PART_PACKAGE] = {KJ_SCOPE_PACKAGE, {KJ_PART_TOTAL}},
    [KJ_PART_IN_PACKAGE] = {KJ_SCOPE_RAIL, {KJ_PART_PACKAGE, KJ_PART_TOTAL}},
    [KJ_PART_CPU] = {KJ_SCOPE_CPU, {KJ_PART_PACKAGE, KJ_PART_TOTAL}},
    [KJ_PART_IN_CPU] = {KJ_SCOPE_CPU, {KJ_PART_CPU, KJ_PART_PACKAGE, KJ_PART_TOTAL}},
    [KJ_PART_BUILT_IN_GPU] = {KJ_SCOPE_GPU, {KJ_PART_PACKAGE, KJ_PART_TOTAL}},
    [KJ_PART_PACKAGE_MEMORY] = {KJ_SCOPE_MEMORY, {KJ_PART_PACKAGE, KJ_PART_TOTAL}},
    [KJ_PART_BOARD] = {KJ_SCOPE_BOARD, {KJ_PART_TOTAL}},
    [KJ_PART_GPU] = {KJ_SCOPE_GPU, {KJ_PART_BOARD, KJ_PART_TOTAL}},
    [KJ_PART_IN_GPU] = {KJ_SCOPE_RAIL, {KJ_PART_GPU, KJ_PART_BOARD, KJ_PART_BUILT_IN_GPU}},
    [KJ_PART_MEMORY] = {KJ_SCOPE_MEMORY, {KJ_PART_TOTAL}},
    [KJ_PART_SUPPLY] = {KJ_SCOPE_RAIL, {KJ_PART_TOTAL}},
    [KJ_PART_IN_SUPPLY] = {KJ_SCOPE_MEMORY, {KJ_PART_SUPPLY, KJ_PART_TOTAL}},
    [KJ_PART_RAIL] = {KJ_SCOPE_RAIL, {KJ_PART_TOTAL}},
};

/* The first that matches holds; the last, without words, takes the rest. */
struct rule {
    const char *words;
    enum kj_part part;
};

static const struct rule any_table[] = {
    {"psys|platform|wall|system|battery|mains|node|psu", KJ_PART_SYSTEM},
    {"gpu memory|gpu mem|vram|hbm", KJ_PART_IN_GPU},
    {KJ_BUILT_IN_GPU_WORDS, KJ_PART_BUILT_IN_GPU},
    {KJ_MEMORY_WORDS, KJ_PART_MEMORY},
    {"board|card", KJ_PART_BOARD},
    {KJ_GPU_WORDS, KJ_PART_GPU},
    {"core|cores", KJ_PART_IN_CPU},
    {KJ_PACKAGE_WORDS, KJ_PART_PACKAGE},
    {KJ_CPU_WORDS, KJ_PART_CPU},
    {"ane", KJ_PART_IN_PACKAGE},
    {"total|tot|sum|all|overall|combined|vdd in|pom 5v in", KJ_PART_TOTAL},
    {NULL, KJ_PART_UNKNOWN},
};

static const struct rule nvidia_smi[] = {
    {"module", KJ_PART_TOTAL},
    {"memory", KJ_PART_IN_GPU},
    {NULL, KJ_PART_BOARD},
};

static const struct rule hwinfo[] = {
    {"cpu package power", KJ_PART_PACKAGE},
    {"cpu ppt", KJ_PART_PACKAGE},
    {"total board power|tbp", KJ_PART_BOARD},
    {"gpu power", KJ_PART_BOARD},
    {"total graphics power|tgp", KJ_PART_BOARD},
    {"gpu asic power", KJ_PART_BOARD},
    {"gt cores power|igpu power", KJ_PART_BUILT_IN_GPU},
    {"gpu", KJ_PART_IN_GPU},
    {"ia cores power|cpu core power", KJ_PART_CPU},
    {"cpu|core|soc|system agent|rest of chip|apu|uncore|vr|pch", KJ_PART_IN_PACKAGE},
    {"dram|total power", KJ_PART_MEMORY},
    {NULL, KJ_PART_SYSTEM},
};

static const struct rule powermetrics[] = {
    {"package", KJ_PART_PACKAGE},        {"combined", KJ_PART_PACKAGE},
    {"cpu|clusters total", KJ_PART_CPU}, {"cluster", KJ_PART_IN_CPU},
    {"gpu power", KJ_PART_BUILT_IN_GPU}, {"dram", KJ_PART_PACKAGE_MEMORY},
    {NULL, KJ_PART_IN_PACKAGE},
};

static const struct rule tegrastats[] = {
    {"vin sys 5v0", KJ_PART_SUPPLY},
    {"vdd in|pom 5v in|vin", KJ_PART_TOTAL},
    {"gpu", KJ_PART_GPU},
    {"cpu", KJ_PART_CPU},
    {"vddq vdd2 1v8ao", KJ_PART_IN_SUPPLY},
    {"ddr|vddrq", KJ_PART_MEMORY},
    {NULL, KJ_PART_RAIL},
};

enum kj_part kj_part_of(const struct kj_words *words, enum kj_log_format format, int *rank)
{
    *rank = 0;
    if (format == KJ_PTDAEMON)
        return KJ_PART_SYSTEM;
    const struct rule *rules = format == KJ_NVIDIA_SMI     ? nvidia_smi
                               : format == KJ_HWINFO       ? hwinfo
                               : format == KJ_POWERMETRICS ? powermetrics
                               : format == KJ_TEGRASTATS   ? tegrastats
                                                           : any_table;
    while (rules[*rank].words && !kj_has_words(words, rules[*rank].words))
        ++*rank;
    return rules[*rank].part;
}
