import os

import pytest
from hardware_samples import SMI_LOG, facts, found_in, lspci_device, smi_report

from crunchbench.collector.observations import Card, Computer, Event, Problem, Reading
from crunchbench.collector.readers import xid
from crunchbench.collector.source import Source
from crunchbench.errors import UnreadableError

NOON = 1772366400
LINK = "pcie_gen pcie_width"
SAVED_AS = {
    "plain": str,
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "prompt": lambda text: f"me@rig:~$ the command\n{text}",
    "forum": lambda text: "\n".join(" ".join(line.split()) for line in text.split("\n")),
}


@pytest.mark.parametrize("saved", SAVED_AS.values(), ids=SAVED_AS)
def test_report_however_saved(write, saved):
    file = write("a.txt", saved(smi_report()))
    assert facts(found_in(file, Card), f"seen_at pci_address driver {LINK} under_load") == [
        (NOON, "0000:2b:00.0", "550.120", 3, 4, True)
    ]
    assert facts(found_in(file, Reading), "load power_w seconds") == [(97, 101.5, None)]


def test_looped_report_is_a_log(write):
    file = write(
        "a.txt", smi_report() + smi_report("Sun Mar  1 12:00:05 2026", gen=1, state="P8", load=30)
    )
    assert facts(found_in(file, Card), f"{LINK} under_load") == [(3, 4, True)]
    assert facts(found_in(file, Reading), "load seconds") == [(97, None), (30, 5)]


def test_xml_loads_no_entity_and_survives_a_cut(write):
    secret = write("secret", "hunter2")
    gpu = '<gpu id="00000000:2B:00.0"><product_name>&x;</product_name></gpu>'
    file = write(
        "a.xml",
        f'<!DOCTYPE a [<!ENTITY x SYSTEM "{secret.as_uri()}">]>\n<nvidia_smi_log>{gpu}<gpu id="0',
    )
    assert facts(found_in(file, Card), "pci_address name") == [("0000:2b:00.0", "&x;")]
    assert "ends in the middle" in found_in(file, Problem)[0].cause


@pytest.mark.parametrize(
    "text",
    [
        SMI_LOG,
        SMI_LOG.replace(", ", ";").replace("101.50", "101,50"),
        SMI_LOG.replace(" W,", ","),
        f"```\n{SMI_LOG}```",
    ],
)
def test_log_keeps_the_loaded_link_and_its_gap(write, text):
    file = write("a.csv", text)
    assert not found_in(file, Problem)
    assert facts(found_in(file, Card), f"{LINK} under_load") == [(3, 4, True)]
    assert facts(found_in(file, Reading), "seconds power_w") == [
        (None, None),
        (5, 101.5),
        (5, 12.25),
        (None, 12.25),
    ]


def test_log_without_header_needs_columns(write):
    header, _, body = SMI_LOG.partition("\n")
    file = write("a.csv", body)
    assert found_in(file, Reading, columns=tuple(header.split(", ")))[1].power_w == 101.5
    with pytest.raises(UnreadableError, match="--columns"):
        found_in(file, Reading)
    with pytest.raises(UnreadableError, match="7 cells"):
        found_in(file, Reading, columns=("timestamp", "power.draw"))


def test_bad_row_is_named_and_the_rest_kept(write):
    file = write("a.csv", SMI_LOG + "2026/03/01 12:01:15.100, 00000000:2B")
    assert [problem.line for problem in found_in(file, Problem)] == [6]
    assert len(found_in(file, Reading)) == 4


def test_cards_that_no_column_tells_apart_are_refused(write):
    rows = [
        f"2026/03/01 12:00:0{second}.10{card}, {card * 90} %"
        for second in range(4)
        for card in range(2)
    ]
    with pytest.raises(UnreadableError, match=r"pci\.bus_id"):
        found_in(write("a.csv", "\n".join(["timestamp, utilization.gpu [%]", *rows])), Reading)


def test_gpu_z_restarted_after_a_crash_with_other_sensors(write):
    text = (
        " Date , GPU Clock [MHz] , GPU Temperature [°C] ,\n2026-03-01 12:00:00 , 1500.0 , 60.0 ,\n\0\0\0"
        " Date , GPU Temperature [°F] , GPU Clock [MHz] ,\n2026-03-01 13:00:00 , 149.0 , - ,\n"
    )
    readings = found_in(write("a.txt", text.encode("cp1252")), Reading)
    assert facts(readings, "seen_at clock_mhz temperature_c seconds") == [
        (NOON, 1500, 60, None),
        (NOON + 3600, None, 65, None),
    ]


