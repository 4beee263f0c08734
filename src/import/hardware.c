#include "import/hardware.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char HEX_DIGITS[] = "0123456789abcdefABCDEF";

static bool read_uuid(const char *text, struct kj_hardware_id *hardware)
{
    enum { DIGITS = 32 };
    char uuid[DIGITS + 1] = "";
    size_t length = 0;
    for (text += strncasecmp(text, "GPU-", 4) == 0 ? 4 : 0; *text; text++) {
        if (*text == '-')
            continue;
        if (length == DIGITS || !strchr(HEX_DIGITS, *text))
            return false;
        uuid[length++] = (char)tolower((unsigned char)*text);
    }
    if (length == DIGITS)
        memcpy(hardware->uuid, uuid, sizeof uuid);
    return length == DIGITS;
}

/* nvidia-smi writes the domain with eight digits, Linux with four. */
static bool read_pci_address(const char *text, struct kj_hardware_id *hardware)
{
    size_t domain_digits = strspn(text, HEX_DIGITS);
    const char *rest = text + domain_digits;
    if ((domain_digits != 4 && domain_digits != 8) || strlen(rest) != 8 || rest[0] != ':' ||
        rest[3] != ':' || rest[6] != '.')
        return false;
    snprintf(hardware->pci, sizeof hardware->pci, "%04lx:%02lx:%02lx.%c", strtoul(text, NULL, 16),
             strtoul(rest + 1, NULL, 16), strtoul(rest + 4, NULL, 16), rest[7]);
    return true;
}

bool kj_read_hardware_id(const char *text, struct kj_hardware_id *hardware)
{
    return read_uuid(text, hardware) || read_pci_address(text, hardware);
}

void kj_label_device(const char *text, char label[KJ_NAME_SIZE])
{
    bool number = *text && !text[strspn(text, "0123456789")];
    snprintf(label, KJ_NAME_SIZE, "%s%s", number ? "GPU " : "", text);
}
