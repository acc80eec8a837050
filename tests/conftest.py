import os
from pathlib import Path

import pytest
from hypothesis import settings

# The first call of a kernel pays for its compilation, so no deadline.
settings.register_profile("seeded", deadline=None, derandomize=True, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data_folder():
    """The folder of public networks, models, tables and MNIST."""
    if "TACITA_DATA" not in os.environ:
        pytest.skip("set TACITA_DATA to the folder of public data")
    return Path(os.environ["TACITA_DATA"])


def _fail_if_skipped(report):
    if report.skipped and os.environ.get("TACITA_NO_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"skipped, but TACITA_NO_SKIPS is set: {report.longrepr}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _fail_if_skipped((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _fail_if_skipped((yield))
