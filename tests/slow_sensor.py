"""A sensor that is renewed seldom and does not say so: a plain file, rewritten from a live one."""

import contextlib
import subprocess
import sys

RENEWER = """
import os, sys, time
live, plain = (os.open(path, os.O_RDWR) for path in sys.argv[1:3])
while True:
    os.pwrite(plain, os.pread(live, 64, 0).ljust(24), 0)
    print(flush=True)
    time.sleep(float(sys.argv[3]))
"""


@contextlib.contextmanager
def renewed_every(period_s, machine, path):
    live = path.rename(machine.folder / "live")
    path.touch()
    command = [sys.executable, "-c", RENEWER, live, path, str(period_s)]
    with subprocess.Popen(command, env=machine.env, stdout=subprocess.PIPE) as renewer:
        try:
            renewer.stdout.readline()
            yield
        finally:
            renewer.kill()
