"""Worker processes under timeouts and signals, while a library call holds the interpreter lock."""

import ctypes
import os
import select
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from dgproofs.search.workers import pool
from dgproofs.search.workers.messages import SearchOutcome, SearchTask

REPOSITORY_ROOT = Path(__file__).parents[3]
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="uses pidfd_open and libc")
PARENT_SCRIPT = f"""
import signal, sys
from dgproofs.search.workers import pool
from dgproofs.search.workers.messages import SearchTask
signal.signal(signal.SIGINT, signal.default_int_handler)
pool.SEARCH = ("{__name__}:wait_in_library_call",)
with pool.WorkerPool(1) as workers:
    workers.submit_task(SearchTask(sys.argv[1], {{}}, timeout_seconds=600)).result()
"""


def wait_in_library_call(task):
    """Write the worker's process id to the file `task.id`, then block without releasing the interpreter lock."""
    yield SearchOutcome({"partial": True})
    Path(task.id).write_text(str(os.getpid()))
    ctypes.PyDLL(None).sleep(600)


def read_standard_input(_task):
    yield SearchOutcome(None, repr(os.read(0, 1)))


def run_in_pool(monkeypatch, search, task):
    monkeypatch.setattr(pool, "SEARCH", (f"{__name__}:{search.__name__}",))
    with pool.WorkerPool(1) as workers:
        return workers.submit_task(task).result()


def test_worker_replaces_standard_input_with_null_device(monkeypatch):
    assert run_in_pool(monkeypatch, read_standard_input, SearchTask("claim", {})).note == "b''"


@linux_only
def test_timeout_ends_library_call_and_keeps_partial_result(monkeypatch):
    result = run_in_pool(monkeypatch, wait_in_library_call, SearchTask(os.devnull, {}, timeout_seconds=0.5))
    assert result.certificates == (b'{"partial":true}\n',)
    assert "0.5 s" in result.note


@linux_only
@pytest.mark.parametrize("signal_name", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_signal_to_parent_ends_worker_inside_library_call(tmp_path, signal_name):
    pid_pipe = tmp_path / "pid"
    os.mkfifo(pid_pipe)
    command = [sys.executable, "-c", PARENT_SCRIPT, pid_pipe]
    environment = os.environ | {"PYTHONPATH": str(REPOSITORY_ROOT)}
    with subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL) as parent:
        worker = os.pidfd_open(int(pid_pipe.read_text()))
        parent.send_signal(signal.Signals[signal_name])
        assert parent.wait(60) == -signal.Signals[signal_name]
    has_exited = bool(select.select([worker], [], [], 60)[0])
    if not has_exited:
        signal.pidfd_send_signal(worker, signal.SIGKILL)
    os.close(worker)
    assert has_exited
