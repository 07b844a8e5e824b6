"""A namespace on a real API server for one kill trial, in which this plays the kubelet and Chaos Mesh."""

import base64
import json
import os
import ssl
import subprocess
import threading
import time
from functools import cache
from http import HTTPStatus
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen

REPLICAS = 2
FAULTS = [
    '{ kind = "scale", service = "cart", strength = 1, duration = "2s" }',
    '{ kind = "network-delay", service = "cart", via = "chaos-mesh", trust_status = true, duration = "2s" }',
]


@cache
def login() -> tuple[str, str, ssl.SSLContext]:
    """The server of the kubeconfig that `.ci/servers` has written, its token and its certificate."""
    view = [os.environ["KUBECTL"], "config", "view", "--flatten", "--minify", "--output=json"]
    config = json.loads(subprocess.run(view, check=True, capture_output=True).stdout)
    cluster = config["clusters"][0]["cluster"]
    trust = ssl.create_default_context(cadata=base64.b64decode(cluster["certificate-authority-data"]).decode())
    return cluster["server"], config["users"][0]["user"]["token"], trust


def call(method: str, path: str, body: object = None) -> dict[str, Any]:
    """The reply, which is empty if the object is gone or has changed meanwhile."""
    server, token, trust = login()
    kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
    headers = {"Authorization": f"Bearer {token}", "Content-Type": kind}
    request = Request(server + path, None if body is None else json.dumps(body).encode(), headers, method=method)
    try:
        with urlopen(request, context=trust, timeout=60) as reply:
            return dict(json.load(reply))
    except HTTPError as error:
        if error.code in (HTTPStatus.NOT_FOUND, HTTPStatus.CONFLICT):
            return {}
        raise


class Cluster:
    def __init__(self) -> None:
        about = call("POST", "/api/v1/namespaces", {"metadata": {"generateName": "trial-"}})["metadata"]
        self.name = about["name"]
        identity = f"{call('GET', '/api/v1/namespaces/kube-system')['metadata']['uid']}+{about['uid']}"
        self.target = f'{{ kind = "kubernetes", namespace = "{self.name}", identity = "{identity}" }}'
        self.faults = FAULTS
        self.pods = f"/api/v1/namespaces/{self.name}/pods"
        self.deployments = f"/apis/apps/v1/namespaces/{self.name}/deployments"
        self.chaos = f"/apis/chaos-mesh.org/v1alpha1/namespaces/{self.name}/networkchaos"
        # The objects whose fault is on the pods. One that is deleted before it has recovered stays here.
        self.injected: set[str] = set()
        self.closed = threading.Event()
        labels = {"app": "cart"}
        pod = {"metadata": {"labels": labels}, "spec": {"containers": [{"name": "main", "image": "cart:1"}]}}
        spec = {"replicas": REPLICAS, "selector": {"matchLabels": labels}, "template": pod}
        call("POST", self.deployments, {"metadata": {"name": "cart"}, "spec": spec})
        threading.Thread(target=self.play, daemon=True).start()
        deadline = time.monotonic() + 120
        while call("GET", f"{self.deployments}/cart")["status"].get("availableReplicas") != REPLICAS:
            assert time.monotonic() < deadline, "the pods never became ready"
            time.sleep(0.3)

    def injections(self) -> set[str]:
        is_scaled = call("GET", f"{self.deployments}/cart")["spec"]["replicas"] != REPLICAS
        has_chaos = bool(self.injected or call("GET", self.chaos)["items"])
        return {what for what, is_there in [("scale-down", is_scaled), ("Chaos Mesh", has_chaos)] if is_there}

    def close(self) -> None:
        self.closed.set()
        call("DELETE", f"{self.deployments}/cart")

    def play(self) -> None:
        while not self.closed.wait(0.2):
            for pod in call("GET", f"{self.pods}?fieldSelector=status.phase=Pending")["items"]:
                self.start(pod["metadata"])
            for chaos in call("GET", self.chaos)["items"]:
                self.reconcile(chaos["metadata"], chaos["spec"], chaos.get("status"))

    def start(self, pod: dict[str, Any]) -> None:
        state = {"running": {"startedAt": pod["creationTimestamp"]}}
        image = {"image": "cart:1", "imageID": f"cart@sha256:{'0' * 64}"}
        container = {"name": "main", "restartCount": 0, "ready": True, "state": state, **image}
        ready = {"type": "Ready", "status": "True", "lastTransitionTime": pod["creationTimestamp"]}
        status = {"phase": "Running", "podIP": "192.0.2.1", "conditions": [ready], "containerStatuses": [container]}
        call("PATCH", f"{self.pods}/{pod['name']}/status", {"status": status})

    def reconcile(self, about: dict[str, Any], spec: dict[str, Any], status: dict[str, Any] | None) -> None:
        name, is_deleted = about["name"], "deletionTimestamp" in about
        is_paused = about.get("annotations", {}).get("experiment.chaos-mesh.org/pause") == "true"
        runs = not (is_deleted or is_paused)
        was_injected, desired = runs or name in self.injected, "Run" if runs else "Stop"
        if not runs:
            self.injected.discard(name)
        if is_deleted:
            call("PATCH", f"{self.chaos}/{name}", {"metadata": {"finalizers": None}})
        elif status is None or status["experiment"]["desiredPhase"] != desired:
            counts = {"injectedCount": int(was_injected), "recoveredCount": int(was_injected and not runs)}
            record = {"selectorKey": ".", "phase": "Injected" if runs else "Not Injected", **counts}
            records = [{"id": f"{self.name}/{pod}", **record} for pod in spec["selector"]["pods"][self.name]]
            status = {"experiment": {"desiredPhase": desired, "containerRecords": records}}
            patch = {"metadata": {"finalizers": ["chaos-mesh/records"]}, "status": status}
            # Chaos Mesh injects only after it has written its finalizer and the desired phase.
            if call("PATCH", f"{self.chaos}/{name}", patch) and runs:
                self.injected.add(name)
