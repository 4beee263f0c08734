#include "cli/bench/server.h"

#include "os/memory.h"
#include "os/os.h"

#include <stdlib.h>
#include <string.h>

#define BUSY_NS (20 * KJ_MILLISECOND)

struct kj_bench_server {
    struct kj_link *links; /* the listener, and then the processes */
    size_t link_count;
    struct kj_bench *bench; /* NULL until the thread runs */
    pthread_t thread;
    struct kj_turn turn; /* one at a time, while it has a candidate */
    char text[KJ_MESSAGE_TEXT_SIZE], symbol[KJ_MESSAGE_TEXT_SIZE];
};

struct kj_bench_server *kj_bench_listen(struct kj_error *error)
{
    struct kj_link listener;
    char address[KJ_ADDRESS_SIZE];
    if (!kj_link_listen(&listener, address, error))
        return NULL;
    struct kj_bench_server *server = KJ_NEW(struct kj_bench_server, 1);
    *KJ_APPEND(server->links, server->link_count) = listener;
    setenv(KJ_BENCH_VARIABLE, address, true);
    return server;
}

static void take_launches(struct kj_bench *bench)
{
    kj_session_lock(bench->session);
    kj_choice_take_launches(bench->choice, &bench->mirror);
    kj_session_unlock(bench->session);
}

/* Others are not kept waiting while a process prepares, as its work may be waiting for theirs. */
static struct kj_message answer_offer(struct kj_bench_server *server, const struct kj_link *link,
                                      const struct kj_message *message)
{
    struct kj_message answer = {.type = KJ_MESSAGE_DECLINE, .offer_again_ns = BUSY_NS};
    if (server->turn.candidate)
        return answer;
    KJ_SET_TEXT(server->symbol, server->text);
    server->turn.link = *link;
    server->turn.kernel = (struct kj_replay_kernel){
        server->symbol, message->offer.size, message->offer.device, message->offer.only_if_named};
    take_launches(server->bench);
    server->turn.candidate =
        kj_choice_consider(server->bench->choice, &server->turn.kernel, &answer.offer_again_ns);
    if (server->turn.candidate)
        answer = (struct kj_message){.type = KJ_MESSAGE_ACCEPT,
                                     .with_partitions = server->bench->compute_units};
    return answer;
}

/* False once the process is gone. */
static bool take_message(struct kj_bench_server *server, const struct kj_link *link)
{
    struct kj_turn *turn = &server->turn;
    struct kj_message message;
    bool has_turn = turn->candidate && turn->link.handle == link->handle;
    bool received = kj_message_receive(link, &message, server->text);
    if (received && message.type == KJ_MESSAGE_OFFER)
        return kj_message_send(link, answer_offer(server, link, &message), NULL);
    if (!has_turn)
        return false;
    if (received && message.type == KJ_MESSAGE_READY) {
        kj_take_turn(server->bench, turn, &message);
        kj_message_send(link, (struct kj_message){.type = KJ_MESSAGE_ENOUGH}, NULL);
        return true;
    }
    if (received && *server->text)
        kj_candidate_refused(turn->candidate,
                             (struct kj_replay_refusal){server->text, message.passing});
    kj_end_turn(server->bench, turn);
    return received && kj_message_send(link, (struct kj_message){.type = KJ_MESSAGE_ENOUGH}, NULL);
}

static void *serve(void *argument)
{
    struct kj_bench_server *server = argument;
    while (!server->bench->program_ended) {
        bool *ready = KJ_NEW(bool, server->link_count);
        if (!kj_link_wait(server->links, ready, server->link_count, kj_now_ns() + BUSY_NS))
            take_launches(server->bench);
        for (size_t i = server->link_count; --i > 0;) {
            if (!ready[i] || take_message(server, &server->links[i]))
                continue;
            kj_link_close(&server->links[i]);
            server->links[i] = server->links[--server->link_count];
        }
        struct kj_link link;
        struct kj_error ignored;
        if (ready[0] && kj_link_accept(&server->links[0], &link, &ignored))
            *KJ_APPEND(server->links, server->link_count) = link;
        free(ready);
    }
    return NULL;
}

bool kj_bench_serve(struct kj_bench_server *server, struct kj_bench *bench, struct kj_error *error)
{
    server->bench = bench;
    if (kj_thread_start(&server->thread, serve, server))
        return true;
    server->bench = NULL;
    return KJ_FAIL(error, "cannot start a thread");
}

void kj_bench_hang_up(struct kj_bench_server *server)
{
    if (server->bench) {
        server->bench->program_ended = true;
        pthread_join(server->thread, NULL);
        take_launches(server->bench);
    }
    for (size_t i = 0; i < server->link_count; i++)
        kj_link_close(&server->links[i]);
    free(server->links);
    free(server);
}
