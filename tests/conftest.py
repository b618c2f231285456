import signal

import pytest
from hypothesis import HealthCheck, settings

from condep._core import runtime

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

# A shell starts background jobs with Ctrl-C ignored, and some tests need to send it.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(params=runtime.supported_isas())
def isa(request):
    """Runs a test once on each instruction set that this machine has."""
    before = runtime.active_isa()
    runtime.select_isa(request.param)
    yield request.param
    runtime.select_isa(before)
