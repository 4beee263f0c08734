#pragma once

/* The key of a fact: the host's timer has this many ticks a second, and a driver may pass those
 * off as nanoseconds. */
#define KJ_TIMER_FACT "timer_hz"
