"""Where the stages' tasks run: on this machine's cores, or on a Dask cluster."""

import contextvars
import logging
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any, TypeVar

from mtprep.console import progress
from mtprep.errors import Error, require
from mtprep.options.corpus import Running

T = TypeVar("T")
R = TypeVar("R")
Submit = Callable[..., Future]

AHEAD = 4  # tasks submitted for each worker; bounds the results that wait in memory


def usable_cores() -> int:
    """The cores that this process may use, after CPU affinity and container quotas."""
    import loky

    return loky.cpu_count()


@dataclass(frozen=True)
class Workers:
    count: int
    submit: Submit
    submit_python: Submit  # for tasks that hold the interpreter's lock
    local: bool = True  # tasks run in this process, so one can start another

    def map(
        self, task: Callable[[T], R], items: Iterable[T], label: str, python: bool = False
    ) -> Iterator[R]:
        """`task(item)` for each item, in order. A task may be run twice, so it must be pure."""
        items = list(items)
        submit = self.submit_python if python else self.submit
        return progress(ordered(submit, task, items, AHEAD * self.count), label, len(items))

    def run(self, task: Callable[[], R]) -> R:
        return self.submit(task).result()


def ordered(submit: Submit, task: Callable[[T], R], items: Iterable[T], ahead: int) -> Iterator[R]:
    """The tasks' results in order, with at most `ahead` of them under way."""
    futures = (submit(task, item) for item in items)
    waiting = deque(islice(futures, ahead))
    while waiting:
        result = waiting.popleft().result()
        waiting.extend(islice(futures, 1))
        yield result


def on_two_threads(task: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """As `map`, for work beside a trainer, which needs the other cores itself."""
    with ThreadPoolExecutor(2) as threads:
        yield from ordered(threads.submit, task, items, AHEAD)


@contextmanager
def open_workers(count: int | None = None, dask: Any = None) -> Iterator[Workers]:
    """Threads by default. `dask` is True for a local cluster, an address, or a `Client`."""
    count = Running(workers=count).workers
    with ExitStack() as stack:
        yield _on_dask(stack, count, dask) if dask else _local(stack, count or usable_cores())


def _local(stack: ExitStack, count: int) -> Workers:
    # Arrow, NumPy and the subword libraries release the interpreter's lock, so threads do.
    threads = ThreadPoolExecutor(count, "mtprep")
    stack.callback(threads.shutdown, wait=False, cancel_futures=True)

    def submit(task: Callable[..., Any], *arguments: Any) -> Future:
        return threads.submit(contextvars.copy_context().run, partial(task, *arguments))

    processes: list[Any] = []

    def submit_python(*call: Any) -> Future:
        if not processes:
            import loky  # its processes need neither fork nor a __main__ guard

            processes.append(loky.ProcessPoolExecutor(count, initializer=_end_with_parent))
            stack.callback(processes[0].shutdown, kill_workers=True)
        return processes[0].submit(*call)

    return Workers(count, submit, submit_python if count > 1 else submit)


def _end_with_parent() -> None:
    """Leave Ctrl-C to the parent process, and do not outlive it if it is killed."""
    import signal
    import threading
    import time

    def watch(parent: int) -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, args=(os.getppid(),), daemon=True).start()


def _on_dask(stack: ExitStack, count: int | None, dask: Any) -> Workers:
    distributed = require("distributed", "dask")
    if dask is True:
        dask = stack.enter_context(_local_cluster(count or usable_cores()))
    client = dask
    if not isinstance(dask, distributed.Client):
        try:
            client = stack.enter_context(distributed.Client(dask, set_as_default=False))
        except (OSError, ValueError) as error:
            raise Error(f"No Dask scheduler answers at {dask}: {error}") from error
    submit = partial(client.submit, pure=False)
    # A cluster that is still growing (SLURM) has no workers yet, and should not be starved.
    return Workers(max(count or 16, sum(client.nthreads().values())), submit, submit, local=False)


@contextmanager
def _local_cluster(count: int) -> Iterator[Any]:
    import dask.config
    import distributed
    import loky  # noqa: F401 - it registers its start method, which needs no __main__ guard

    with (
        dask.config.set({"distributed.worker.multiprocessing-method": "loky"}),
        distributed.LocalCluster(
            n_workers=count,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",  # Dask's own HTTP port: any that is free
            scheduler_kwargs={"dashboard": False},
            memory_limit=None,  # Dask would count mapped files, and pause or kill its workers
            silence_logs=logging.ERROR,
        ) as cluster,
    ):
        yield cluster
