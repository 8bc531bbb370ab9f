import os
import random
import signal
import subprocess
import sys
import time

import pytest

from dgproofs.numerics.deadline import NO_DEADLINE, Deadline, SearchTimeout
from dgproofs.numerics.worker_process import WorkerError, call_in_worker

# Send Ctrl-C to the process group of the command, as a terminal does, once the command waits for the theta solver.
INTERRUPTED_COMMAND = """
import os, signal, threading
from dgproofs.cli.app import main
from dgproofs.numerics import worker_process

wait_for_response = worker_process._wait_for_response

def interrupt_and_wait(*arguments):
    threading.Timer(2, os.killpg, (0, signal.SIGINT)).start()
    wait_for_response(*arguments)
    threading.Event().wait(600)

worker_process._wait_for_response = interrupt_and_wait
main()
"""


def test_call_in_worker_reuses_process_and_propagates_errors(capfd):
    process_id = call_in_worker(NO_DEADLINE, os.getpid)
    with pytest.raises(ValueError, match="invalid literal"):
        call_in_worker(NO_DEADLINE, int, "x")
    call_in_worker(NO_DEADLINE, os.write, 1, b"solver log")
    assert call_in_worker(NO_DEADLINE, os.getpid) == process_id != os.getpid()
    assert capfd.readouterr().out == ""


def test_call_in_worker_kills_process_at_deadline():
    process_id = call_in_worker(NO_DEADLINE, os.getpid)
    with pytest.raises(SearchTimeout):
        call_in_worker(Deadline.from_timeout(0.3), time.sleep, 600)
    assert call_in_worker(NO_DEADLINE, os.getpid) != process_id


def test_call_in_worker_reports_exit_of_process():
    with pytest.raises(WorkerError, match="status 3"):
        call_in_worker(NO_DEADLINE, os._exit, 3)


@pytest.mark.skipif(sys.platform == "win32", reason="needs process groups")
def test_reduce_exits_130_without_output_when_theta_is_interrupted(tmp_path):
    rng = random.Random(0)
    edges = (f"{u} {v}\n" for u in range(1, 300) for v in range(1, u) if rng.random() < 0.3)
    (tmp_path / "g.txt").write_text("".join(edges))
    arguments = ["reduce", "g.txt", "--format", "edges", "--method", "lovasz", "--timeout", "600", "--json"]
    process = subprocess.run(
        [sys.executable, "-c", INTERRUPTED_COMMAND, *arguments],
        cwd=tmp_path,
        capture_output=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background shell ignores it
        check=False,
    )
    assert (process.returncode, process.stdout) == (130, b"")
