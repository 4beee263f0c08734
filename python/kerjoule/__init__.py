"""The energy of parts of a program, through libkerjoule."""

from kerjoule._library import Error
from kerjoule._meter import Measurement, Meter, SensorEnergy, measure
from kerjoule._regions import finish, region, work
from kerjoule._results import compare, report

__all__ = [
    "Error",
    "Measurement",
    "Meter",
    "SensorEnergy",
    "compare",
    "finish",
    "measure",
    "region",
    "report",
    "work",
]
