"""Dumps are built here with the keys and habits of PyTorch's dump_json()."""

import json
import pickle
import shutil
from pathlib import Path

import pytest
from program import faultline, strict_json

GROUPS = {"0": [0, 1, 2, 3], "1": [0, 1], "2": [2, 3], "3": [0, 2], "4": [1, 3]}


def entry(group, sequence, state="completed", name="all_reduce", p2p_sequence=0, p2p=None,
          **others):
    return {"process_group": [group, "default_pg" if group == "0" else "undefined"],
            "collective_seq_id": sequence, "p2p_seq_id": p2p_sequence, "state": state,
            "is_p2p": p2p_sequence > 0 if p2p is None else p2p, "profiling_name": f"nccl:{name}",
            "retired": state == "completed", "time_created_ns": 1_700_000_000_000_000_000,
            "time_discovered_started_ns": 0, "input_sizes": [[3, 4]], "timeout_ms": 600_000,
            "input_dtypes": ["Float"], **others}


def waiting(group, sequence, **others):
    return entry(group, sequence, "scheduled", **others)


def write(entries_by_rank, groups=GROUPS):
    Path("dumps").mkdir(exist_ok=True)
    for rank, entries in entries_by_rank.items():
        config = {name: {"name": name, "desc": "", "ranks": str(ranks)}
                  for name, ranks in groups.items() if rank in ranks or not ranks}
        dump = {"version": "2.4", "pg_config": config, "pg_status": {}}
        if entries:
            dump["entries"] = entries
        Path(f"dumps/job7_rank_{rank}.json").write_text(json.dumps(dump))


def diagnose(*arguments):
    write(*arguments)
    return strict_json(faultline("diagnose", "dumps", "--ranks-per-node", 1, "--json").stdout)


def blamed(*arguments):
    return [(each["syndrome"], each["suspect"] and each["suspect"]["ranks"])
            for each in diagnose(*arguments)["findings"]]


def absent(rank):
    return [("non_communication_hang", [rank])]


DONE = [entry("0", 1)]
STUCK = [*DONE, waiting("0", 2)]


def test_finished_dumps_are_healthy_and_empty_ones_say_nothing():
    assert diagnose({rank: DONE for rank in range(4)})["verdict"] == "healthy"
    assert diagnose({rank: [] for rank in range(4)})["verdict"] == "not_enough_evidence"


def test_the_rank_that_never_entered_against_all_entered():
    assert blamed({0: STUCK, 1: STUCK, 2: DONE, 3: STUCK}) == absent(2)
    assert blamed({rank: STUCK for rank in range(4)}) == [("communication_hang", None)]


def test_a_stall_is_followed_through_groups():
    assert blamed({0: [waiting("3", 1)], 1: [waiting("1", 1)], 2: [waiting("2", 1)],
                   3: []}) == absent(3)


def test_collectives_queued_behind_a_stall_are_no_hang_of_their_own():
    behind = waiting("3", 1)
    assert blamed({0: [waiting("1", 1), behind], 1: [], 2: [behind], 3: []}) == absent(1)


@pytest.mark.parametrize("groups", [GROUPS, {"0": []}])
def test_a_missing_dump_is_evidence(groups):
    found = diagnose({0: STUCK, 1: STUCK, 3: STUCK}, groups)["findings"]
    assert [each["suspect"]["ranks"] for each in found] == [[2]]
    assert "left no dump" in found[0]["evidence"][0]


def test_a_missing_dump_is_not_blamed_for_what_another_rank_explains():
    assert blamed({0: STUCK, 1: DONE, 3: STUCK}) == absent(1)


@pytest.mark.parametrize("dumps", [{0: DONE, 1: DONE, 2: DONE}, {0: STUCK}])
def test_missing_dumps_alone_are_not_enough(dumps):
    found = diagnose(dumps)
    assert found["verdict"] == "not_enough_evidence"
    assert any("no dump of rank" in note for note in found["notes"])


def test_with_timing_a_scheduled_collective_was_not_entered():
    started = [*DONE, entry("0", 2, "started")]
    assert blamed({0: started, 1: STUCK, 2: started, 3: started}) == absent(1)


def test_a_wrapped_buffer_misleads_no_one():
    ahead = [waiting("0", 7), waiting("0", 8)]
    assert blamed({0: ahead, 1: STUCK, 2: ahead, 3: ahead}) == [("communication_hang", None)]
    assert blamed({0: ahead, 1: STUCK, 2: STUCK, 3: DONE}) == absent(3)
    other = [entry("1", 900)]
    assert diagnose({0: other, 1: other, 2: DONE, 3: DONE})["verdict"] == "healthy"


def test_a_rank_with_no_dump_is_no_second_culprit():
    """Rank 0 may well be waiting for rank 3, which has stopped."""
    in_pairs = {1: [entry("1", 1), waiting("1", 2)], 2: [entry("2", 1), waiting("2", 2)],
                3: [entry("2", 1)]}
    assert blamed(in_pairs) == absent(3)


