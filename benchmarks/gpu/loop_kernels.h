/* Three kernels of about 50 µs on an H100, in words that CUDA and OpenCL both take. */
KERNEL(arithmetic)
{
    float a = in[ID], b = a + 1, c = a + 2, d = a + 3;
    for (int i = 0; i < 1200; i++) {
        a = a * 0.999f + b * 1e-4f;
        b = b * 0.998f + 0.37f;
        c = c * 0.997f + 0.61f;
        d = d * 0.996f + 0.83f;
    }
    out[ID] = a + b + c + d;
}

KERNEL(stream)
{
    for (int i = ID; i < 20 << 20; i += COUNT)
        out[i] = in[i] * 1.5f;
}

/* Mostly waits, and changes its own input. */
KERNEL(chase)
{
    if (ID % 256)
        return;
    float sum = out[ID];
    for (int i = 0, at = ID; i < 170; i++) {
        sum = sum * 0.5f + in[at];
        at = (at + 4099 + (int)in[at]) % (1 << 20);
    }
    out[ID] = sum;
}
