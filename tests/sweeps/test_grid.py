import csv
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from statistics import median

import numpy as np
import psutil
import pytest

import dgproofs
from dgproofs import BadInput, learners, sweep
from dgproofs.api.play import play
from dgproofs.games import families
from dgproofs.games.instance_files import write_instance
from dgproofs.games.streams import noisy, run_stream
from dgproofs.sweeps.checkpoint import open_checkpoint
from dgproofs.sweeps.executors import open_executor

EXAMPLES = Path(dgproofs.__path__[0]).parent / "docs" / "examples"
SPEC = """
learners = ["ogd-norm", "ftl", "ogd-strong", { name = "metagrad-sketch", m = 2, label = "=$sketch" }]
seeds = 2
[[data]]
files = "table.csv"
target = "y"
losses = ["absolute", "squared"]
shuffle = true
[[streams]]
kind = "noisy"
rounds = [50, 500]
[[instances]]
files = "q.json"
adversaries = "iid"
rounds = 40
"""


@pytest.fixture
def spec(tmp_path):
    table = np.random.default_rng(0).normal(size=(80, 3))
    np.savetxt(tmp_path / "table.csv", table, delimiter=",", header="a,b,y", comments="")
    write_instance(tmp_path / "q.json", families.instance_q())
    (tmp_path / "spec.toml").write_text(SPEC)
    return tmp_path / "spec.toml"


def run_sweep(spec, output_name="results", **options):
    return sweep(spec, output=spec.parent / output_name, jobs=1, **options)


def test_sweep_rows_match_individual_runs(spec):
    result = run_sweep(spec)
    rows = list(csv.DictReader(result.csv.read_text().splitlines()))
    rows_by_key = {(row["problem"], row["parameters"], row["learner"], row["seed"]): row for row in rows}
    assert (result.ok, len(rows)) == (True, 5 * 4 * 2)
    sketch_regret, baseline_regret = (
        run_stream(noisy(500, 1), *a, **k).regret for a, k in [(["metagrad-sketch"], {"m": 2}), (["ogd-norm"], {})]
    )
    assert float(rows_by_key["noisy", "rounds=500", "'=$sketch", "1"]["ratio"]) == sketch_regret / baseline_regret
    assert (
        float(rows_by_key["q", "", "ftl", "1"]["regret"])
        == play(families.instance_q(), "ftl", "iid", 40, seed=1).regret
    )
    assert "needs strongly convex" in rows_by_key["table", "", "ogd-strong", "0"]["note"]
    ratios = [float(row["ratio"]) for row in rows if row["learner"] == "ogd-strong" and row["ratio"]]
    assert (result.summaries[2].median_ratio, result.summaries[2].skipped_count) == (median(ratios), 4)


def test_executors_write_identical_csv(spec):
    distributed = pytest.importorskip("distributed")
    expected = run_sweep(spec).csv.read_bytes()
    assert sweep(spec, output=spec.parent / "cores", jobs=2).csv.read_bytes() == expected
    options = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": spec.parent}
    with distributed.LocalCluster(n_workers=0, threads_per_worker=1, **options) as cluster:
        address = cluster.scheduler_address
        with pytest.raises(BadInput, match="has no workers"):
            sweep(spec, output=spec.parent / "dask", scheduler=address)
        cluster.scale(1)
        cluster.wait_for_workers(1)
        assert sweep(spec, output=spec.parent / "dask", scheduler=address).csv.read_bytes() == expected
        assert cluster.scheduler.n_tasks >= 42


def test_resume_executes_only_changed_runs(spec):
    first_csv = run_sweep(spec).csv.read_bytes()
    resumed_result = run_sweep(spec, progress=lambda *_: pytest.fail("nothing is left to run"))
    assert (resumed_result.resumed, resumed_result.csv.read_bytes()) == (40, first_csv)
    with (spec.parent / "table.csv").open("a") as file:
        file.write("1,2,3\n")
    spec.write_text(SPEC.replace("m = 2", "m = 3"))
    changed_result = run_sweep(spec)
    assert changed_result.resumed == 3 * 3 * 2
    assert changed_result.csv.read_bytes() == run_sweep(spec, "fresh").csv.read_bytes()


