"""Run a function in a child process, so that a deadline or Ctrl-C can stop a call into a native library.

SCS, for one, replaces the SIGINT handler, prints to standard output, and ignores its time limit during setup.
"""

import atexit
import os
import pickle
import queue
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any, TypeVar, cast

from dgproofs.numerics.deadline import Deadline, SearchTimeout

T = TypeVar("T")
_POLL_INTERVAL_SECONDS = 0.25  # a wait without a timeout ignores Ctrl-C on Windows


class WorkerError(Exception):
    """The child process exited without a result, as when it runs out of memory."""


class _Worker:
    """A child process that serves one call at a time, and exits when its standard input closes."""

    def __init__(self) -> None:
        self.parent_id = os.getpid()
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
            start_new_session=True,  # Ctrl-C reaches only the parent
        )
        self.responses: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        threading.Thread(target=self._receive_responses, daemon=True).start()

    def _receive_responses(self) -> None:
        with cast(IO[bytes], self.process.stdout) as stream:
            _forward_messages(stream, self.responses)
        self.responses.put(None)

    def send_request(self, request: bytes) -> None:
        with suppress(OSError, ValueError):  # the process has ended, which `responses` reports
            _write_message(cast(IO[bytes], self.process.stdin), request)

    def kill_process(self) -> None:
        self.process.kill()
        self.process.wait()
        with suppress(OSError):
            cast(IO[bytes], self.process.stdin).close()


_IDLE_WORKERS: list[_Worker] = []  # reused, because a new process takes a second to import cvxpy


def call_in_worker(deadline: Deadline, function: Callable[..., T], /, *arguments: Any, **keywords: Any) -> T:
    """Return the result of the module-level `function`, or raise SearchTimeout at `deadline`."""
    deadline.raise_if_expired()
    request, worker = pickle.dumps((function, arguments, keywords)), _acquire_worker()
    try:
        threading.Thread(target=worker.send_request, args=(request,), daemon=True).start()
        response = _wait_for_response(worker, deadline)
    except BaseException:
        worker.kill_process()
        raise
    _IDLE_WORKERS.append(worker)
    result, error = pickle.loads(response)
    if error is not None:
        raise error
    return cast(T, result)


def _acquire_worker() -> _Worker:
    with suppress(IndexError):
        worker = _IDLE_WORKERS.pop()
        if worker.parent_id == os.getpid() and worker.process.poll() is None:
            return worker
    return _Worker()


def _wait_for_response(worker: _Worker, deadline: Deadline) -> bytes:
    while not deadline.is_expired():
        with suppress(queue.Empty):
            response = worker.responses.get(timeout=min(deadline.remaining_seconds, _POLL_INTERVAL_SECONDS))
            if response is None:
                raise WorkerError(f"the solver process exited with status {worker.process.wait()}")
            return response
    raise SearchTimeout


@atexit.register
def _kill_idle_workers() -> None:
    for worker in _IDLE_WORKERS:
        if worker.parent_id == os.getpid():
            worker.kill_process()


def _write_message(stream: IO[bytes], message: bytes) -> None:
    pickle.dump(message, stream)
    stream.flush()


def _forward_messages(stream: IO[bytes], messages: "queue.SimpleQueue[bytes | None]") -> None:
    """Put each message of `stream` on `messages`, until `stream` closes."""
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            messages.put(pickle.load(stream))


def _serve_requests() -> None:
    # On Windows, importing NumPy hangs while a thread reads descriptor 0 itself.
    input_stream, output_stream = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    for descriptor in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
    requests: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()

    def receive_requests() -> None:
        _forward_messages(input_stream, requests)
        os._exit(0)  # the parent has exited, perhaps during a call

    threading.Thread(target=receive_requests, daemon=True).start()
    while request := requests.get():
        try:
            function, arguments, keywords = pickle.loads(request)
            response = pickle.dumps((function(*arguments, **keywords), None))
        except Exception as error:
            response = pickle.dumps((None, error))
        _write_message(output_stream, response)


if __name__ == "__main__":
    _serve_requests()
