"""Fixtures for a computer whose cards are made up. conftest.py offers them to every test."""

from types import SimpleNamespace

import pynvml
import pytest

from crunchbench.collector.hardware import pci_names, probe


def fails(code):
    def call(*_):
        raise pynvml.NVMLError(code)

    return call


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """One with no cards."""
    monkeypatch.setenv("CRUNCHBENCH_SYSFS", str(tmp_path / "sys"))
    monkeypatch.setattr(pynvml, "nvmlInit", fails(pynvml.NVML_ERROR_LIBRARY_NOT_FOUND))
    monkeypatch.setattr(probe, "_cpu", lambda: "Some CPU")
    monkeypatch.setattr(pci_names, "model", lambda *_: None)


@pytest.fixture
def nvidia(machine, monkeypatch):
    """A card that is idle until `busy` is set."""
    card = SimpleNamespace(busy=False)
    for name in dir(pynvml):
        if name.startswith("nvmlDeviceGet"):
            monkeypatch.setattr(pynvml, name, fails(pynvml.NVML_ERROR_NOT_SUPPORTED))
    answers = {
        "Init": lambda: None,
        "Shutdown": lambda: None,
        "SystemGetDriverVersion": lambda: "550.54.14",
        "DeviceGetCount": lambda: 1,
        "DeviceGetHandleByIndex": lambda index: index,
        "DeviceGetName": lambda _: "NVIDIA GeForce GTX 1660",
        "DeviceGetPciInfo": lambda _: SimpleNamespace(domain=0, bus=10, device=0),
        "DeviceGetUtilizationRates": lambda _: SimpleNamespace(gpu=95 * card.busy),
        "DeviceGetCurrPcieLinkGeneration": lambda _: 3 if card.busy else 1,
        "DeviceGetCurrPcieLinkWidth": lambda _: 4,
    }
    for name, answer in answers.items():
        monkeypatch.setattr(pynvml, f"nvml{name}", answer)
    return card
