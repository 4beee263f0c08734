/* Monitor chips as their data sheets describe them, on a rail that draws 12 W plus whatever is
 * drawn from the fake meter. That is 12 V through 10 mOhm, or for the LTC2977 1 V through 1 mOhm.
 */
#pragma once

#include <stdbool.h>

struct fake_chip {
    char type[16];
    int address;
    int fixed[0x800]; /* values that replace the model's, by page and register; -1 for none */
    int setting;      /* its control, configuration or page register */
    bool rival;       /* another master changes the page now and then */
    int reads;
    double started_s;
    long seen[16]; /* the last conversion read from each register */
};

void fake_chip_reset(struct fake_chip *chip);

/* Values are as the chip's data sheet writes them. -1 and false stand for no acknowledgement. */
int fake_chip_read(struct fake_chip *chip, int command, bool word);
bool fake_chip_write(struct fake_chip *chip, int command, int value);

bool fake_chip_sends_high_byte_first(const struct fake_chip *chip);
