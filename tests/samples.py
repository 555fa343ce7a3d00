"""A small sample for every reader, and a way to run any bytes through the readers. The fuzzer starts here."""

import json
import math
from contextlib import suppress
from pathlib import Path

import hardware_samples
import site_pages
import test_batch_jobs
import test_boinctasks
from farm_files import START, log_line, result, state_file
from test_cases import BRP_RESTARTED
from test_client_files import event_log
from test_site_text import JOBS, copied
from test_stderr import FIXTURES

from crunchbench import CrunchbenchError
from crunchbench.collector import dates, job_log_lines, notes, readers
from crunchbench.collector.client.rpc import address_and_port
from crunchbench.collector.observations import JobLog, Observation
from crunchbench.collector.site.addresses import address_of
from crunchbench.collector.site.robots import Robots
from crunchbench.collector.source import Source
from crunchbench.collector.stderr.facts import examine
from crunchbench.collector.store.records import fields_of
from crunchbench.collector.tune.app_config import AppConfig
from crunchbench.collector.tune.journal import Usage
from crunchbench.collector.watch.excerpt import excerpt
from crunchbench.data import gpus

ALIAS = "shared-0123456789abcdef"
SAMPLES = [
    ("job_log", log_line(START, "PM0007_1_1_0", 900) * 3),
    ("parquet", "PAR1"),
    ("shared", f"crunchbench_share,host,name,elapsed_s\n1,{ALIAS},{ALIAS},5\n"),
    ("site_status", site_pages.status_xml(JOBS)),
    ("site_page", site_pages.classic_list(JOBS)),
    ("site_page", site_pages.classic_task(JOBS[0])),
    ("site_page", site_pages.classic_host()),
    ("site_page", site_pages.drupal_list(JOBS)),
    (
        "client_state",
        state_file(result("a_1_0", stderr="Error: &#194;&#176;") + result("a_2_0", 3, 5, 197)),
    ),
    (
        "coproc_info",
        "<coprocs><coproc_cuda><name>GTX 660</name><pci_info><bus_id>1</bus_id></pci_info></coproc_cuda></coprocs>",
    ),
    (
        "app_config",
        "<app_config><app><name>a</name><gpu_versions><gpu_usage>.5</gpu_usage></gpu_versions></app></app_config>",
    ),
    (
        "slot",
        "<app_init_data><result_name>a_0</result_name><gpu_type>ATI</gpu_type><gpu_usage>.5</gpu_usage></app_init_data>",
    ),
    ("pbs_accounting", test_batch_jobs.accounting()),
    ("qstat", test_batch_jobs.QSTAT),
    ("job_output", test_batch_jobs.output(body="Device: Intel(R) Xeon(R) CPU")),
    ("job_output", test_batch_jobs.KILL),
    (
        "boinccmd",
        "======== Tasks ========\n1) ---\n name: a_0\n WU name: a\n state: uploaded\n final elapsed time: 5\n resources: 1 NVIDIA GPU (device 0)\n",
    ),
    (
        "boinccmd",
        "task a_0:\n   project URL: x.org\n   exit status: 0\n   completed time: 25-Dec-2026 18:22:08\n",
    ),
    ("boinctasks", test_boinctasks.history(test_boinctasks.row("a_0"))),
    ("boinctasks", json.dumps([test_boinctasks.entry()])),
    ("nvidia_smi", hardware_samples.smi_report()),
    (
        "nvidia_smi",
        "<nvidia_smi_log><gpu id='0000:01:00.0'><product_name>GTX 660</product_name></gpu></nvidia_smi_log>",
    ),
    ("nvidia_smi_csv", hardware_samples.SMI_LOG),
    (
        "rocm_smi",
        '{"card0": {"Card series": "Radeon VII", "PCI Bus": "0000:03:00.0", "GPU use (%)": "97"}}',
    ),
    (
        "lspci",
        hardware_samples.lspci_device(
            "01:00.0 VGA compatible controller: NVIDIA Corporation GK106 [GeForce GTX 660]",
            (8, 4),
            (8, 16),
        ),
    ),
    (
        "clinfo",
        "Number of platforms   1\n  Device Name   GeForce GTX 660\n  Driver Version   470.1\n  Device Type   GPU\n",
    ),
    (
        "sycl_ls",
        "[opencl:gpu:0] Intel(R) OpenCL Graphics, Intel(R) Arc(TM) A770 Graphics 3.0 [23.17]\n",
    ),
    (
        "gpu_z",
        "Date , GPU Clock [MHz] , GPU Load [%] ,\n2026-03-01 12:00:00 , 1800.0 , 99 ,\n2026-03-01 12:00:01 , 1800.0 , 98 ,\n",
    ),
    ("site_text", copied(site_pages.classic_list(JOBS))),
    ("site_text", copied(site_pages.classic_task(JOBS[0]))),
    ("xid", "[  12.5] NVRM: Xid (PCI:0000:01:00): 79, pid=1, GPU has fallen off the bus.\n"),
    (
        "table",
        "name;version;run time;finished;gpu;pcie;status;concurrency\na;1,52;4:05:00;25.03.2026 14:05;GTX 660;2x4;ok;2\n",
    ),
    ("event_log", event_log("{0} [{1}] {2}", "%d-%b-%Y %H:%M:%S")),
    ("event_log", event_log("{0} | {1} | {2}", "%m/%d/%Y %I:%M:%S %p")),
    ("stderr", BRP_RESTARTED),
    *(("stderr", text) for app, (text, _) in FIXTURES.items() if app not in ("brp", "sycl")),
]


