"""The search subprocess. It reads one JSON task per line, and writes one JSON event per line.

The events are ["started"], any number of ["outcome", *the fields of a SearchOutcome], then ["done"] or ["bad", cause].
"""

import faulthandler
import gc
import json
import os
import pkgutil
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import Path
from queue import SimpleQueue
from typing import Any, BinaryIO

from dgproofs.kernel.errors import BadInput
from dgproofs.search.workers.messages import SearchOutcome, SearchTask

GRACE_PERIOD_SECONDS = 1.0  # after the timeout, for the search to report its last outcome


def run_worker_loop(search_name: str, preloaded_modules: list[str]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl-C
    channel = os.fdopen(os.dup(1), "w", encoding="utf-8")
    os.dup2(2, 1)  # keep solver output out of the event channel
    # On Windows, loading NumPy's libraries blocks while another thread reads descriptor 0, so read from a duplicate.
    task_stream = os.fdopen(os.dup(0), "rb")
    with Path(os.devnull).open("rb") as null_device:
        os.dup2(null_device.fileno(), 0)
    tasks: SimpleQueue[SearchTask] = SimpleQueue()
    threading.Thread(target=_receive_tasks, args=(task_stream, tasks), daemon=True).start()
    gc.disable()  # imports make many objects and no garbage
    for module in preloaded_modules:
        import_module(module)
    search = pkgutil.resolve_name(search_name)
    gc.freeze()
    gc.enable()
    while True:
        task = tasks.get()
        print(json.dumps(["started"]), file=channel, flush=True)
        # This watchdog is a C thread, so it ends the process even inside a solver that never lets Python run.
        faulthandler.dump_traceback_later(task.timeout_seconds + GRACE_PERIOD_SECONDS, exit=True)
        for event in _iter_events(search, task):
            print(json.dumps(event), file=channel, flush=True)
        faulthandler.cancel_dump_traceback_later()


def _receive_tasks(task_stream: BinaryIO, tasks: SimpleQueue[SearchTask]) -> None:
    """Put each task of `task_stream` on `tasks`. Exit the process at end of file, which means the parent exited."""
    try:
        for line in task_stream:
            tasks.put(SearchTask(**json.loads(line)))
    finally:
        os._exit(0)


def _iter_events(search: Callable[[SearchTask], Iterator[SearchOutcome]], task: SearchTask) -> Iterator[list[Any]]:
    try:
        for outcome in search(task):
            certificate = outcome.certificate and json.dumps(outcome.certificate, separators=(",", ":"))
            yield ["outcome", certificate, outcome.note, outcome.failed_hint, outcome.found_hints]
    except BadInput as error:
        yield ["bad", str(error)]
        return
    except Exception as error:
        traceback.print_exc()
        frame = traceback.extract_tb(error.__traceback__)[-1]
        location = f"{Path(frame.filename).name}, line {frame.lineno}"
        yield ["outcome", None, f"the search failed with {type(error).__name__}: {error!s:.200} ({location})", None, []]
    yield ["done"]


if __name__ == "__main__":
    run_worker_loop(sys.argv[1], sys.argv[2:])