def test_rocm_json_after_a_warning(write):
    text = 'WARNING: low power\n{"card0": {"PCI Bus": "0000:0A:00.0", "pcie clock level": "1 (8.0GT/s x8)"}}'
    assert facts(found_in(write("a", text), Card), f"pci_address {LINK}") == [
        ("0000:0a:00.0", 3, 8)
    ]
    with pytest.raises(UnreadableError, match="cut short"):
        found_in(write("b", text[:-9]), Card)


def test_lspci_leaves_out_the_hops_inside_an_arc(write):
    text = (
        lspci_device(
            "00:01.0 PCI bridge: Intel Corporation Root Port", (16, 8), (16, 16), ("01", "04")
        )
        + lspci_device(
            "01:00.0 PCI bridge: Intel Corporation Device e2ff", (16, 8), (16, 8), ("02", "04")
        )
        + lspci_device(
            "02:01.0 PCI bridge: Intel Corporation Device e2f0", (2.5, 1), (2.5, 1), ("03", "03")
        )
        + lspci_device(
            "03:00.0 VGA compatible controller: Intel Corporation G21 [Arc B580]",
            (2.5, 1),
            (2.5, 1),
        )
    )
    assert facts(found_in(write("a", text), Card), f"vendor {LINK} pcie_width_max") == [
        ("intel", 4, 8, 8)
    ]


@pytest.mark.parametrize(("chip", "link"), [("Navi 23", (None, None)), ("Ellesmere", (3, 16))])
def test_lspci_of_a_lone_amd_card_is_trusted_only_without_a_switch(write, chip, link):
    heading = f"03:00.0 VGA compatible controller [0300]: Advanced Micro Devices, Inc. [AMD/ATI] {chip} [1002:73ff]"
    assert facts(
        found_in(write("a", lspci_device(heading, (8, 16), (8, 16))), Card), f"name {LINK}"
    ) == [(chip, *link)]


def test_lspci_without_root_says_so(write):
    file = write(
        "a",
        "01:00.0 3D controller: NVIDIA Corporation Device 1234\n\tCapabilities: <access denied>\n",
    )
    assert "sudo" in found_in(file, Problem)[0].cause


def test_clinfo_lists_a_card_once_under_two_drivers(write):
    device = "  Device Name   {}\n  Device Vendor   AMD\n  Device Type   GPU\n"
    text = "Number of platforms   3\n" + "".join(
        f"  Platform Name   P\n{device.format(name)}"
        for name in ("gfx1032", "AMD Radeon RX 6600", "llvmpipe")
    )
    assert facts(found_in(write("a", text), Card), "vendor") == [("amd",)]


def test_sycl_ls(write):
    file = write(
        "a",
        "[opencl:cpu:0] OpenCL, Some CPU 3.0 [1]\n[opencl:gpu:1] Graphics, Intel(R) Arc(TM) A750 3.0 [23.1]\n"
        "[level_zero:gpu:0] Level-Zero, Intel(R) Arc(TM) A750 1.3 [1.3]\n",
    )
    assert facts(found_in(file, Card), "name driver") == [("Intel(R) Arc(TM) A750", "23.1")]
    assert found_in(file, Computer)[0].cpu == "Some CPU"


def test_xid_far_down_a_syslog_takes_its_year_from_the_file(write):
    line = "Dec 31 23:00:00 rig kernel: [ 12.5] {}\n"
    file = write(
        "syslog",
        line.format("usb 1-1: new") * 2000
        + line.format("NVRM: Xid (PCI:0000:2b:00): 79, lost") * 2,
    )
    os.utime(file, (NOON, NOON))
    assert facts(found_in(file, Event), "host seen_at code position") == [
        ("rig", 1767222000, 79, n) for n in (0, 1)
    ]


def test_journal_keeps_boincs_lines_too(write):
    text = (
        "Mar 01 12:00:00 rig boinc[7]: 01-Mar-2026 12:00:00 [---] CUDA: NVIDIA GPU 0: GeForce GTX 1660 "
        "(driver version 550.99, CUDA version 12.4, compute capability 7.5, 6144MB)\n"
        "Mar 01 12:05:00 rig kernel: NVRM: Xid (PCI:0000:2b:00): 31, fault\n"
    )
    assert {Card, Event} <= {type(each) for each in xid.read(Source(write("journal", text)))}


def test_a_link_that_drops_under_load_inside_one_log_starts_a_new_setup(db, write, query):
    header = "timestamp, name, pci.bus_id, utilization.gpu [%], pcie.link.gen.current, pcie.link.width.current\n"
    rows = (
        f"2026/03/01 12:{minute:02}:00.000, GeForce GTX 960, 00000000:01:00.0, 98 %, 3, {16 if minute < 30 else 1}\n"
        for minute in range(60)
    )
    db.import_files(write("log.csv", header + "".join(rows)))
    assert [row["pcie_width"] for row in query("FROM gpus")] == [16, 1]