def edit_app_config(text):
    config, before = AppConfig(text, "a"), {"cuda": Usage(1, 0.2), "opencl": Usage(0.5, 1)}
    return (
        config.limits,
        config.with_share(0.33, before),
        config.with_defaults(before),
        config.lines_of_app(),
    )


# The parsers that no reader reaches, each with a sample.
PARSERS = [
    (
        lambda text: Robots.of(text).allow("http://a/results.php?a=1"),
        "User-agent: *\nDisallow: /*.php$\nCrawl-delay: 2",
    ),
    (address_of, "https://example.org:8443/de/host/12/tasks/2/0?hostid=12&offset=20"),
    (address_and_port, "[::1]:31416"),
    (
        lambda text: excerpt(text, lambda task: task.has_ended),
        state_file(result("a_1_0", stderr="x")),
    ),
    (edit_app_config, next(text for name, text in SAMPLES if name == "app_config")),
    (lambda text: dates.Calendar().read(text), "25 Mar 2026, 14:05:00 +01:00"),
    (dates.zone_named, "Europe/Berlin"),
    (lambda text: notes.checked(dict([text.partition("=")[::2]])), "pcie=3x16"),
    (lambda text: notes.checked(dict([text.partition("=")[::2]])), "version=1.52 (cuda55)"),
    (lambda text: notes.checked(dict([text.partition("=")[::2]])), "concurrency=2"),
]


def parse_all(text: str) -> int:
    """How many of those parsers took the text. The others must refuse it."""
    taken = 0
    for parser, _ in PARSERS:
        with suppress(CrunchbenchError):
            parser(text)
            taken += 1
    return taken


def read_all(path: Path) -> int:
    """Read a file as an import would, up to the database. A refusal is fine; any other exception is a bug."""
    source, found = Source(path), 0
    with suppress(CrunchbenchError):
        reader = readers.reader_for(source)
        for each in reader.read(source) if reader else ():
            found += 1
            if isinstance(each, JobLog):
                with path.open("rb") as log, path.with_name("clean").open("wb") as clean:
                    job_log_lines.rewrite(log, path.stat().st_size, 1, clean)
            elif isinstance(each, Observation):
                fields = fields_of(each)
                if "stderr" in fields:
                    fields |= vars(examine(fields["stderr"]))
                gpus.architecture(fields.get("gpu") or fields.get("name") or "")
                for name, value in fields.items():
                    assert not isinstance(value, float) or math.isfinite(value), name
                    assert not isinstance(value, int) or abs(value) < 2**62, name
                    assert not (name.endswith(("_at", "_by")) and value) or 0 < value < 1e10, name
    return found
