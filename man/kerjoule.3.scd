kerjoule(3)

# NAME

kerjoule - mark regions of a program, and measure their energy

# SYNOPSIS

```
#include <kerjoule.h>

void kj_begin(const char *name);
void kj_work(double flops, double bytes, double items);
void kj_end(void);
void kj_finish(void);

struct kj_meter *kj_meter_open(const struct kj_meter_options *options);
int kj_measure(struct kj_meter *meter, const struct kj_job *job,
               struct kj_measurement *result);
int kj_meter_start(struct kj_meter *meter, const char *name);
int kj_meter_stop(struct kj_meter *meter, struct kj_measurement *result);
int kj_meter_close(struct kj_meter *meter);
const char *kj_last_error(void);
```

Link with *-lkerjoule*. The header describes each structure.

# DESCRIPTION

*kj_begin* and *kj_end* mark a region of the calling thread for
*kerjoule-run*(1). Regions nest, need no set-up and never touch a sensor or a
driver. A kernel belongs to the region in which it was issued, even if it runs
later. *kj_work* adds to the work of the innermost region. *kj_finish* hands over
the last regions, as happens at exit; call it before *\_exit* or *exec*.

*kj_meter_open* reads sensors in this process, and can save them with all regions
as a recording. *kj_measure* warms a function up and repeats it until its 95 %
interval is as tight as asked. *kj_meter_start* and *kj_meter_stop* measure a
stretch once. All three rest for a moment, so that the sensors catch up and show
idle power. A meter serves one thread at a time, and does not survive a fork.

# RETURN VALUE

A call that fails returns NULL or -1, and *kj_last_error* says why. No call prints
or exits. What is unknown is NAN.

# SEE ALSO

*kerjoule*(1), *kerjoule-run*(1), *kerjoule-compare*(1)
