"""A small simulated farm in which every filter and every card gives other figures."""

from farm_files import DAY, START, Sheet, iso

CHANGED_AT = iso(START + 30 * 3600)[:16]  # about when the versions changed


def write(db, folder):
    """`twins` has two like cards, of which only card 1 gains, and a CPU. `solo` has two apps."""
    sheets = []
    for host, gpu, device, app, old_s, new_s in (
        ("twins", "GTX 660", 0, "BRP6", 1800, 1800),
        ("twins", "GTX 660", 1, "BRP6", 1800, 1200),
        ("twins", None, None, "BRP6", 1800, 2400),
        ("solo", "GTX 970", 0, "BRP6", 1700, 1100),
        ("solo", "GTX 970", 0, "FGRP", 1750, 1600),
    ):
        facts = {"host": host, "gpu": gpu, "gpu_index": device, "app": app, "os": "Linux"}
        sheet = Sheet(len(sheets), **facts, resource="nvidia" if gpu else "cpu", outcome="success")
        sheet.now += 5 * DAY * (app == "FGRP")
        sheet.add(60, old_s, version="1.39").add(60, new_s, version="1.52")
        if device == 1:
            sheet.add(3, 20, version="1.52", outcome="error", exit_code=77)
        for row in sheet.rows:
            row["name"] += f"_of_{len(sheets)}"
        sheets.append(sheet)
    sheets[0].rows = [row for sheet in sheets for row in sheet.rows]
    return sheets[0].into(db, folder / "farm.csv")
