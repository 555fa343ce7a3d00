"""A simulated BOINC project with a known truth, as its server's tables.

    python benchmarks/simulated_project.py FOLDER [RESULTS [HOSTS]]

Version 1.00 is the stock app. Version 1.10, the beta, arrives halfway, and some hosts opt in.
Column names and codes are those of BOINC's db/schema.sql and db/boinc_db_types.h.
"""

import json
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd

START, DAY = 1_772_323_200, 86_400  # 1 March 2026
STOCK, BETA = 100, 110
CARDS = pd.DataFrame(
    [
        ("nvidia", "Pascal", "GeForce GTX 1060 6GB", 0.45),
        ("nvidia", "Pascal", "GeForce GTX 1080", 0.75),
        ("nvidia", "Turing", "GeForce GTX 1660", 0.6),
        ("nvidia", "Turing", "GeForce RTX 2070", 0.9),
        ("nvidia", "Ampere", "GeForce RTX 3060", 1.0),
        ("nvidia", "Ampere", "GeForce RTX 3080", 1.9),
        ("nvidia", "Ada", "GeForce RTX 4070", 1.8),
        ("nvidia", "Ada", "GeForce RTX 4090", 3.6),
        ("amd", "RDNA 2", "Radeon RX 6600", 0.7),
        ("amd", "RDNA 2", "Radeon RX 6800 XT", 1.5),
        ("amd", "RDNA 3", "Radeon RX 7900 XTX", 2.4),
    ],
    columns=["vendor", "family", "gpu", "speed"],
)
DRIVERS = {"nvidia": ["472.12", "536.23", "552.44", "572.60"], "amd": ["3570.0", "3617.0"]}
PLAN_CLASSES = ["cuda102", "opencl_ati", ""]  # for NVIDIA, AMD and the CPU


@dataclass(frozen=True)
class Failure:
    """The beta fails this often on hosts that match `where`, such as {"driver": "472.12"}."""

    where: Mapping[str, str]  # of vendor, family, gpu, driver and os
    rate: float
    invalid: bool = False  # the results are invalid, not errors


@dataclass(frozen=True)
class Design:
    """What to simulate. Spreads are standard deviations of logarithms."""

    results: int = 100_000
    hosts: int = 1_000
    seed: int = 0
    days: float = 60
    replicas: int = 2
    work_spread: float = 0.25
    growth: float = 0.0  # workunits made once the beta is out are this much larger
    noise: float = 0.03
    gain: float = 0.15  # in speed: the beta's time is the stock time / (1 + gain)
    gains: Mapping[str, float] = field(default_factory=dict)  # by family, in place of `gain`
    gain_spread: float = 0.0  # between hosts
    opt_in: float = 0.5  # the share of hosts
    opt_in_days: float = 10
    fast_first: bool = False  # fast hosts are likelier to opt in, and do so sooner
    card_changes: float = 0.0  # the share of hosts that get a faster card. `host` shows only that
    changes_at_opt_in: bool = False  # they do so as they opt in, not at a random time
    error_rate: float = 0.02  # the mean. Hosts differ widely
    invalid_rate: float = 0.005
    failures: tuple[Failure, ...] = ()
    cpu_share: float = 0.0  # of results, run by the CPU version
    anonymous: float = 0.0  # the share of hosts that run their own build
    card_column: str = "serialnum"  # or misc
    stderr: bool = False


@dataclass(frozen=True)
class Project:
    """The server's tables, and the truth that they hide."""

    tables: dict[str, pd.DataFrame]
    hosts: pd.DataFrame  # vendor, family, gpu, driver, os, gain, opted_at, changed_at, old_gpu
    tasks: pd.DataFrame  # the reported results: host, workunit, version, true gpu, elapsed_s ...

    def write(self, folder: Path, form: str = "tsv") -> Path:
        """Write each table as `mysql -B` does (tsv), or as csv or parquet."""
        folder.mkdir(parents=True, exist_ok=True)
        options = {"tsv": "(DELIMITER '\t', QUOTE '', ESCAPE '', NULLSTR 'NULL')"}.get(form, "")
        with duckdb.connect() as db:
            for name, table in self.tables.items():
                db.register("source", table)
                cells = [
                    rf"replace(replace({column}, '\', '\\'), chr(10), '\n') AS {column}"
                    if form == "tsv" and column in ("stderr_out", "misc")
                    else column
                    for column in table
                ]
                target = folder / f"{name}.{form}"
                db.execute(f"COPY (SELECT {', '.join(cells)} FROM source) TO '{target}' {options}")
        return folder


