#include "os/i2c.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/i2c-dev.h>
#include <linux/i2c.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

static const char *advice_on(int failure)
{
    if (failure == EACCES)
        return "; join the group i2c and log in again, or use sudo";
    if (failure == EBUSY)
        return "; a kernel driver owns the chip, so read its hwmon sensors or unbind the driver";
    return failure == ENOENT ? "; check the bus number, turn I2C on, and run modprobe i2c-dev" : "";
}

bool kj_i2c_open(struct kj_i2c *chip, const char *bus, unsigned address, struct kj_error *error)
{
    char path[256];
    snprintf(path, sizeof path, "%s%s", *bus == '/' ? "" : "/dev/i2c-", bus);
    chip->handle = open(path, O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
    if (chip->handle >= 0 && ioctl(chip->handle, I2C_SLAVE, (unsigned long)address) == 0)
        return true;
    kj_set_error(error, "cannot open %s: %s%s", path, strerror(errno), advice_on(errno));
    kj_i2c_close(chip);
    return false;
}

void kj_i2c_close(struct kj_i2c *chip)
{
    if (chip->handle >= 0)
        close(chip->handle);
    chip->handle = -1;
}

static bool transfer(const struct kj_i2c *chip, uint8_t direction, uint8_t command, uint32_t size,
                     union i2c_smbus_data *data)
{
    struct i2c_smbus_ioctl_data request = {direction, command, size, data};
    return ioctl(chip->handle, I2C_SMBUS, &request) == 0;
}

int kj_i2c_byte(const struct kj_i2c *chip, uint8_t command)
{
    union i2c_smbus_data data = {0};
    return transfer(chip, I2C_SMBUS_READ, command, I2C_SMBUS_BYTE_DATA, &data) ? data.byte : -1;
}

int kj_i2c_word(const struct kj_i2c *chip, uint8_t command)
{
    union i2c_smbus_data data = {.word = 0};
    return transfer(chip, I2C_SMBUS_READ, command, I2C_SMBUS_WORD_DATA, &data) ? data.word : -1;
}

int kj_i2c_swapped_word(const struct kj_i2c *chip, uint8_t command)
{
    int word = kj_i2c_word(chip, command);
    return word < 0 ? -1 : __builtin_bswap16((uint16_t)word);
}

bool kj_i2c_set_byte(const struct kj_i2c *chip, uint8_t command, uint8_t value)
{
    return transfer(chip, I2C_SMBUS_WRITE, command, I2C_SMBUS_BYTE_DATA,
                    &(union i2c_smbus_data){.byte = value});
}

bool kj_i2c_set_swapped_word(const struct kj_i2c *chip, uint8_t command, uint16_t value)
{
    return transfer(chip, I2C_SMBUS_WRITE, command, I2C_SMBUS_WORD_DATA,
                    &(union i2c_smbus_data){.word = __builtin_bswap16(value)});
}
