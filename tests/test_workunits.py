"""One workunit gets one value, whichever sources saw it."""

import pytest

import crunchbench

SHEETS = {
    "named.csv": "Name,Host,App,Workunit,Run time\nh1_0420.50_O3_77_1,a,x,7654321,100\n"
    "h1_0420.50_O3_78_12,a,x,,101\nrun_1,a,x,,102\nrun_2,a,x,refA,103\n",
    "numbered.csv": "Name,Host,App,Workunit,Run time\nr1,b,x,7654321,200\nr2,b,x,7654399,201\n"
    "r3,b,x,refA,202\nr4,b,x,1,203\nr5,b,x,1,204\n",
    "counted.csv": "Name,Host,App,Workunit,Run time\nr1,c,x,1,300\n",
    "job_log_example.org.txt": "1700000000 ue 1 ct 1 fe 1 nm h1_0420.50_O3_78_0 et 400 es 0\n",
}


def workunits_in(db):
    return dict(db.rows("SELECT elapsed_s::INT, workunit FROM tasks")[1])


@pytest.mark.slow
def test_workunits_from_names_numbers_and_labels_also_after_an_export(tmp_path):
    for name, text in SHEETS.items():
        (tmp_path / name).write_text(text)
    db = crunchbench.Database(tmp_path / "one.duckdb")
    db.import_files(*(tmp_path / name for name in SHEETS))
    found = workunits_in(db)
    db.export(tmp_path / "all.csv")
    assert found[100] == found[200] == "h1_0420.50_O3_77"
    assert found[101] == found[400] == "h1_0420.50_O3_78"
    assert found[102] is None
    assert found[103] == found[202] == "refA"
    assert found[201] == "#7654399"
    assert found[203] == found[204] != found[300]
    db = crunchbench.Database(tmp_path / "other.duckdb")
    db.import_files(tmp_path / "all.csv")
    assert workunits_in(db) == found
