import signal
import sys

import pytest
from typer.main import get_command

from dgproofs.cli import app as cli

COMMAND_NAMES = sorted(get_command(cli.app).commands)


def raise_sigint(**_):
    signal.raise_signal(signal.SIGINT)


def wrap_interrupt(**_):
    try:
        raise_sigint()
    except KeyboardInterrupt as error:
        raise SystemError("a compiled function returned with an exception set") from error


def discard_interrupt(**_):
    with pytest.raises(KeyboardInterrupt):
        raise_sigint()


@pytest.mark.parametrize("callback", [raise_sigint, wrap_interrupt, discard_interrupt])
@pytest.mark.parametrize("name", COMMAND_NAMES)
def test_main_exits_with_130_after_sigint(name, callback, monkeypatch):
    group = get_command(cli.app)
    group.commands[name].callback, group.commands[name].params = callback, []
    monkeypatch.setattr(cli, "app", group)
    monkeypatch.setattr(cli.gc, "set_threshold", lambda _: None)
    monkeypatch.setattr(sys, "argv", ["dgproofs", name])
    previous_handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(SystemExit) as caught:
            cli.main()
    finally:
        signal.signal(signal.SIGINT, previous_handler)
    assert caught.value.code == 130
