"""The function Converter."""

from backroom.conversion.jobs import attempt

handler = attempt.handler