def simulate(design: Design) -> Project:
    """Simulate a project. The same design gives the same tables."""
    rng = np.random.default_rng(design.seed)
    hosts = _hosts(design, rng)
    runs = _runs(design, hosts, rng)
    made = runs.iloc[:: design.replicas]
    workunit = pd.DataFrame(
        {
            "id": made.workunit,
            "create_time": made.created,
            "appid": 1,
            "name": made.workunit_name,
            "rsc_fpops_est": 5e14,
            "min_quorum": design.replicas,
        }
    )
    versions = [
        (version, platform, plan_class)
        for version in (STOCK, BETA)
        for platform in (1, 2)
        for plan_class in PLAN_CLASSES
    ]
    app_version = pd.DataFrame(versions, columns=["version_num", "platformid", "plan_class"])
    app_version.insert(0, "id", app_version.index + 1)
    app_version = app_version.assign(appid=1, beta=(app_version.version_num == BETA).astype(int))
    tables = {
        "result": _result_table(design, runs, hosts),
        "host": _host_table(design, hosts),
        "workunit": workunit,
        "app_version": app_version,
        "app": pd.DataFrame({"id": [1], "name": "sieve", "user_friendly_name": "Prime Sieve"}),
    }
    return Project(tables, hosts, _true_tasks(runs, hosts))


def _hosts(design, rng):
    count = design.hosts
    old = rng.integers(len(CARDS), size=count)
    # A new card is a faster one of the same make, so the fastest are never replaced.
    speed, vendor = CARDS.speed.to_numpy(), CARDS.vendor.to_numpy()
    is_upgrade = (speed > speed[:, None]) & (vendor == vendor[:, None])
    changes = (rng.random(count) < design.card_changes) & is_upgrade[old].any(axis=1)
    new = np.where(changes, (is_upgrade[old] * rng.random((count, len(CARDS)))).argmax(axis=1), old)
    hosts = CARDS.iloc[new].set_axis(pd.RangeIndex(1, count + 1, name="host"))

    rank = rng.permutation(count) / count
    if design.fast_first:
        rank = np.argsort(np.argsort(-np.log(speed[old]) + rng.normal(0, 0.3, count))) / count
    opt_in_day = design.days / 2 + design.opt_in_days * rank / max(design.opt_in, 1e-9)
    opted_at = np.where(rank < design.opt_in, START + DAY * opt_in_day, np.inf)
    changed_at = START + DAY * design.days * rng.random(count)
    if design.changes_at_opt_in:
        changed_at = np.where(np.isfinite(opted_at), opted_at, changed_at)
    nvidia, amd = (rng.choice(DRIVERS[make], count) for make in ("nvidia", "amd"))
    host_gain = np.exp(rng.normal(0, design.gain_spread, count))
    card_gain = 1 + CARDS.family.map(lambda name: design.gains.get(name, design.gain)).to_numpy()
    return hosts.assign(
        driver=np.where(hosts.vendor == "nvidia", nvidia, amd),
        os=np.where(rng.random(count) < 0.7, "Windows", "Linux"),
        gain=card_gain[new] * host_gain - 1,
        old_gain=card_gain[old] * host_gain - 1,
        old_gpu=CARDS.gpu.to_numpy()[old],
        old_speed=speed[old],
        changed_at=np.where(changes, changed_at, -np.inf),
        opted_at=opted_at,
        # The server sees neither how many tasks share the card, nor how well it is fed.
        slowness=rng.choice([1, 1.7, 2.5], count, p=[0.6, 0.3, 0.1]) * rng.lognormal(0, 0.1, count),
        error_rate=design.error_rate * rng.gamma(1, 1, count),
        is_anonymous=rng.random(count) < design.anonymous,
    )


