"""A PyOpenCL script. Its forked workers end by _exit."""

import multiprocessing

import numpy as np
import pyopencl as cl

SOURCE = "kernel void add_one(global int *a) { a[get_global_id(0)]++; }"


def work() -> None:
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    kernel = cl.Program(context, SOURCE).build().add_one
    zeros = np.zeros(1024, np.int32)
    buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=zeros)
    for _ in range(10):
        kernel(queue, zeros.shape, None, buffer)
    result, _ = cl.enqueue_map_buffer(queue, buffer, cl.map_flags.READ, 0, zeros.shape, zeros.dtype)
    print(result.sum(), flush=True)


if __name__ == "__main__":
    for _ in range(2):
        worker = multiprocessing.get_context("fork").Process(target=work)
        worker.start()
        worker.join()
    work()
