/* The true power of a pretend device, shared through the file that FAKE_METER names. Programs say
 * when they start and stop drawing, and fake sensors ask what that adds up to, so a reading is
 * exact however busy the machine is. Without the variable nothing is drawn. */
#pragma once

/* From now on the device draws this much more, or less. */
void fake_meter_add(double watts);

/* Everything drawn up to `ago_s` before now. */
double fake_meter_joules(double ago_s);

/* The mean draw over the last `window_s`; for 0, the draw now. */
double fake_meter_watts(double window_s);

/* The draw as a filter shows it that, `x` lags after a step, has yet to show `missing(x)` of it. */
double fake_meter_filtered_watts(double (*missing)(double x), double lag_s);

/* The clock that those go by. */
double fake_meter_now_s(void);
