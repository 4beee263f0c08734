/* Answers the offers of every process under `bench`, on a thread of its own. */
#pragma once

#include "cli/bench/turn.h"

struct kj_bench_server;

/* Puts its address in the environment, which decides what the session injects. */
struct kj_bench_server *kj_bench_listen(struct kj_error *error);
bool kj_bench_serve(struct kj_bench_server *server, struct kj_bench *bench, struct kj_error *error);
/* Waits for a replay that is under way to break off. */
void kj_bench_hang_up(struct kj_bench_server *server);
