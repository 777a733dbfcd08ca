"""Types for values as people write them."""

from datetime import datetime, timedelta
from typing import Annotated, Any

import pendulum
from airflow.providers.common.compat.sdk import timezone  # type: ignore[attr-defined]
from pydantic import BeforeValidator, PlainValidator
from pytimeparse.timeparse import timeparse


def _duration(value: Any) -> timedelta:
    text = str(value).strip()
    seconds = float(text) if text.replace(".", "", 1).isdecimal() else timeparse(text)
    if seconds is None or seconds < 0:
        raise ValueError("must be a duration, such as 30s, 5m, 1h30m or a number of seconds")
    return timedelta(seconds=seconds)


def _moment(value: Any) -> datetime:
    try:
        moment = timezone.parse(str(value), strict=True)
    except ValueError:
        moment = None
    if not isinstance(moment, pendulum.DateTime):
        raise ValueError("must be a date, such as 2025-01-31 or 2025-01-31T06:00:00")
    return moment


Duration = Annotated[timedelta, PlainValidator(_duration)]
Moment = Annotated[datetime, PlainValidator(_moment)]
Lowercase = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)
OneOrMany = Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]
Texts = dict[str, str]
Envs = dict[str, str | None]
"""A variable set to null is left out, which lets an environment take back one of `base`."""
