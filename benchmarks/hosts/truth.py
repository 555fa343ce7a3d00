"""The true gain, measured by running each side of a scenario with no nuisance.

It is the change in good work a day that the change itself makes: on the same work, in the same
weather, with the same hours of running, and with all slots given to this app. Time that goes to
failed and invalid tasks is lost.
"""

from dataclasses import replace

from .machine import END, Device, Random, Task, run_device
from .simulation import Plan, Scenario, seeded


def measured_gain(scenario: Scenario, gain: float, seed: int = 0, speed: float = 1) -> float:
    """A greater `speed` gets through more tasks, so that chance matters less."""
    rng = seeded("truth", scenario.name, seed)
    plan = scenario.plan(gain, rng)

    def good_work(is_after: bool) -> float:
        devices = _on_the_bench(scenario, plan, is_after, rng)
        still_weather = [speed] * len(plan.hourly_speed)
        tasks = [task for device in devices for task in run_device(device, still_weather, rng)]
        return sum(task.work for task in tasks if task.is_good)

    return good_work(is_after=True) / good_work(is_after=False) - 1


def _on_the_bench(scenario: Scenario, plan: Plan, is_after: bool, rng: Random) -> list[Device]:
    """The devices as they are on one side of the change, never paused or short of work."""
    has_new_version = is_after and scenario.question not in ("concurrency", "gpu")

    def undisturbed(device: Device) -> Device:
        def source(now: float) -> Task:
            while True:
                task = device.source(rng.uniform(0, END))
                if task.project == plan.project and task.is_new == has_new_version:
                    return task

        slots = device.slots[is_after]
        return replace(device, source=source, slots=(slots, slots), pauses=[], droughts=[])

    def runs_the_app(device: Device) -> bool:
        times = range(0, END, END // 100)
        return any(device.source(now).project == plan.project for now in times)

    if scenario.question == "gpu":
        return [undisturbed(plan.devices[is_after])]
    return [undisturbed(device) for device in plan.devices if runs_the_app(device)]
