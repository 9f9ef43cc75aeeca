from pathlib import Path

import pytest

from faultline.fit.log import LogOptions, read_log
from faultline.fit.messages import LogError
from faultline.fit.racks import RackOptions


def read(faults, nodes=24, text=None, header="node", **racks):
    Path("log.csv").write_text(f"start_h,end_h,{header}\n" + "".join(
        f"{9 * at},{9 * at + 1},{fault}\n" for at, fault in enumerate(faults)))
    if text is not None:
        Path("racks").write_text(text)
        racks["file"] = Path("racks")
    return read_log(Path("log.csv"), LogOptions(nodes, racks=RackOptions(**racks)))


def groups(log, numbers):
    return sorted(" ".join(name for name, each in zip(log.node_names, numbers) if each == number)
                  for number in set(numbers))


FAULTS = ["n01", "n04", "n05", "n12", "n13", "n24"]
LEAVES = "".join(f"SwitchName=leaf{at} Nodes=n[{4 * at + 1:02}-{4 * at + 4:02}]\n"
                 for at in range(6))
MAPS = {
    "order": {"nodes_per_rack": 4, "racks_per_pod": 3},
    "table": {"text": "Host;Rack;Pod\n" + "".join(
        f"N{at + 1:02}.example.org;R{at // 4 % 3};P{at // 12}\n" for at in range(24))},
    "no header": {"text": "".join(f"n{at + 1:02},r{at // 4},p{at // 12}\n" for at in range(24))},
    "lists": {"racks_per_pod": 3, "text": "rack,nodes\n" + "".join(
        f"r{at + 8},n[{4 * at + 1:02}-{4 * at + 4:02}]\n" for at in range(6))},
    "tree": {"text": f"# fabric\n{LEAVES}switchname=a Switches=leaf[0-1],\\\n leaf2 # west\n"
                     "SwitchName=b Switches=leaf[3-4]\nSwitchName=c Switches=leaf[4-5]\n"
                     "SwitchName=top Level=2 Nodes=n[01-24] Switches=a,b,c\n"},
    "rails": {"text": LEAVES + LEAVES.replace("leaf", "rail") + "SwitchName=a Switches=leaf[0-2]\n"
              "SwitchName=b Switches=leaf[3-5]\n"},
    "blocks": {"text": LEAVES.replace("Switch", "Block") + "BlockSizes=4,12\n"},
}


@pytest.mark.parametrize("way", MAPS)
def test_every_map_gives_the_same_racks(way):
    log = read(FAULTS, **MAPS[way])
    assert groups(log, log.racks.rack) == ["n01 n04", "n05", "n12", "n13", "n24"]
    assert groups(log, log.racks.pod) == ["n01 n04 n05 n12", "n13 n24"]
    assert (log.racks.nodes_per_rack, log.racks.racks_per_pod) == (4, 3)


@pytest.mark.parametrize("faults, expected", [
    (["n[4-7]", "n8"], ["n4 n5 n6 n7", "n8"]),
    (["n[5-8]", "n4"], ["n4", "n5 n6 n7 n8"]),
    (["n1003", "n1004", "n1005", "n1019"], ["n1003 n1004", "n1005", "n1019"]),
    (["r2-t1", "r2-t2", "r3-t1", "r5-t2"], ["r2-t1 r2-t2", "r3-t1", "r5-t2"]),
    (["a[1-2]", "b[1-4]", "b5"], ["a1 a2", "b1 b2 b3 b4", "b5"]),
])
def test_names_give_the_racks_of_the_few_nodes_that_failed(faults, expected):
    log = read(faults, nodes_per_rack=4)
    assert groups(log, log.racks.rack) == expected and log.racks.pod is None


def test_a_column_gives_the_racks_and_a_whole_outage_their_size():
    log = read(["n[1-4],A,job-1", "n9,B,job-2", "n1,A,job-3"], header="node,rack,pod")
    assert groups(log, log.racks.rack) == ["n1 n2 n3 n4", "n9"]
    assert log.racks.nodes_per_rack == 4 and log.racks.pod is None
    assert "--nodes-per-rack" in log.notes[-1]


def test_a_row_that_names_a_rack_is_a_fault_of_its_nodes():
    log = read(["Leaf0,", ",leaf5", "n09,leaf2", ","], header="node,rack", text=LEAVES)
    assert groups(log, log.racks.rack) == ["n01 n02 n03 n04", "n09", "n21 n22 n23 n24"]
    assert len(log.job_faults) == 1


def test_a_node_that_the_map_lacks_stands_alone():
    log = read([*FAULTS, "login1", "login2"], text=LEAVES)
    assert groups(log, log.racks.rack)[:3] == ["login1", "login2", "n01 n04"]
    assert "no rack for 2 nodes" in log.notes[-1]


def test_neighbours_by_name_are_one_apart():
    log = read(["n9", "n10", "n12", "login11", "r1-t3", "r2-t0"], nodes=99)
    at = dict(zip(log.node_names, log.positions))
    assert (at["n10"] - at["n9"], at["n12"] - at["n10"], at["r2-t0"] - at["r1-t3"]) == (1, 2, 1)
    assert log.racks is None and abs(at["login11"] - at["n10"]) > 99


@pytest.mark.parametrize("faults, options, message", [
    (["n1", "n900"], {"nodes_per_rack": 4}, "do not number 24 nodes in a row.*--racks FILE"),
    (FAULTS, {"nodes_per_rack": 25}, "at most the 24"),
    (FAULTS, {"racks_per_pod": 2}, "needs racks"),
    (FAULTS, {"text": "node,rack\nx1,a\n"}, 'no rack for "n01".*not like "x1"'),
    (FAULTS, {"text": "node,rack\nn01,a\nn01,b\n"}, "line 3.*already in another rack"),
    (FAULTS, {"text": "box,shelf\nn02,b\n"}, "header with node and rack"),
    (FAULTS, {"text": "\nSwitchName=a Nodes=n[1-999999999]"}, "line 2.*999,999,999 names"),
    (FAULTS, {"text": "SwitchName=a Switches=b"}, "no node in a rack"),
])
def test_an_unclear_map_is_refused(faults, options, message):
    with pytest.raises(LogError, match=message):
        read(faults, **options)
