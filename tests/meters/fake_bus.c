/* /dev/i2c-219 behind umockdev.
 *
 * usage: fake_bus TYPE@ADDRESS[,REGISTER=VALUE|setting=VALUE|rival]...      (in hexadecimal)
 *
 * It prints the value for UMOCKDEV_DIR, then a line for each address used and each write. A 0 on
 * standard input cuts the chips' power, a 1 brings it back, and the end of input ends it. */
#include "meters/fake_chips.h"

#include <errno.h>
#include <linux/i2c-dev.h>
#include <linux/i2c.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <umockdev.h>

static struct fake_chip chips[8];
static int chip_count;
static atomic_bool powered = true;

static void add_chip(char *text)
{
    struct fake_chip *chip = &chips[chip_count++];
    snprintf(chip->type, sizeof chip->type, "%s", strsep(&text, "@"));
    chip->address = (int)strtol(strsep(&text, ","), NULL, 16);
    memset(chip->fixed, -1, sizeof chip->fixed);
    fake_chip_reset(chip);
    for (char *value; (value = strsep(&text, ","));) {
        const char *key = strsep(&value, "=");
        if (!value)
            chip->rival = true;
        else if (!strcmp(key, "setting"))
            chip->setting = (int)strtol(value, NULL, 16);
        else
            chip->fixed[strtol(key, NULL, 16)] = (int)strtol(value, NULL, 16);
    }
}

static bool exchange(struct fake_chip *chip, const struct i2c_smbus_ioctl_data *request,
                     union i2c_smbus_data *data)
{
    bool word = request->size == I2C_SMBUS_WORD_DATA;
    bool swapped = word && fake_chip_sends_high_byte_first(chip);
    if (request->read_write == I2C_SMBUS_WRITE) {
        int value = swapped ? GUINT16_SWAP_LE_BE(data->word) : word ? data->word : data->byte;
        printf("write %02x %02x %0*x\n", chip->address, request->command, word ? 4 : 2, value);
        return fake_chip_write(chip, request->command, value);
    }
    int value = fake_chip_read(chip, request->command, word);
    if (word)
        data->word = swapped ? GUINT16_SWAP_LE_BE(value) : value;
    else
        data->byte = value;
    return value >= 0;
}

static int transfer(UMockdevIoctlData *argument, int address)
{
    g_autoptr(UMockdevIoctlData) outer =
        umockdev_ioctl_data_resolve(argument, 0, sizeof(struct i2c_smbus_ioctl_data), NULL);
    if (!outer)
        return EFAULT;
    g_autoptr(UMockdevIoctlData) inner = umockdev_ioctl_data_resolve(
        outer, offsetof(struct i2c_smbus_ioctl_data, data), sizeof(union i2c_smbus_data), NULL);
    const struct i2c_smbus_ioctl_data *request = (void *)outer->data;
    if (!inner || (request->size != I2C_SMBUS_BYTE_DATA && request->size != I2C_SMBUS_WORD_DATA))
        abort();
    for (struct fake_chip *chip = chips; chip < chips + chip_count; chip++) {
        if (!powered)
            fake_chip_reset(chip);
        else if (chip->address == address)
            return exchange(chip, request, (void *)inner->data) ? 0 : EREMOTEIO;
    }
    return ENXIO;
}

static gboolean handle(G_GNUC_UNUSED UMockdevIoctlBase *base, UMockdevIoctlClient *client)
{
    UMockdevIoctlData *argument = umockdev_ioctl_client_get_arg(client);
    gulong request = umockdev_ioctl_client_get_request(client);
    int failure = ENOTTY;
    if (request == I2C_SLAVE) {
        int address = (int)*(long *)argument->data;
        printf("address %02x\n", address);
        g_object_set_data(G_OBJECT(client), "address", GINT_TO_POINTER(address));
        /* A kernel driver owns this one. */
        failure = address == 0x45 ? EBUSY : 0;
    } else if (request == I2C_SMBUS) {
        failure =
            transfer(argument, GPOINTER_TO_INT(g_object_get_data(G_OBJECT(client), "address")));
    }
    umockdev_ioctl_client_complete(client, failure ? -1 : 0, failure);
    return TRUE;
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        add_chip(argv[i]);
    g_autoptr(UMockdevTestbed) testbed = umockdev_testbed_new();
    g_autofree char *root = umockdev_testbed_get_root_dir(testbed);
    g_autofree char *folder = g_build_filename(root, "dev", NULL);
    g_autofree char *node = g_build_filename(folder, "i2c-219", NULL);
    UMockdevIoctlBase *handler = umockdev_ioctl_base_new();
    g_signal_connect(handler, "handle-ioctl", G_CALLBACK(handle), NULL);
    if (g_mkdir_with_parents(folder, 0755) != 0 || !g_file_set_contents(node, "", 0, NULL) ||
        !umockdev_testbed_attach_ioctl(testbed, "/dev/i2c-219", handler, NULL))
        return 1;
    puts(root);
    fflush(stdout);
    for (int order; (order = getchar()) != EOF;)
        powered = order == '1';
    return 0;
}
