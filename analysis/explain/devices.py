"""Failures that follow one card or one version, and faults that the driver logged."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from ...data.names import short_app_name
from ..cohorts.selection import Connection, records
from ..cohorts.setup import label
from ..render.figures import count, listing
from ..stats.losses import rate_is_higher
from . import codes
from .finding import Finding

_CHANCE = 0.01
_STALL = 4  # times the usual run time
_HOT_C = 83

_TALLY = f"""
    WITH ended AS (
        FROM chosen WHERE outcome IN ('success', 'error', 'aborted')
            AND (gpu IS NOT NULL OR gpu_index IS NOT NULL OR version IS NOT NULL)
    ), usual AS (
        SELECT host, app, gpu, gpu_index, version, series, round(concurrency) AS level, median(elapsed_s) AS usual_s
        FROM ended WHERE outcome = 'success' GROUP BY ALL HAVING count(*) >= 5
    )
    SELECT e.host, e.app, e.gpu, e.gpu_index, e.version, plan_class, resource, max(pci_address) AS pci_address,
        count(*) AS tasks, count(*) FILTER (outcome = 'error') AS errors,
        count(*) FILTER (outcome = 'success' AND validation = 'invalid') AS invalid,
        count(*) FILTER (outcome = 'success' AND validation = 'pending') AS pending,
        count(*) FILTER (outcome != 'error' AND validation IS DISTINCT FROM 'invalid'
            AND elapsed_s > {_STALL} * usual_s) AS stalls,
        max(max_temperature_c) AS hottest
    FROM ended e LEFT JOIN usual u
        ON (u.host, u.app, u.gpu, u.gpu_index, u.version, u.series, level) IS NOT DISTINCT FROM
           (e.host, e.app, e.gpu, e.gpu_index, e.version, e.series, round(concurrency))
    WHERE outcome != 'aborted' OR elapsed_s > {_STALL} * usual_s  -- people abort a task that hangs
    GROUP BY ALL ORDER BY ALL"""

Tally = dict[str, Any]


class _Suspect(NamedTuple):
    what: str  # card or version
    name: str
    own: list[Tally]
    rest: list[Tally]
    chance: float
    tangled: bool  # card and version changed together


def findings(db: Connection) -> Iterator[Finding]:
    xids = records(
        db,
        """SELECT host, pci_address, code, count(*) AS lines, max(seen_at) AS last, min(text) AS text FROM events
        WHERE kind = 'xid' AND host IN (FROM chosen_hosts) GROUP BY ALL ORDER BY ALL""",
    )
    apps = defaultdict(list)
    for row in records(db, _TALLY):
        apps[row["host"], row["app"]].append(row)
    blamed = set()
    for (host, app), rows in apps.items():
        for suspect in _suspects(rows):
            addresses = _addresses(db, suspect.own) if suspect.what == "card" else set()
            blamed |= {(host, address) for address in addresses}
            own_xids = [
                xid for xid in xids if xid["host"] == host and xid["pci_address"] in addresses
            ]
            yield _follows(db, f"{short_app_name(app)} on {host}", suspect, own_xids)
    cards = defaultdict(list)
    for xid in xids:
        if (xid["host"], xid["pci_address"]) not in blamed:
            cards[xid["host"], xid["pci_address"]].append(xid)
    for (host, address), own in cards.items():
        yield Finding(
            "device-failures",
            "error" if any(xid["code"] in (48, 79, 119) for xid in own) else "warning",
            f"The driver logged faults of the card at {address} in {host}: {listing([_xid(xid) for xid in own])}.",
            [_xid_lines(xid) for xid in own],
            "Undo any overclock, and check the card's power cables and seating. One fault gives many lines.",
        )


def _suspects(rows: list[Tally]) -> Iterator[_Suspect]:
    """Cards are set against each other on the versions that both ran, and versions on the cards that ran both."""
    by_validation = sum(row["invalid"] for row in rows) > sum(
        row["errors"] + row["stalls"] for row in rows
    )
    named: list[Tally] = [
        row | {"card": _card(row, rows), "version": _version(row)} for row in rows
    ]
    told = []
    for what, other in (("card", "version"), ("version", "card")):
        names = sorted({row[what] for row in named} - {None})
        for name in names if len(names) > 1 else ():
            sides = [
                [row for row in named if row[what] and (row[what] == name) == is_own]
                for is_own in (True, False)
            ]
            in_own, in_rest = ({row[other] for row in side if row["tasks"]} for side in sides)
            alike = [[row for row in side if row[other] in in_own & in_rest] for side in sides]
            is_enough = all(
                _lost(part)[1] >= min(10, _lost(side)[1])
                for part, side in zip(alike, sides, strict=True)
            )
            tangled = not is_enough and None not in in_own | in_rest
            own, rest = alike if is_enough else sides
            if by_validation:  # a task that is still pending clears nobody
                rest = [
                    row | {"tasks": max(row["tasks"] - row["pending"], _lost([row])[0])}
                    for row in rest
                ]
            chance = rate_is_higher(*_lost(own), *_lost(rest)) * len(names)
            if chance < _CHANCE and not (tangled and own in told):
                told.append(own)
                yield _Suspect(what, name, own, rest, chance, tangled)


def _card(row: Tally, rows: list[Tally]) -> str | None:
    twins = {other["gpu_index"] for other in rows if other["gpu"] == row["gpu"]} - {None}
    if row["gpu"] and len(twins) < 2:
        return str(row["gpu"])
    return (
        None
        if row["gpu_index"] is None
        else f"{row['gpu'] or row['resource'] or 'GPU'} (device {row['gpu_index']})"
    )


def _version(row: Tally) -> str | None:
    return label("version", (row["version"], row["plan_class"])) if row["version"] else None


def _lost(rows: list[Tally]) -> tuple[int, int]:
    return sum(row["errors"] + row["invalid"] + row["stalls"] for row in rows), sum(
        row["tasks"] for row in rows
    )


def _addresses(db: Connection, own: list[Tally]) -> set[str]:
    query = "SELECT min(pci_address) FROM gpus WHERE host = ? AND name = ? HAVING count(DISTINCT pci_address) = 1"
    by_name = db.execute(query, [own[0]["host"], own[0]["gpu"]]).fetchall()
    return {row["pci_address"] for row in own if row["pci_address"]} or {
        address for (address,) in by_name
    }


def _follows(db: Connection, where: str, suspect: _Suspect, xids: list[Tally]) -> Finding:
    what, name, own, rest, chance, tangled = suspect
    (lost, total), (others_lost, others) = _lost(own), _lost(rest)
    kinds = [
        f"{sum(row[kind] for row in own):,} {kind}"
        for kind in ("errors", "invalid", "stalls")
        if any(row[kind] for row in own)
    ]
    text = (
        f"Failures of {where} follow one {what}, {name}, beyond chance: {lost:,} of its {total:,} tasks, "
        f"against {others_lost:,} of {others:,} on the other {what}s."
    )
    if tangled:
        other = "version" if what == "card" else "card"
        text += f" But the {what}s hardly ever had the same {other}, so it could be the {other}."
    evidence = [
        f"{name}: {listing(kinds)}",
        f"the chance of so uneven a split is {max(chance, 1e-9):.1g} or less",
    ]
    advice = "Go back to the other version if you can, and tell the project."
    if what == "card":
        query = "SELECT max(temperature_c) FROM readings WHERE host = ? AND list_contains(?::VARCHAR[], card)"
        logged = db.execute(query, [own[0]["host"], list(_addresses(db, own))]).fetchall()[0][0]
        hottest = max((row["hottest"] for row in own if row["hottest"]), default=logged)
        advice = (
            "Swap the cards between slots: if the failures move with this one, "
            "undo any overclock, then replace it."
        )
        if hottest is None:
            text += " Its temperature is not on record."
        elif hottest < _HOT_C:
            text += f" Temperature does not explain them: it reached at most {hottest:.0f} C."
        else:
            text += f" It reached {hottest:.0f} C, which is hot enough to be the cause."
            advice = "Clean the card, and improve its cooling or lower its power limit."
        text += f" The driver logged {listing([_xid(xid) for xid in xids])}." if xids else ""
    return Finding(
        "device-failures", "error", text, evidence + [_xid_lines(xid) for xid in xids], advice, lost
    )


def _xid(xid: Tally) -> str:
    row = codes.meaning_of(xid["code"], "xid")
    return f"Xid {xid['code']}" + (f" ({row['meaning']})" if row else "")


def _xid_lines(xid: Tally) -> str:
    last = f", the last at {xid['last']:%Y-%m-%d %H:%M} UTC" if xid["last"] else ""
    return f"{count(xid['lines'], 'line')} of Xid {xid['code']} for {xid['pci_address']}{last}"
