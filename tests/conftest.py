"""What holds for every test. It imports little, since the unit tests load it too."""

import pytest
from hypothesis import HealthCheck, settings

from support import environment

environment.isolate()

pytest.register_assert_rewrite("support.life", "support.terminal", "support.browser", "support.fuzzing")
pytest_plugins = ["support.fixtures"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck)
settings.load_profile("seeded")