def test_sends_and_receives_are_matched_by_their_ends():
    sent = [entry("0", 2, name="send 0->1", p2p_sequence=number) for number in (1, 2, 3)]
    assert blamed({0: STUCK + sent, 1: STUCK, 2: STUCK, 3: DONE}) == absent(3)
    receiving = [*DONE, waiting("4", 0, name="recv 0<-1", p2p_sequence=5)]
    assert blamed({0: STUCK, 1: receiving, 2: STUCK, 3: DONE}) == absent(3)


@pytest.mark.parametrize("marked", [True, False])
def test_the_parts_of_a_finished_batch_are_finished(marked):
    batch = [waiting("0", 2, name="send 0->1", p2p_sequence=1),
             entry("0", 2, name="coalesced", p2p_sequence=1, p2p=marked)]
    assert diagnose({0: DONE + batch, 1: DONE, 2: DONE, 3: DONE})["verdict"] == "healthy"


def test_groups_that_share_a_name_stay_apart():
    write({0: [entry("9", 5)], 1: [entry("9", 5)]}, {"9": [0, 1]})
    assert blamed({2: [entry("9", 2), waiting("9", 3)], 3: [entry("9", 2)]},
                  {"9": [2, 3]}) == absent(3)


def test_a_rank_that_calls_another_collective_is_named():
    assert blamed({0: STUCK, 1: STUCK, 2: STUCK, 3: [*DONE, waiting("2", 1)]}) == absent(3)
    assert diagnose({})["drain"] == []


FRAMES = [{"name": "all_reduce", "filename": "/lib/torch/distributed/c10d.py", "line": 9},
          {"name": "step", "filename": "train.py", "line": 40}]


@pytest.mark.parametrize("odd, words", [
    ({"name": "broadcast"}, "broadcast of [3, 4] Float"),
    ({"input_sizes": [[3, 5]]}, "all_reduce of [3, 5] Float"),
    ({"input_dtypes": ["Half"]}, "all_reduce of [3, 4] Half")])
def test_another_call_size_or_type_is_a_bug_and_drains_nothing(odd, words):
    found = diagnose({0: STUCK, 1: [*DONE, waiting("0", 2, frames=FRAMES, **odd)], 2: STUCK,
                      3: STUCK})
    [finding] = found["findings"]
    assert (finding["syndrome"], finding["suspect"]["ranks"]) == ("mismatch", [1])
    assert f"rank 1 called {words} at train.py:40 in step" in finding["evidence"]
    assert found["drain"] == [] and "bug" in found["advice"]


def test_a_skipped_call_is_a_bug_though_the_rank_is_absent_later():
    first, second = entry("0", 2, name="broadcast"), waiting("0", 3)
    assert blamed({rank: [*DONE, first, second] for rank in range(3)} |
                  {3: [*DONE, entry("0", 2)]}) == [("mismatch", [3])]


def test_a_send_and_its_receive_must_agree():
    def one(name, size):
        return [*DONE, waiting("1", 0, name=name, p2p_sequence=1, input_sizes=[[size]])]
    assert blamed({0: one("send 0->1", 4), 1: one("recv 1<-0", 8), 2: DONE, 3: DONE}) == [
        ("mismatch", [0, 1])]


@pytest.mark.parametrize("name", ["all_to_all", "scatter"])
def test_sizes_may_differ_where_the_call_allows_it(name):
    assert blamed({rank: [entry("0", 1, name=name, input_sizes=[[rank]])]
                   for rank in range(4)}) == []


@pytest.mark.parametrize("part, end", [
    ("_broadcast_oop", "ALLGATHER_coalesced"), ("_reduce_oop", "REDUCE_SCATTER_coalesced"),
    ("all_reduce", "coalesced")])
def test_a_batch_of_collectives_is_one_call(part, end):
    def batch(sequence, state):
        return [*[waiting("0", sequence, name=part)] * 4, entry("0", sequence, state, name=end)]
    done = batch(1, "completed")
    assert diagnose({rank: done for rank in range(4)})["verdict"] == "healthy"
    stuck = done + batch(2, "scheduled")
    assert blamed({0: stuck, 1: stuck, 2: done, 3: stuck}) == absent(2)


def test_the_end_of_a_batch_is_no_other_call_than_its_coalesced_collective():
    both = [entry("0", 1, name="allreduce_coalesced"), entry("0", 1, name="coalesced")]
    assert diagnose({rank: both for rank in range(4)})["verdict"] == "healthy"


def after(seconds):
    return DONE[0]["time_created_ns"] + seconds * 10**9


@pytest.mark.parametrize("last", [
    entry("0", 2, "scheduled", retired=True),
    entry("0", 2, retired=False, time_discovered_completed_ns=after(601)),
    entry("0", 2, time_discovered_completed_ns=after(601)),
    entry("0", 2, time_discovered_completed_ns=after(90))])
def test_a_call_that_timed_out_or_was_aborted_did_not_finish(last):
    assert blamed({0: [*DONE, last], 1: [*DONE, last], 2: DONE, 3: [*DONE, last]}) == absent(2)