def _runs(design, hosts, rng):
    count, workunits = design.results, -(-design.results // design.replicas)
    created = np.sort(START + DAY * design.days * rng.random(workunits)).astype(np.int64)
    has_grown = created >= START + DAY * design.days / 2
    size = 1_000 * rng.lognormal(0, design.work_spread, workunits) * (1 + design.growth * has_grown)

    # Fast hosts take more work, and no host gets two replicas of one workunit.
    appetite = hosts.old_speed.to_numpy() * rng.lognormal(0, 0.5, len(hosts))
    appetite /= appetite.sum()
    chosen = rng.choice(len(hosts), (workunits, design.replicas), p=appetite)
    for replica in range(1, design.replicas):
        while (again := (chosen[:, :replica] == chosen[:, [replica]]).any(axis=1)).any():
            chosen[again, replica] = rng.choice(len(hosts), again.sum(), p=appetite)
    place = chosen.ravel()[:count]
    workunit, replica = np.divmod(np.arange(count), design.replicas)

    def of_host(values):
        return np.asarray(values)[place]

    sent = created[workunit] + rng.integers(1, 1_800, count)
    started = sent + rng.exponential(0.15 * DAY, count)
    on_cpu = rng.random(count) < design.cpu_share
    is_beta = (sent >= of_host(hosts.opted_at)) & ~on_cpu
    on_old_card = started < of_host(hosts.changed_at)
    speed = np.where(on_old_card, of_host(hosts.old_speed), of_host(hosts.speed))
    gain = np.where(on_old_card, of_host(hosts.old_gain), of_host(hosts.gain))
    elapsed = size[workunit] * of_host(hosts.slowness) * rng.lognormal(0, design.noise, count)
    elapsed /= np.where(on_cpu, 0.05, speed * (1 + gain * is_beta))

    error_rate, invalid_rate = of_host(hosts.error_rate), np.full(count, design.invalid_rate)
    for failure in design.failures:
        matches = np.all([hosts[key] == value for key, value in failure.where.items()], axis=0)
        (invalid_rate if failure.invalid else error_rate)[is_beta & of_host(matches)] = failure.rate
    failed = rng.random(count) < error_rate
    elapsed = np.where(failed, elapsed * rng.random(count) ** 3, elapsed).round(3) + 0.001
    received = (started + elapsed).astype(np.int64) + rng.integers(5, 3_600, count)
    end = START + DAY * design.days
    is_reported = received <= end
    is_good = is_reported & ~failed
    # As BOINC's sample work generator names them: the app, its own start, and a serial number.
    names = f"sv_{START}_" + pd.Series(workunit).astype(str)
    return pd.DataFrame(
        {
            "workunit": workunit + 1,
            "workunit_name": names,
            "replica": replica,
            "host": place + 1,
            "created": created[workunit],
            "sent": sent,
            "received": received,
            "is_sent": sent <= end,
            "is_reported": is_reported,
            "is_beta": is_beta,
            "on_cpu": on_cpu,
            "on_old_card": on_old_card,
            "elapsed": elapsed,
            "failed": failed,
            "invalid": is_good & (rng.random(count) < invalid_rate),
            "is_pending": is_good & (np.bincount(workunit, ~is_reported)[workunit] > 0),
        }
    )


def _result_table(design, runs, hosts):
    host = hosts[["vendor", "os", "is_anonymous", "gpu", "old_gpu"]].loc[runs.host]
    resource = np.where(runs.on_cpu, 2, host.vendor == "amd")
    version_id = 1 + 6 * runs.is_beta + 3 * (host.os == "Linux").to_numpy() + resource
    version_id = np.where(host.is_anonymous, np.array([-3, -4, -2])[resource], version_id)
    reported, failed = runs.is_reported, runs.is_reported & runs.failed
    state = np.select([~reported | runs.is_pending, failed | runs.invalid], [0, 2], 1)
    table = pd.DataFrame(
        {
            "id": runs.index + 1,
            "create_time": runs.created,
            "workunitid": runs.workunit,
            "server_state": np.select([reported, runs.is_sent], [5, 4], 2),
            "outcome": np.select([failed, reported], [3, 1], 0),
            "client_state": np.select([failed, reported], [3, 5], 0),
            "hostid": runs.host * runs.is_sent,
            "userid": runs.host * runs.is_sent,
            "report_deadline": (runs.sent + 7 * DAY) * runs.is_sent,
            "sent_time": runs.sent * runs.is_sent,
            "received_time": runs.received * reported,
            "name": runs.workunit_name + "_" + runs.replica.astype(str),
            "cpu_time": (runs.elapsed * np.where(runs.on_cpu, 0.99, 0.12)).round(3) * reported,
            "validate_state": state,
            "granted_credit": 3_000.0 * (state == 1),
            "app_version_num": np.where(runs.is_beta, BETA, STOCK) * reported,
            "appid": 1,
            "exit_status": 193 * failed,
            "mod_time": pd.to_datetime(np.where(reported, runs.received, runs.created), unit="s"),
            "elapsed_time": runs.elapsed.round(3) * reported,
            "flops_estimate": 4e11 * runs.is_sent,
            "app_version_id": version_id * runs.is_sent,
        }
    )
    if design.stderr:
        card = pd.Series(np.where(runs.on_old_card, host.old_gpu, host.gpu))
        time = table.mod_time.astype(str).str[11:]
        device = "[" + time + '][4242][INFO ] Using OpenCL device "' + card + '" by: its maker\n'
        device, finish = device.mask(runs.on_cpu, ""), time + " (4242): called boinc_finish(0)\n"
        ending = finish.mask(failed, "Error: CL_OUT_OF_RESOURCES\n")
        opening = "<core_client_version>8.2.4</core_client_version>\n<![CDATA[\n<stderr_txt>\n"
        text = opening + device + ending + "</stderr_txt>\n]]>\n"
        table.insert(13, "stderr_out", text.where(reported, ""))
    return table


def _host_table(design, hosts):
    is_nvidia = hosts.vendor == "nvidia"
    model = np.where(is_nvidia, "NVIDIA ", "AMD ") + hosts.gpu
    driver = hosts.driver.mask(is_nvidia, hosts.driver.str.replace(".", ""))
    if design.card_column == "serialnum":
        make = np.where(is_nvidia, "[BOINC|8.2.4][CUDA|", "[BOINC|8.2.4][CAL|")
        cards = make + model + "|1|8191MB|" + driver + "|300]"
    else:
        gpus = pd.DataFrame(
            {"type": hosts.vendor, "model": model, "count": 1, "ram_mb": 8191}
            | {"driver_version": driver, "opencl_version": "300"}
        ).to_dict("records")
        cards = [json.dumps({"client_version": "8.2.4", "gpus": [gpu]}, indent=4) for gpu in gpus]
    return pd.DataFrame(
        {
            "id": hosts.index,
            "create_time": START - 100 * DAY,
            "userid": hosts.index,
            "rpc_time": int(START + DAY * design.days),
            "domain_name": "private-pc-" + hosts.index.astype(str),
            design.card_column: cards,
            "last_ip_addr": "192.0.2.77",
            "p_ncpus": 16,
            "p_vendor": "AuthenticAMD",
            "p_model": "AMD Ryzen 7 5800X 8-Core Processor [Family 25 Model 33 Stepping 0]",
            "os_name": np.where(hosts.os == "Linux", "Linux Ubuntu", "Microsoft Windows 11"),
            "os_version": np.where(hosts.os == "Linux", "Ubuntu 24.04 LTS", "Core x64 Edition"),
        }
    )


def _true_tasks(runs, hosts):
    runs = runs[runs.is_reported].reset_index(drop=True)
    host = hosts[["vendor", "gpu", "old_gpu", "driver", "os"]].loc[runs.host].reset_index(drop=True)
    validation = np.select([runs.is_pending, runs.invalid], ["pending", "invalid"], "valid")
    return pd.DataFrame(
        {
            "host": runs.host,
            "workunit": runs.workunit_name,
            "version": np.where(runs.is_beta, "1.10", "1.00"),
            "resource": host.vendor.mask(runs.on_cpu, "cpu"),
            "gpu": host.gpu.mask(runs.on_old_card, host.old_gpu).mask(runs.on_cpu),
            "driver": host.driver.mask(runs.on_cpu),
            "os": host.os,
            "finished_at": pd.to_datetime(runs.received, unit="s"),
            "elapsed_s": runs.elapsed,
            "outcome": np.where(runs.failed, "error", "success"),
            "validation": pd.Series(validation).mask(runs.failed),
        }
    )


if __name__ == "__main__":
    simulate(Design(*map(int, sys.argv[2:]))).write(Path(sys.argv[1]))
