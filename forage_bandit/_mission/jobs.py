"""What a node that serves one job after another asks of its mission."""

from dataclasses import replace
from typing import Any

from .._checks import InputError
from .events import Changed, Claim, NoBest
from .mission import Mission
from .settings import JOB, MissionSettings
from .storage.snapshot import decode


def settings_of(mission: Mission) -> MissionSettings:
    return mission._settings


def set_active(mission: Mission, active: bool) -> None:
    """While it is not active the robot stands, whatever else the mission is asked."""
    mission._pilot.tasks.active = active


def check_job(mission: Mission, parameters: dict[str, Any]) -> None:
    size = replace(mission._settings, **parameters).patch_size
    grid = mission._maps.grid
    if grid is not None and size < grid.resolution:
        raise InputError(f'hotspot_radius {size:g} is below the cell size {grid.resolution:g}')


def change_job(mission: Mission, job: dict[str, Any]) -> None:
    """Begin another kind of search, as a mission does that is loaded with other parameters.

    What holds until the next message is carried over, since that message may never come.
    """
    settings = replace(mission._settings, **job)
    if settings == mission._settings:
        return
    saved = decode(mission.save(), settings, mission._subject)
    maps = mission._maps
    pilot = mission._pilot
    takeover = mission._halts.takeover
    sensor = mission._team.sensor
    pilot.driver.stop()
    mission._settings = settings
    mission._emit(Changed({name: getattr(settings, name) for name in JOB}))
    mission._emit(NoBest())
    mission._emit(Claim())
    mission._inputs.begin_job(settings)
    mission._assemble(saved)
    mission._maps.keepout = maps.keepout
    if maps.grid is not None:
        mission._maps.offer(maps.grid)
    mission._pilot.battery = pilot.battery
    mission._pilot.tasks.active = pilot.tasks.active
    mission._halts.takeover = takeover
    mission._team.sensor = sensor
