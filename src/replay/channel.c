#include "replay/channel.h"

#include <string.h>

bool kj_message_send(const struct kj_link *link, struct kj_message message, const char *text)
{
    message.text_size = text ? (uint32_t)strnlen(text, KJ_MESSAGE_TEXT_SIZE - 1) : 0;
    return kj_link_send(link, &message, sizeof message) &&
           kj_link_send(link, text, message.text_size);
}

static bool receive_all(const struct kj_link *link, void *bytes, size_t size)
{
    for (size_t done = 0, got; done < size; done += got) {
        got = kj_link_receive(link, (char *)bytes + done, size - done);
        if (!got)
            return false;
    }
    return true;
}

bool kj_message_receive(const struct kj_link *link, struct kj_message *message, char *text)
{
    if (!receive_all(link, message, sizeof *message))
        return false;
    if (!text || message->text_size >= KJ_MESSAGE_TEXT_SIZE)
        return message->text_size == 0;
    text[message->text_size] = 0;
    return receive_all(link, text, message->text_size);
}