def test_resume_after_kill_executes_each_run_once(tmp_path):
    spec = tmp_path / "spec.toml"
    spec.write_text('learners = "ogd-norm"\nseeds = 150\n[[streams]]\nkind = "signs"\nrounds = 50_000')
    command = [sys.executable, "-m", "dgproofs", "sweep", spec, "-o", tmp_path / "results", "--jobs", "2"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        reported_count = next(int(m[1]) for text in process.stderr if (m := re.match(r"runs: ([1-9]\d*)/", text)))
        children = psutil.Process(process.pid).children()
        process.kill()
    progress_counts = []
    result = run_sweep(spec, progress=lambda stage, done, total: progress_counts.append(done))
    assert reported_count <= result.resumed < 150
    assert progress_counts == list(range(result.resumed, 151))
    assert result.csv.read_bytes() == run_sweep(spec, "fresh").csv.read_bytes()
    for _ in range(300):
        if not (children := [child for child in children if is_running(child)]):
            break
        time.sleep(0.1)
    assert not children


def is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_sweep_fails_on_violated_bound(spec, monkeypatch):
    original_bound = learners.NormOGD.bound
    monkeypatch.setattr(learners.NormOGD, "bound", lambda *arguments: replace(original_bound(*arguments), value=-99.0))
    in_process = nullcontext(lambda tasks: ((key, task()) for key, task in tasks.items()))
    monkeypatch.setattr(f"dgproofs.api.sweep.{open_executor.__name__}", lambda *_: in_process)
    result = run_sweep(spec)
    assert (result.ok, [summary.violation_count for summary in result.summaries]) == (False, [10, 0, 0, 0])


def test_resume_repeats_run_after_truncated_checkpoint_line(spec):
    expected = run_sweep(spec).csv.read_bytes()
    checkpoint_path = spec.parent / "results" / "journal.jsonl"
    checkpoint_path.write_bytes(checkpoint_path.read_bytes().rpartition(b"\n")[0][:-1])
    assert [run_sweep(spec).resumed, run_sweep(spec).resumed, run_sweep(spec).csv.read_bytes()] == [39, 40, expected]


def test_sweep_rejects_and_preserves_checkpoint_of_other_version(spec):
    (checkpoint_path := spec.parent / "journal.jsonl").write_text('{"dgproofs-sweep": 2}')
    with pytest.raises(BadInput, match="not a sweep checkpoint of format 1"):
        run_sweep(spec, ".")
    assert checkpoint_path.read_text() == '{"dgproofs-sweep": 2}'


def test_sweep_command_prints_table_and_writes_plot(spec, cli_runner):
    process = cli_runner("sweep", spec, "--jobs", 1)
    assert process.returncode == 0, process.stderr
    assert re.search(r"ogd-norm +10 +1\.000 +held \(cited\)", process.stdout)
    assert "runs: 40/40" in process.stderr
    assert (spec.parent / "spec-results" / "plot.png").read_bytes().startswith(b"\x89PNG")


def write_data_spec(directory, file_name, rows):
    (directory / file_name).write_text("x,y\n" + "".join(f"{x},{y}\n" for x, y in rows))
    (path := directory / "spec.toml").write_text(
        f'learners = "ogd-norm"\n[[data]]\nfiles = "{file_name}"\ntarget = "y"\nlosses = "squared"'
    )
    return path


def test_sweep_fails_when_comparator_is_not_optimal(tmp_path):
    result = run_sweep(write_data_spec(tmp_path, "a.csv", [(2**55 + 8 * i, i / 7 + i % 3) for i in range(200)]))
    (run,) = result.runs
    assert (result.ok, run.outcome.status, run.outcome.regret) == (False, "failed", None)
    assert "optimality test" in run.outcome.note
    assert ",failed," in result.csv.read_text()


def test_sweep_formats_are_stable(tmp_path):
    result = run_sweep(write_data_spec(tmp_path, "a.csv", [(1, 2), ("", 1), (2, 5), (3, "NA"), (4, 4)]))
    document = json.loads(json.dumps(result.to_json()))
    columns = "problem,setting,parameters,learner,seed,ratio,status,rounds,regret,bound,bound_status,note"
    assert result.csv.read_text().splitlines()[0] == f"{columns},format"
    assert ",".join(document["runs"][0]) == columns
    assert ",".join(document) == "ok,baseline,learners,runs,resumed,dropped_rows,dropped_lines,csv,previous_csv"
    assert ",".join(document["learners"][0]) == (
        "learner,runs,skipped,broken,failed,bounds,ratios,median_ratio,compared,agreeing,published_ratio"
    )
    assert (*document["dropped_rows"].values(), *document["dropped_lines"].values()) == (2, [3, 5])


@pytest.mark.parametrize(
    ("data_name", "other_name"),
    [("runs.csv", "a"), ("a.csv", "runs.csv"), ("journal.jsonl", "a"), ("a.csv", "journal.jsonl")],
)
def test_sweep_rejects_output_over_user_file_before_running(tmp_path, data_name, other_name):
    spec = write_data_spec(tmp_path, data_name, [(1, 2), (2, 5)])
    (tmp_path / other_name).write_text("notes")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(BadInput, match="refusing to replace"):
        run_sweep(spec, ".")
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_sweep_command_rejects_plot_over_user_file_before_running(spec, cli_runner):
    (spec.parent / "figure.svg").write_text("<svg/>")
    process = cli_runner("sweep", spec, "--plot", "figure.svg")
    assert (process.returncode, (spec.parent / "figure.svg").read_text()) == (2, "<svg/>")
    assert not (spec.parent / "spec-results").exists()


def test_resume_repeats_runs_and_keeps_results_after_source_change(tmp_path):
    spec = write_data_spec(tmp_path, "a.csv", [(1, 2), (2, 5), (4, 4)])
    first = run_sweep(spec)
    first_csv, checkpoint_path = first.csv.read_bytes(), first.csv.with_name("journal.jsonl")
    first_entries = open_checkpoint(checkpoint_path).results
    package = shutil.copytree(dgproofs.__path__[0], tmp_path / "dgproofs", ignore=shutil.ignore_patterns("*.nb?"))
    (module := package / "learners" / "ogd.py").write_text(
        module.read_text("utf-8").replace("-schedule.scale /", "-0.5 * schedule.scale /"), "utf-8"
    )
    script = "import dgproofs, json; print(json.dumps(dgproofs.sweep('spec.toml', output='results', jobs=1).to_json()))"
    second = json.loads(subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path))
    assert second["resumed"] == 0
    assert second["runs"][0]["regret"] != first.runs[0].outcome.regret
    assert (tmp_path / second["previous_csv"]).read_bytes() == first_csv
    assert first_entries.keys() < open_checkpoint(checkpoint_path).results.keys()


