"""Execute tasks on local cores through joblib, or on a Dask cluster."""

import multiprocessing
import os
import signal
import threading
import time
import warnings
from collections.abc import Callable, Generator, Iterator, Mapping
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import closing, contextmanager
from functools import cache, partial
from importlib.metadata import version
from itertools import islice
from typing import Any

from joblib import Parallel, delayed, effective_n_jobs
from joblib.externals.loky import ProcessPoolExecutor
from threadpoolctl import ThreadpoolController

from dgproofs.kernel.errors import BadInput
from dgproofs.sweeps.source_digest import SOURCE_DIGEST

_IDLE_TIMEOUT_SECONDS = 300

Task = Callable[[], Any]
Executor = Callable[[Mapping[str, Task]], Generator[tuple[str, Any], None, None]]
"""Yields each task's key and result as soon as it is ready."""


@contextmanager
def open_executor(jobs: int | None, scheduler: str | None) -> Iterator[Executor]:
    """Yield an executor on `jobs` cores, by default all, or on the Dask cluster at the address `scheduler`."""
    if scheduler is None:
        yield partial(_run_locally, jobs or -1)
        return
    try:
        from distributed import Client
    except ImportError:
        raise BadInput("--scheduler needs Dask: pip install 'dgproofs[dask]'") from None
    try:
        client = Client(scheduler, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise BadInput(f"no Dask scheduler answers at {scheduler}: {error}") from None
    with client, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")  # a run carries its data, as no disk is shared
        worker_versions = client.run(version, "dgproofs", on_error="return")
        if not worker_versions:
            raise BadInput(f"the Dask cluster at {scheduler} has no workers")
        for worker, worker_version in worker_versions.items():
            if worker_version != version("dgproofs"):
                raise BadInput(f"the Dask worker {worker} needs dgproofs {version('dgproofs')} installed")
        yield partial(_run_on_cluster, client)


def _run_locally(jobs: int, tasks: Mapping[str, Task]) -> Generator[tuple[str, Any], None, None]:
    """Run `tasks` in worker processes, even for one job: only a kill can interrupt a solver's native code."""
    try:
        if effective_n_jobs(jobs) == 1 and not multiprocessing.current_process().daemon:
            yield from _run_on_one_worker(tasks)
            return
        parallel = Parallel(
            jobs, return_as="generator_unordered", batch_size=1, initializer=_initialize_worker, initargs=(os.getpid(),)
        )
        results = parallel(delayed(_execute_task)(key, task, SOURCE_DIGEST) for key, task in tasks.items())
        with warnings.catch_warnings(), closing(results):
            warnings.filterwarnings("ignore", ".*adjusting the input task iterator")  # joblib's, on an interrupt
            yield from results
    except BrokenExecutor:
        raise BadInput("a worker died, perhaps for lack of memory; run the sweep again to resume") from None


@cache
def _get_single_worker_executor() -> Any:
    return ProcessPoolExecutor(
        1, timeout=_IDLE_TIMEOUT_SECONDS, initializer=_initialize_worker, initargs=(os.getpid(),)
    )


def _run_on_one_worker(tasks: Mapping[str, Task]) -> Iterator[tuple[str, Any]]:
    """Submit `tasks` to one loky worker in turn. With one job, `Parallel` would run them in this process."""
    executor = _get_single_worker_executor()
    try:
        for key, task in tasks.items():
            yield executor.submit(_execute_task, key, task, SOURCE_DIGEST).result()
    except BaseException:
        _get_single_worker_executor.cache_clear()
        executor.shutdown(kill_workers=True)
        raise


def _run_on_cluster(client: Any, tasks: Mapping[str, Task]) -> Generator[tuple[str, Any], None, None]:
    """Submit `tasks` to `client` directly: joblib's Dask back end runs them locally on a one-thread cluster."""
    from distributed import KilledWorker, as_completed
    from distributed.client import ClosedClientError

    futures = (client.submit(_execute_task, key, task, SOURCE_DIGEST, pure=False) for key, task in tasks.items())
    try:
        running = as_completed(list(islice(futures, 4 * sum(client.nthreads().values()) + 4)), loop=client.loop)
        for future in running:
            yield future.result()
            running.update(list(islice(futures, 1)))
    except (KilledWorker, CancelledError, ClosedClientError, OSError):
        raise BadInput("the Dask cluster lost its scheduler or workers; run the sweep again to resume") from None


def _execute_task(key: str, task: Task, expected_digest: str) -> tuple[str, Any]:
    if expected_digest != SOURCE_DIGEST:
        raise BadInput(
            f"a worker's dgproofs source (digest {SOURCE_DIGEST:.12}) differs from this process's "
            f"({expected_digest:.12}); install the same code on the workers, or restart Python after an edit"
        )
    with _get_threadpool_controller().limit(limits=1):  # threads would reorder sums, and change the last digits
        return key, task()


@cache
def _get_threadpool_controller() -> Any:
    import scipy.linalg  # noqa: F401  (only libraries that are already loaded can be limited)

    return ThreadpoolController()


def _initialize_worker(parent_pid: int) -> None:
    """Make this worker ignore SIGINT, and exit when the process `parent_pid` does."""

    def exit_when_orphaned() -> None:
        while os.getppid() == parent_pid:
            time.sleep(0.5)
        os._exit(1)

    if os.getppid() == parent_pid:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl-C, and kills its workers
        threading.Thread(target=exit_when_orphaned, daemon=True).start()
