"""A warm worker of the local launcher: it reads jobs and writes their outcomes, each a line of JSON."""

import gc
import json
import os
import queue
import signal
import sys
import threading


def _listen(jobs: queue.SimpleQueue[str]) -> None:
    for line in sys.stdin:
        jobs.put(line)
    os._exit(0)  # the input closes when the sweep's process ends, however it ends


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the sweep stops its workers itself
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # a library that prints must not garble the replies
    jobs: queue.SimpleQueue[str] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(jobs,), daemon=True).start()

    gc.disable()  # searching torch's modules for cycles takes long, and finds nothing
    from kgx.sweeps.job import Job, run_job

    gc.freeze()
    gc.enable()
    while True:
        print(json.dumps(run_job(Job(*json.loads(jobs.get())))), file=replies, flush=True)


if __name__ == "__main__":
    main()
