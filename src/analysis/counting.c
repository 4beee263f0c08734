#include "analysis/counting.h"

#include <ctype.h>
#include <string.h>

/* Of parents or repeats. Only names that form a ring make longer ones. */
enum { LONGEST_CHAIN = 16 };

static bool gives_joules(const struct kj_sensor_use *use)
{
    return use->readable && kj_measures_energy(use->info);
}

static size_t named(const struct kj_sensor_use *uses, size_t count, const char *name)
{
    for (size_t i = 0; *name && i < count; i++)
        if (strcmp(uses[i].info->name, name) == 0)
            return i;
    return count;
}

/* The name at the end of a chain of repeats, which all sensors of the same joules share. */
static const char *original(const struct kj_sensor_use *uses, size_t count, const char *name,
                            size_t *distance)
{
    for (*distance = 0; *distance < LONGEST_CHAIN; ++*distance) {
        size_t at = named(uses, count, name);
        if (at == count || !*uses[at].info->repeats)
            break;
        name = uses[at].info->repeats;
    }
    return name;
}

/* The readable sensor that stands for an original's joules, or `count`. */
static size_t best_of(const struct kj_sensor_use *uses, size_t count, const char *name)
{
    size_t best = count;
    for (size_t i = 0; i < count; i++)
        if (gives_joules(&uses[i]) && strcmp(uses[i].original, name) == 0 &&
            (best == count || uses[i].distance < uses[best].distance))
            best = i;
    return best;
}

/* A whole system contains everything, so it holds only other systems in the sense meant here. */
static size_t readable_ancestor(const struct kj_sensor_use *uses, size_t count, size_t child)
{
    const struct kj_sensor_info *info = uses[child].info;
    for (size_t depth = 0; depth < LONGEST_CHAIN && *info->parent; depth++) {
        size_t parent = named(uses, count, info->parent);
        size_t best = best_of(uses, count, parent < count ? uses[parent].original : info->parent);
        if (best < count && best != child &&
            (uses[best].info->scope != KJ_SCOPE_SYSTEM ||
             uses[child].info->scope == KJ_SCOPE_SYSTEM))
            return best;
        if (parent == count)
            break;
        info = uses[parent].info;
    }
    return count;
}

static enum kj_verdict judge(struct kj_sensor_use *uses, size_t count, size_t i)
{
    struct kj_sensor_use *use = &uses[i];
    if (!kj_measures_energy(use->info))
        return KJ_NOT_ENERGY;
    if (!use->readable)
        return KJ_UNREADABLE;
    if ((use->other = best_of(uses, count, use->original)) != i)
        return KJ_REPEATS;
    if ((use->other = readable_ancestor(uses, count, i)) < count)
        return KJ_INSIDE;
    return use->unused ? KJ_UNUSED : KJ_COUNTED;
}

/* The length of the number, or of the letter that stands alone, at that place in a name. */
static size_t numbering_at(const char *name, const char *at)
{
    bool lone_letter = isalpha((unsigned char)*at) && !isalpha((unsigned char)at[1]) &&
                       (at == name || !isalpha((unsigned char)at[-1]));
    return lone_letter ? 1 : strspn(at, "0123456789");
}

/* Columns of a log such as psu1 and psu2, or one column's rows for two hosts. */
static bool are_of_one_set(const struct kj_sensor_info *a, const struct kj_sensor_info *b)
{
    if (a->id || b->id || a->quantity != b->quantity)
        return false;
    if (*a->label && *b->label && strcmp(a->label, b->label) != 0)
        return true;
    for (const char *x = a->name, *y = b->name; *x || *y;) {
        size_t in_a = numbering_at(a->name, x), in_b = numbering_at(b->name, y);
        if (!in_a || !in_b) {
            if (*x != *y)
                return false;
            in_a = in_b = 1;
        }
        x += in_a;
        y += in_b;
    }
    return true;
}

/* Two batteries add up; a battery and a platform counter measure the same joules. */
static bool are_twins(const struct kj_sensor_info *a, const struct kj_sensor_info *b)
{
    return (*a->response && strcmp(a->response, b->response) == 0) || are_of_one_set(a, b);
}

void kj_choose_counted(struct kj_sensor_use *uses, size_t count)
{
    bool any_stated = false, any_part = false;
    for (size_t i = 0; i < count; i++)
        uses[i].original = original(uses, count, uses[i].info->name, &uses[i].distance);
    for (size_t i = 0; i < count; i++) {
        uses[i].verdict = judge(uses, count, i);
        any_stated |= uses[i].verdict == KJ_COUNTED && uses[i].info->scope != KJ_SCOPE_UNKNOWN;
    }
    for (size_t i = 0; i < count; i++) {
        if (uses[i].verdict == KJ_COUNTED && uses[i].info->scope == KJ_SCOPE_UNKNOWN &&
            any_stated && !uses[i].needed)
            uses[i].verdict = KJ_MAY_OVERLAP;
        any_part |= uses[i].verdict == KJ_COUNTED && uses[i].info->scope != KJ_SCOPE_SYSTEM;
    }
    size_t first_system = count;
    for (size_t i = 0; i < count; i++) {
        if (uses[i].verdict != KJ_COUNTED || uses[i].info->scope != KJ_SCOPE_SYSTEM)
            continue;
        if (any_part) {
            uses[i].verdict = KJ_CONTAINS;
        } else if (first_system == count) {
            first_system = i;
        } else if (!are_twins(uses[first_system].info, uses[i].info)) {
            uses[i].verdict = KJ_REPEATS;
            uses[i].other = first_system;
        }
    }
}

const char *kj_verdict_name(enum kj_verdict verdict)
{
    static const char *const names[] = {
        [KJ_COUNTED] = "counted",       [KJ_NOT_ENERGY] = "not energy",
        [KJ_UNREADABLE] = "unreadable", [KJ_INSIDE] = "inside",
        [KJ_REPEATS] = "repeats",       [KJ_CONTAINS] = "contains others",
        [KJ_UNUSED] = "not used",       [KJ_MAY_OVERLAP] = "may overlap"};
    return names[verdict];
}
