import html
import json
from pathlib import Path

import numpy as np
import pandas as pd
from program import BUILD, call
from program import faultline as run

from faultline import diagnosis

NASTY = "<script>alert(1)</script> & $x$ 故障"


def report(*arguments, **options):
    return call([str(BUILD / "bin" / "faultline-report"), *arguments], **options)


def diagnose_slow_sender():
    run("diagnose", "--generate", "-o", "t", "--fault", "slow_communication,sender=45,by=50%")
    records = Path("t/collectives.csv")
    records.write_text(records.read_text().replace("node-5,", NASTY + ","))
    run("diagnose", "t", "-o", "d.json")


def test_a_slow_sender_is_a_dark_row():
    diagnose_slow_sender()
    grid = diagnosis.heat_map(diagnosis.read(Path("d.json")).delays).axes[0].images[0].get_array()
    assert np.argwhere(grid.filled(0) > 1.25).tolist() == [[45, 13], [45, 53], [45, 77]]


def test_one_slow_cell_shows_among_many_ranks():
    ranks = np.arange(16_384)
    delays = pd.DataFrame({"source": ranks, "destination": (ranks + 1000) % 16_384, "ratio": 1.0})
    delays.loc[5000, "ratio"] = 2
    grid = diagnosis.heat_map(delays).axes[0].images[0].get_array()
    assert np.argwhere(grid.filled(0) == 2).tolist() == [[5000 // 128, 6000 // 128]]


def test_the_page_stands_alone_and_names_stay_text():
    diagnose_slow_sender()
    report("d.json", "--csv", "tables")
    page = Path("report.html").read_text()
    assert f"rank 45 on {html.escape(NASTY)}, as a sender" in page
    assert f"Drain {html.escape(NASTY)}, and" in page
    assert "<script" not in page
    assert page.count('src="data:image/svg+xml') == page.count("src=") == 2
    assert len(pd.read_csv("tables/delays.csv")) == 448
    run("diagnose", "t", "tables", "report.html", "d.json")  # our outputs are passed over


def test_a_diagnosis_without_transfers_has_a_page():
    Path("c.csv").write_text("rank,communicator,sequence,start,end\n0,a,1,0,1\n")
    run("diagnose", "c.csv", "-o", "d.json")
    assert "Not enough evidence" in diagnosis.html(diagnosis.read(Path("d.json")))


def test_other_json_is_refused():
    Path("cut.json").write_text('{\n"format": ')
    Path("other.json").write_text('{"format": "faultline-diagnosis", "format_version": 1}')
    Path("new.json").write_text(json.dumps({"format": "faultline-diagnosis", "format_version": 2}))
    said = report("cut.json", "other.json", "new.json", status=2).stderr
    assert all(part in said for part in ["cut.json:2", "other.json: not a", "upgrade Faultline"])
