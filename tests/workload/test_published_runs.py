import numpy as np
import pytest
from calibrate import PRIORS, fit, left_out_errors, step_model
from published_runs import RUNS


def errors_of(*sources):
    return np.abs([run.error() for run in RUNS if run.source in sources])


@pytest.mark.parametrize("source", ["Korthikanti", "Narayanan 1", "Narayanan 2"])
def test_a100_runs_meet_the_targets(source):
    errors = errors_of(source)
    assert len(errors) >= 6
    assert errors.mean() <= 0.035
    assert errors.max() <= 0.08


def test_hopper_runs_that_are_in_no_fit_are_no_worse_than_documented():
    errors = errors_of("Llama 3", "MPT", "DeepSeek-V3")
    assert len(errors) == 9
    assert errors.mean() <= 0.06
    assert errors.max() <= 0.12


def test_the_fit_finds_a_planted_constant_and_a_left_out_run_has_no_say():
    runs = [run for run in RUNS if run.fitted]
    matmul = list(PRIORS).index("ampere_matmul")
    with step_model(runs) as (built_in, errors):
        assert np.expm1(errors(built_in)[0]) == pytest.approx(runs[0].error())
        planted = built_in.copy()
        planted[matmul] = 0.6
        exact = errors(planted)
        weights = np.full(len(runs), 1000.0)
        found = fit(lambda constants: errors(constants) - exact, weights, built_in)
        assert found[matmul] == pytest.approx(0.6, rel=0.02)

        first = np.arange(len(runs)) == 0
        left_out = left_out_errors(lambda constants: errors(constants) - exact + 0.3 * first,
                                   weights, found, first)
        assert left_out[0] == pytest.approx(0.3, abs=0.005)