def test_a_dump_of_an_earlier_moment_blames_nobody():
    later = [*DONE, entry("0", 2), waiting("0", 3)]
    found = diagnose({0: later, 1: later, 2: DONE, 3: later})
    assert found["verdict"] == "not_enough_evidence" and found["drain"] == []


def gloo(sequence, second):
    return waiting("0", sequence, profiling_name="gloo:all_reduce", retired=True,
                   time_created_ns=after(second))


def test_gloo_retires_what_failed_and_a_rank_may_come_too_late():
    both = [gloo(1, 0), gloo(2, 1)]
    assert diagnose({rank: both for rank in range(4)}, {})["verdict"] == "healthy"
    assert blamed({2: both[:1]}, {}) == absent(2)
    assert blamed({2: [gloo(1, 0), gloo(2, 700)]}, {}) == absent(2)
    assert blamed({2: [gloo(1, 700), gloo(2, 701)]}, {}) == []  # only its clock is off


def write_pickles(prefix, dumps):
    shutil.rmtree("dumps", ignore_errors=True)
    Path("dumps").mkdir()
    for rank, dump in enumerate(dumps):
        Path(f"dumps/{prefix}{rank}").write_bytes(pickle.dumps(dump))


@pytest.mark.parametrize("prefix", ["comm_lib_trace_rank_", "_dump_", "", "job4711", "rank_2026_",
                                    "trace."])
def test_any_prefix_of_the_names_reads(prefix):
    config = {"0": {"ranks": str(list(range(12)))}}
    write_pickles(prefix, [{"pg_config": config, "entries": DONE if rank == 10 else STUCK}
                           for rank in range(12)])
    assert blamed({}) == absent(10)


def test_pg_status_alone_shows_who_never_entered():
    write_pickles("rank_", [
        {"pg_config": {"0": {"ranks": "[0, 1, 2, 3]"}},
         "pg_status": {"0": {"last_enqueued_collective": 7 if rank == 1 else 8,
                             "last_completed_collective": 7}}} for rank in range(4)])
    assert blamed({}) == absent(1)


def test_release_2_3_counts_sends_among_its_collectives():
    def old(sequence, state, name="all_reduce"):
        return {"pg_id": 0, "seq_id": sequence, "state": state, "profiling_name": f"nccl:{name}"}
    sent = [old(1, "completed", "send 0->1"), old(2, "scheduled")]
    received = [old(1, "completed", "recv 1<-0"), old(2, "scheduled")]
    write_pickles("rank_", [{"pg_config": {0: [0, 1, 2, 3]}, "entries": entries}
                            for entries in (sent, received, [old(1, "scheduled")], [])])
    assert blamed({}) == absent(3)


def nested(depth, width=1):
    value = []
    for _ in range(depth):
        value = [value] * width
    return value


def holding_itself():
    value = []
    value.append(value)
    return value


class Trap:
    def __reduce__(self):
        return open, ("sprung", "w")


@pytest.mark.parametrize("name, content, message", [
    ("rank_1", pickle.dumps({"entries": Trap()}), "_dump_nccl_trace_json()"),
    ("rank_1", pickle.dumps({"entries": Trap()}, 2), "nothing was run"),
    ("rank_1", pickle.dumps({"entries": STUCK})[:-9], "rank_1: the dump is cut off"),
    ("rank_1", pickle.dumps({"entries": nested(40)}), "nested over 32 deep"),
    ("rank_1", b'{"entries": ' + b"[" * 100_000, "nested over 32 deep"),
    ("rank_1", pickle.dumps({"entries": holding_itself()}), "holds itself"),
    ("rank_1", pickle.dumps({"entries": [entry("0", 1, input_sizes=nested(2, 20_000))]}),
     "repeats its values"),
    ("rank_1", b"\x80\x04\x8d" + b"\xff" * 8, "the dump is cut off"),
    ("rank_1", pickle.dumps({"weights": [1.5]}), "it has no entries"),
    ("rank_1.gz", b"\x1f\x8b", "compressed"),
    ("rank_1", b'{"entries":\n[{"a"', "rank_1:2: the dump is cut off"),
    ("rank_1", json.dumps({"entries": [entry("0", "x")]}).encode(),
     "entries[0].collective_seq_id: it is not a whole number"),
    ("rank_1", b'{"pg_config": {"0": {"ranks": "[0, "}}}', "pg_config.0.ranks: it is not a list"),
    ("trace", b'{"entries": []}', "must hold its rank"),
    ("trace_0", b'{"entries": []}', "rank 0 already has the dump"),
    ("z.csv", b"source,destination,duration\n", "mixed with other files"),
], ids=lambda value: value[:30] if isinstance(value, str) else "")
def test_a_bad_dump_gets_a_remedy(name, content, message):
    write({0: DONE})
    Path("dumps", name).write_bytes(content)
    assert message in faultline("diagnose", "dumps", status=2).stderr
    assert not Path("sprung").exists()
