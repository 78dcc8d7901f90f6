"""The canaries of test_year.py find each filter's absence."""

import pytest

from support.programs.patched_resident import FILTERS
from support.simulation.canaries import Leak, Run


@pytest.mark.parametrize("without", FILTERS)
def test_a_canary_leaks_when_a_filter_is_removed(home, model, other, without):
    with pytest.raises(Leak):
        Run(home, model, other, 1, without).live(90)
