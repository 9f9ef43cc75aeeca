"""Faults at random places of random jobs, in each form that their dumps can take."""

import random

import pytest
from program import faultline, strict_json
from recorded_job import Job

FORMS = {"whole": {"as_json": True}, "wrapped": {"buffer": 45}, "timed": {"timing": True},
         "only unfinished": {"only_active": True}, "aborted": {"aborted": True},
         "wrapped, only unfinished": {"only_active": True, "buffer": 45}}


def random_job(seed, iterations=6, least_stages=1):
    dice = random.Random(seed)
    job = Job(dice.choice([2, 4]), dice.choice([2, 3]), dice.randint(least_stages, 4), iterations,
              buckets=4 * (seed % 2), last_stage=1.4, seed=seed)
    calls = len(job.programs[0]) // iterations
    return job, dice.choice(job.ranks), 4 * calls + dice.randrange(calls)


def diagnose(folder):
    return strict_json(faultline("diagnose", folder, "--ranks-per-node", 1, "--json").stdout)


def blamed(folder):
    return [(each["syndrome"], each["suspect"] and each["suspect"]["ranks"])
            for each in diagnose(folder)["findings"]]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("fault", ["frozen", "dead", "GPU error"])
def test_the_rank_that_stopped_is_named(fault, form):
    for seed in range(5, 9):
        job, rank, call = random_job(seed)
        job.break_gpu(rank, call, hidden=4) if fault == "GPU error" else job.freeze(rank, call)
        folder = job.run().write(f"{seed}", [rank] * (fault == "dead"), **FORMS[form])
        assert blamed(folder) == [("non_communication_hang", [rank])], seed


@pytest.mark.parametrize("form", list(FORMS)[:-1])
def test_a_dead_link_is_named_and_not_the_others_of_its_batch(form):
    for seed in range(4):
        job, rank, _ = random_job(seed, least_stages=3)
        ends = next(call.messages[-1] for call in job.programs[rank] if call.messages)
        job.dead_link = set(ends), 7
        folder = job.run().write(f"{seed}", **FORMS[form])
        assert blamed(folder) == [("communication_hang", sorted(ends))], seed


@pytest.mark.parametrize("buffer", [2, 4])
def test_a_buffer_that_has_lost_the_first_waits_blames_no_victim(buffer):
    for seed in range(5, 11):
        job, rank, call = random_job(seed)
        job.freeze(rank, call)
        found = blamed(job.run().write(f"{seed}", buffer=buffer))
        assert found in ([], [("non_communication_hang", [rank])]), seed


def test_a_program_that_stopped_while_it_waited_for_another_is_named_too():
    job = Job(tensor=4, data=1, stages=1)
    job.freeze(1, 12)
    job.freeze(2, 14)
    assert blamed(job.run().write(only_active=True)) == [
        ("non_communication_hang", [1]), ("non_communication_hang", [2])]


@pytest.mark.parametrize("seed", range(2))
def test_timings_show_a_straggler_but_not_overlap_or_a_heavy_stage(seed):
    job, rank, _ = random_job(seed, iterations=40, least_stages=2)
    found = diagnose(job.run().write("healthy", timing=True))
    assert found["verdict"] == "healthy" and not any("timings" in note for note in found["notes"])

    job, rank, _ = random_job(seed, iterations=40, least_stages=2)
    job.paces[rank] *= 1.3
    assert blamed(job.run().write("slow", timing=True)) == [("slow_computation", [rank])]
    assert "TORCH_NCCL_ENABLE_TIMING" in " ".join(diagnose(job.write("untimed"))["notes"])
