#include "cli/sensor_options.h"

#include "os/process.h"

#include <stdlib.h>

#define AT(field) offsetof(struct kj_sensor_options, field)

const struct kj_option kj_sensor_option_list[] = {
    {"sensor", 0, KJ_OPTION_TEXTS, AT(names), "NAME", "read only this sensor; may be repeated"},
    {"sysroot", 0, KJ_OPTION_TEXT, AT(sysroot), "DIR", "find sensors in DIR/sys, not in /sys"},
    {"board", 0, KJ_OPTION_TEXTS, AT(boards), "FILE", "read the I2C chips that a board file lists"},
    {"remote", 0, KJ_OPTION_TEXTS, AT(remotes), "COMMAND",
     "read another machine's sensors through a command that starts `kerjoule agent` there"},
    {"meter", 0, KJ_OPTION_TEXTS, AT(meters), "PORT|COMMAND",
     "read lines of watts, or of volts and amps, from a serial port or a command"},
    {0},
};

struct kj_sensors *kj_open_chosen_sensors(const struct kj_sensor_options *options,
                                          struct kj_error *error)
{
    struct kj_sensor_options located = *options;
    char *data_folder = kj_installed_path("share/kerjoule");
    located.data_folder = data_folder;
    char host[KJ_NAME_SIZE];
    kj_host_name(host, sizeof host);
    located.host = host;
    struct kj_sensors *sensors = kj_sensors_open(&located, error);
    free(data_folder);
    return sensors;
}
