/* Only Linux gives programs its I2C buses, so no chip is ever open. */
#include "os/i2c.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

bool kj_i2c_open(struct kj_i2c *chip, const char *bus, unsigned address, struct kj_error *error)
{
    chip->handle = -1;
    return KJ_FAIL(error,
                   "I2C chips can be read on Linux only; wire the chips to a Linux board, and use "
                   "--remote with kerjoule agent there");
}

void kj_i2c_close(struct kj_i2c *chip)
{
}

int kj_i2c_byte(const struct kj_i2c *chip, uint8_t command)
{
    return -1;
}

int kj_i2c_word(const struct kj_i2c *chip, uint8_t command)
{
    return -1;
}

int kj_i2c_swapped_word(const struct kj_i2c *chip, uint8_t command)
{
    return -1;
}

bool kj_i2c_set_byte(const struct kj_i2c *chip, uint8_t command, uint8_t value)
{
    return false;
}

bool kj_i2c_set_swapped_word(const struct kj_i2c *chip, uint8_t command, uint16_t value)
{
    return false;
}
