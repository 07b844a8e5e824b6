"""A second locustfile, through which Shakedown learns of each request. Locust's own figures span ten seconds."""

import os
import random
import time
from typing import Any

from locust import events
from locust.clients import HttpSession
from locust.contrib.fasthttp import FastHttpSession
from locust.env import Environment

TIMEOUT = float(os.environ["SHAKEDOWN_TIMEOUT"])
random.seed(int(os.environ["SHAKEDOWN_SEED"]))

ended: list[tuple[float, float, str | None]] = []
waiting: dict[object, float] = {}


def insist(owner: type, method: str, **settings: float) -> None:
    """Makes every call of a method take these settings."""
    original = getattr(owner, method)
    setattr(owner, method, lambda *arguments, **keywords: original(*arguments, **keywords | settings))


def watch(session: type[HttpSession | FastHttpSession]) -> None:
    """Keeps each request of such a session in `waiting` while it lasts."""
    original: Any = session.request

    def request(*arguments: object, **keywords: object) -> object:
        key = object()
        waiting[key] = time.time()
        try:
            return original(*arguments, **keywords)
        finally:
            del waiting[key]

    setattr(session, request.__name__, request)


def note(response_time: float | None, exception: object = None, response: object = None, **_: object) -> None:
    """An exception's text may quote a URL or a reply, so only the status or its type is told."""
    seconds = (response_time or 0) / 1000
    status = getattr(response, "status_code", None)
    cause = f"the status {status}" if status else type(exception).__name__
    ended.append((time.time() - seconds, seconds, cause if exception else None))


def serve(environment: Environment, **_: object) -> None:
    def report() -> dict[str, object]:
        news, ended[:] = ended[:], []
        cpu = environment.runner.current_cpu_usage if environment.runner else 0
        return {"now": time.time(), "ended": news, "waiting": list(waiting.values()), "cpu": cpu}

    if environment.web_ui and environment.web_ui.app:
        environment.web_ui.app.add_url_rule("/shakedown", view_func=report)


insist(HttpSession, "request", timeout=TIMEOUT)
insist(FastHttpSession, "__init__", network_timeout=TIMEOUT, connection_timeout=TIMEOUT)
watch(HttpSession)
watch(FastHttpSession)
events.request.add_listener(note)  # type: ignore[no-untyped-call]
events.init.add_listener(serve)  # type: ignore[no-untyped-call]
