"""A pool of search subprocesses, which can be killed at any point. Importing this module loads no solver.

Workers are fresh interpreters, not forks or `multiprocessing` children, so the caller's script is never run again.
"""

import atexit
import json
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Lock
from typing import Any, Self

from dgproofs.kernel.errors import BadInput
from dgproofs.search.workers.messages import SearchTask

SEARCH = ("dgproofs.search.portfolio:search_claim", "sympy", "cvxpy")  # the entry point, then the modules to preload

_THREAD_COUNT_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "RAYON_NUM_THREADS",
)


@dataclass(frozen=True)
class SearchResult:
    """The unchecked certificates of one search, the best last, with its note and duration."""

    certificates: tuple[bytes, ...]
    note: str
    seconds: float
    failed_hint: dict[str, Any] | None = None  # as in SearchOutcome
    found_hints: tuple[Any, ...] = ()


def _kill_on_pipe_close(pid: int, read_descriptor: int) -> None:
    """Have Linux kill `pid` when the pipe of `read_descriptor` loses its writer, as when this process is killed.

    The worker also exits at the end of its input, but cannot while a library call holds the interpreter lock.
    PR_SET_PDEATHSIG is unsuitable: it fires when the spawning thread ends, and a worker outlives its pool's threads.
    """
    if sys.platform == "linux":
        import fcntl

        fcntl.fcntl(read_descriptor, fcntl.F_SETOWN, pid)
        fcntl.fcntl(read_descriptor, fcntl.F_SETSIG, signal.SIGKILL)
        fcntl.fcntl(read_descriptor, fcntl.F_SETFL, os.O_ASYNC)


class _Worker:
    def __init__(self) -> None:
        self.key = (os.getpid(), SEARCH)
        path = os.pathsep.join([*filter(None, sys.path), str(Path(__file__).parents[3])])
        sentinel_reader, sentinel_writer = os.pipe()
        self._sentinel = os.fdopen(sentinel_writer, "wb")
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "dgproofs.search.workers.worker", *SEARCH],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=None if os.environ.get("DGPROOFS_DEBUG") else subprocess.DEVNULL,
            env={
                **os.environ,
                **dict.fromkeys(_THREAD_COUNT_VARIABLES, "1"),
                "PYTHONPATH": path,
                "PYTHONHASHSEED": "0",
            },
            pass_fds=[sentinel_reader] if sys.platform == "linux" else [],
        )
        _kill_on_pipe_close(self.process.pid, sentinel_reader)
        os.close(sentinel_reader)

    def is_usable(self) -> bool:
        return self.key == (os.getpid(), SEARCH) and self.process.poll() is None

    def run_task(self, task: SearchTask) -> SearchResult:
        certificates, note, start_time, failed_hint = [], "", None, None
        found_hints: list[Any] = []
        assert self.process.stdin is not None and self.process.stdout is not None
        with suppress(OSError):  # a process that has ended is reported below
            self.process.stdin.write(json.dumps(vars(task)).encode() + b"\n")
            self.process.stdin.flush()
        for line in self.process.stdout:
            match json.loads(line) if line.endswith(b"\n") else None:
                case ["started"]:
                    start_time = time.monotonic()
                case ["outcome", certificate, note, failed_hint, found_hints]:
                    certificates += [certificate.encode() + b"\n"] if certificate else []
                case ["bad", cause]:
                    raise BadInput(cause)
                case ["done"]:
                    seconds = time.monotonic() - (start_time or 0)
                    return SearchResult(tuple(certificates), note, seconds, failed_hint, tuple(found_hints))
        exit_code, seconds = self.process.wait(), 0.0 if start_time is None else time.monotonic() - start_time
        exit_description = f"the search process ended with status {exit_code}; set DGPROOFS_DEBUG=1 to see its output"
        if seconds >= task.timeout_seconds:
            exit_description = (
                f"the search was stopped at its time-out of {task.timeout_seconds:g} s; raise --timeout, or add hints"
            )
        if failed_hint is None:
            note = "; ".join(filter(None, [note, exit_description]))
        return SearchResult(tuple(certificates), note, seconds, failed_hint, tuple(found_hints))

    def terminate_process(self) -> None:
        if self.key[0] == os.getpid():  # a forked process must not kill its parent's worker
            self.process.kill()
            with suppress(OSError), self._sentinel, self.process:
                pass


_cached_workers: list[_Worker] = []  # at most one, so that the next pool need not import the solvers


@atexit.register
def _close_cached_workers() -> None:
    while _cached_workers:
        _cached_workers.pop().terminate_process()


class WorkerPool:
    """Runs at most `jobs` searches concurrently, and starts worker processes on demand."""

    def __init__(self, jobs: int) -> None:
        self._executor, self._lock, self._closed = ThreadPoolExecutor(jobs), Lock(), False
        self._idle: list[_Worker] = []
        self._busy: set[_Worker] = set()

    def submit_task(self, task: SearchTask) -> Future[SearchResult]:
        return self._executor.submit(self._run_task, task)

    def _run_task(self, task: SearchTask) -> SearchResult:
        with self._lock:
            if self._closed:
                return SearchResult((), "the run was interrupted", 0.0)
            worker = self._acquire_worker()
            self._busy.add(worker)
        try:
            return worker.run_task(task)
        finally:
            with self._lock:
                self._busy.remove(worker)
                self._idle.append(worker)

    def _acquire_worker(self) -> _Worker:
        while available_workers := self._idle or _cached_workers:
            if (worker := available_workers.pop()).is_usable():
                return worker
            worker.terminate_process()
        return _Worker()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._closed = True
            for worker in self._busy:
                worker.process.kill()
                worker.process.wait()
        self._executor.shutdown(cancel_futures=True)
        for worker in self._idle:
            if worker.is_usable() and not _cached_workers:
                _cached_workers.append(worker)
            else:
                worker.terminate_process()
