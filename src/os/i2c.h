/* One chip on an I2C bus, reached by SMBus transfers. */
#pragma once

#include "os/error.h"

#include <stdint.h>

struct kj_i2c {
    int handle; /* -1 when closed */
};

/* `bus` is a number or a device's path, and the address has seven bits. It sends nothing. */
bool kj_i2c_open(struct kj_i2c *chip, const char *bus, unsigned address, struct kj_error *error);
void kj_i2c_close(struct kj_i2c *chip);

/* These give -1 on failure. A word travels low byte first; a swapped one high byte first. */
int kj_i2c_byte(const struct kj_i2c *chip, uint8_t command);
int kj_i2c_word(const struct kj_i2c *chip, uint8_t command);
int kj_i2c_swapped_word(const struct kj_i2c *chip, uint8_t command);

bool kj_i2c_set_byte(const struct kj_i2c *chip, uint8_t command, uint8_t value);
bool kj_i2c_set_swapped_word(const struct kj_i2c *chip, uint8_t command, uint16_t value);