@pytest.mark.skipif(os.name != "posix", reason="sends SIGINT to a process group")
@pytest.mark.parametrize("jobs", ["1", "2"])
def test_sweep_command_exits_130_on_interrupt(tmp_path, jobs):
    spec = tmp_path / "spec.toml"
    spec.write_text(
        'learners = "metagrad"\n[[streams]]\nkind = "absolute"\nrounds = 5\n'
        '[[streams]]\nkind = "signs"\nrounds = 20_000\ndimension = 500'
    )
    command = [sys.executable, "-m", "dgproofs", "sweep", spec, "-o", tmp_path / "results", "--jobs", jobs]

    def enable_interrupt():  # a background job inherits an ignored SIGINT
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, start_new_session=True, preexec_fn=enable_interrupt
    ) as process:
        next(line for line in process.stderr if line.startswith("runs: 1/2"))
        os.killpg(process.pid, signal.SIGINT)
        errors = process.stderr.read()  # ends only when the workers, which share the pipe, have exited
    assert (process.returncode, errors.strip()) == (130, "")


def test_sweep_reproduces_published_regrets(tmp_path, data_directory):
    text = (EXAMPLES / "metagrad-published.toml").read_text()
    (tmp_path / "small.toml").write_text(re.sub(r"(?m)^(a9a|phishing|w8a) = .*", "", text))
    result = run_sweep(tmp_path / "small.toml", data=data_directory / "libsvm")
    assert result.ok and len(result.summaries) == 9
    for summary in result.summaries:
        assert summary.agreement_count == summary.reference_count == 24
        assert summary.median_ratio == pytest.approx(summary.published_ratio, abs=0.02)
