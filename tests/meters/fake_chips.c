#include "meters/fake_chips.h"

#include "load/meter.h"

#include <math.h>
#include <string.h>

static bool is(const struct fake_chip *chip, const char *type)
{
    return !strncmp(chip->type, type, strlen(type));
}

bool fake_chip_sends_high_byte_first(const struct fake_chip *chip)
{
    return !is(chip, "ltc2977");
}

void fake_chip_reset(struct fake_chip *chip)
{
    chip->setting = is(chip, "ina3221") ? 0x7127 : is(chip, "ina") ? 0x4127 : 0;
    chip->started_s = 0;
    memset(chip->seen, 0, sizeof chip->seen);
}

/* The mean over the last `window_s` of the newest round that is complete. */
static double converted_watts(const struct fake_chip *chip, double round_s, double window_s)
{
    double ago_s = fmod(fake_meter_now_s() - chip->started_s, round_s);
    return 12 + (fake_meter_joules(ago_s) - fake_meter_joules(ago_s + window_s)) / window_s;
}

static int code(double value, double step, int bits)
{
    double most = (1 << (bits - 1)) - 1;
    return (int)lround(fmax(-most, fmin(most, value / step))) & ((1 << bits) - 1);
}

static int read_ina(const struct fake_chip *chip, int command)
{
    bool triple = is(chip, "ina3221");
    double shunt_v = converted_watts(chip, triple ? 6.6e-3 : 2.2e-3, 1.1e-3) / 12 * 0.01;
    if (command == 0)
        return chip->setting;
    if (command >= 0xfe)
        return is(chip, "ina231") ? -1 : command == 0xfe ? 0x5449 : triple ? 0x3220 : 0x2260;
    if (command < 0 || command > 6)
        return 0;
    if ((chip->setting & 7) != 7 || (triple && !(chip->setting & 0x4000 >> (command - 1) / 2)))
        return 0;
    if (triple)
        return (command % 2 ? code(shunt_v, 40e-6, 13) : code(12, 8e-3, 13)) << 3;
    return command == 1 ? code(shunt_v, 2.5e-6, 16) : command == 2 ? code(12, 1.25e-3, 16) : 0;
}

/* V1 and V2 span the shunt, and V3 has a quarter of the rail. */
static int read_ltc2990(struct fake_chip *chip, int command)
{
    const double round_s = 0.043;
    int at = command & 0x0e, mode = chip->setting & 7, value = code(3, 305.18e-6, 15);
    if ((command & 0x0f) == 1)
        return chip->setting << 8;
    if (!(chip->started_s > 0) || (chip->setting & 0x18) != 0x18)
        return 0;
    if (at == 0x04)
        value = code(41.5, 0.0625, 13);
    else if (at == 0x0e)
        value = code(3.3 - 2.5, 305.18e-6, 15);
    else if (at == 0x06 && (mode == 1 || mode == 2 || mode == 6))
        value = code(converted_watts(chip, round_s, 1.5e-3) / 12 * 0.01, 19.42e-6, 15);
    long round = (long)((fake_meter_now_s() - chip->started_s) / round_s);
    bool unread = round > chip->seen[at];
    chip->seen[at] = round;
    return value | unread << 15;
}

static int linear11(double value)
{
    int exponent = -16;
    while (fabs(ldexp(value, -exponent)) > 1023)
        exponent++;
    return (exponent & 0x1f) << 11 | code(value, ldexp(1, exponent), 11);
}

/* Channel 0 has the rail and channel 1 its shunt; any other channel N has N / 2 volts. */
static int read_ltc2977(const struct fake_chip *chip, int command)
{
    int page = chip->setting;
    switch (command) {
    case 0x00:
        return page;
    case 0x88:
        return linear11(12);
    case 0x8b:
        return page == 1 ? linear11(converted_watts(chip, 0.16, 6e-3))
               : page    ? page << 12
                         : 1 << 13;
    case 0x8d:
        return linear11(38.5);
    case 0xd0:
        return page == 1 ? 0x0280 : 0x0080;
    case 0xe7:
        return 0x0131;
    default:
        return -1;
    }
}

static int read_max1619(int command)
{
    switch (command) {
    case 0x00:
        return 35 << 8;
    case 0x01:
        return 62 << 8;
    case 0xfe:
        return 0x4d << 8;
    case 0xff:
        return 0x04 << 8;
    default:
        return 0;
    }
}

int fake_chip_read(struct fake_chip *chip, int command, bool word)
{
    bool paged = is(chip, "ltc2977") && (command == 0x8b || command == 0xd0);
    if (chip->rival && paged && ++chip->reads % 3 == 0)
        chip->setting = 6;
    int value = chip->fixed[(paged ? chip->setting << 8 : 0) | command];
    if (value >= 0)
        return value;
    if (is(chip, "ltc2977"))
        return read_ltc2977(chip, command);
    value = is(chip, "ina")       ? read_ina(chip, command)
            : is(chip, "ltc2990") ? read_ltc2990(chip, command)
                                  : read_max1619(command);
    return word || value < 0 ? value : value >> 8;
}

bool fake_chip_write(struct fake_chip *chip, int command, int value)
{
    if (is(chip, "ltc2990") && command == 0x02)
        chip->started_s = fake_meter_now_s();
    else if (!is(chip, "max1619") && command == (is(chip, "ltc2990") ? 0x01 : 0x00))
        chip->setting = value;
    return !is(chip, "ltc2977") || (command == 0 && value < 8);
}
