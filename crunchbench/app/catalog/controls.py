"""Tune, the data, and the settings."""

from . import Catalog, Page, Part

CATALOG = Catalog(
    pages={
        "tune": Page("Tune", place=50, is_in_example=False),
        "data": Page("Data", place=60),
        "computers": Page("Data"),
        "notes": Page("Data"),
        "settings": Page("Settings", place=70, is_in_example=False),
    },
    parts={
        "host-names": Part("lists.host_names"),
        "imports": Part("lists.imports"),
        "hosts": Part("lists.hosts"),
        "notes": Part("lists.notes"),
        "gpu-apps": Part("lists.gpu_apps"),
    },
    live={"activity", "outcome", "unread", "recording", "clients", "trial"},
)
