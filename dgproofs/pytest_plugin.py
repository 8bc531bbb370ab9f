"""Claim files as tests: one for each claim and each finding.

pytest loads this in every project at start-up, so the rest of the package is imported only for a claim file.
"""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from dgproofs.io.escaping import escape_control_characters
from dgproofs.io.file_names import is_sidecar_file
from dgproofs.kernel.errors import BadInput

if TYPE_CHECKING:
    from dgproofs.api.suite import ClaimSuite
    from dgproofs.claims.claims import Claim
    from dgproofs.claims.findings import Finding

_SUITE_KEY = pytest.StashKey["ClaimSuite"]()
_SEARCH_STARTED_KEY = pytest.StashKey[bool]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("dgproofs", "claim files")
    group.addoption("--dgproofs-prove", action="store_true", help="search for missing and stale certificates first")
    group.addoption("--dgproofs-force", action="store_true", help="search even where a stored certificate is valid")
    group.addoption("--dgproofs-timeout", type=float, default=60.0, metavar="S", help="seconds of search per claim")
    group.addoption("--dgproofs-certificates", type=Path, metavar="DIR", help="the directory of certificates")
    parser.addini("dgproofs_files", "patterns of the claim files to collect", "args", ["*.claims.toml"])


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "dgproofs: a claim or a finding of a claim file")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    """Collect `file_path` if it matches `dgproofs_files`, or is a TOML file named on the command line."""
    lowercase_path = file_path.with_name(file_path.name.lower())
    is_toml = lowercase_path.suffix == ".toml" and file_path.name != "pyproject.toml"
    patterns = parent.config.getini("dgproofs_files")
    matches = any(path.match(pattern) for path in (file_path, lowercase_path) for pattern in patterns)
    if (is_toml and parent.session.isinitpath(file_path)) or (matches and not is_sidecar_file(file_path)):
        return ClaimFile.from_parent(parent, path=file_path)
    return None


def _get_suite(config: pytest.Config) -> "ClaimSuite":
    if _SUITE_KEY not in config.stash:
        from dgproofs.api.suite import ClaimSuite

        option = config.option
        should_search = option.dgproofs_prove or option.dgproofs_force
        directory = option.dgproofs_certificates and config.invocation_params.dir / option.dgproofs_certificates
        config.stash[_SUITE_KEY] = ClaimSuite(
            directory, option.dgproofs_timeout if should_search else None, option.dgproofs_force
        )
    return config.stash[_SUITE_KEY]


class ClaimFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        try:
            entries = _get_suite(self.config).add_file(self.path)
        except BadInput as error:
            raise self.CollectError(escape_control_characters(error)) from None
        for entry in entries:
            yield ClaimItem.from_parent(self, name=escape_control_characters(entry.id) or "''", entry=entry)


class ClaimItem(pytest.Item):
    def __init__(self, *, entry: "Claim | Finding", **arguments: Any) -> None:
        super().__init__(**arguments)
        self.entry = entry
        self.add_marker("dgproofs")

    def runtest(self) -> None:
        from dgproofs.render.terminal.claims import format_failure_lines

        suite = _get_suite(self.config)
        try:
            self._search_selected_claims(suite)
            result = suite.get_result(self.entry)
            lines = [] if result.ok else format_failure_lines(result)
        except BadInput as error:
            lines = [str(error)]
        if lines:
            pytest.fail("\n".join(map(escape_control_characters, lines)), pytrace=False)

    def _search_selected_claims(self, suite: "ClaimSuite") -> None:
        """Search for all selected claims at once, on every core. An xdist worker searches one claim at a time."""
        if _SEARCH_STARTED_KEY not in self.config.stash and not hasattr(self.config, "workerinput"):
            self.config.stash[_SEARCH_STARTED_KEY] = True
            with suppress(BadInput):  # the test of the claim at fault reports it
                suite.search_entries([item.entry for item in self.session.items if isinstance(item, ClaimItem)])

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"[{self.name}]"
