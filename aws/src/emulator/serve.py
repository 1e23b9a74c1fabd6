"""Serves moto on standard input and output: a line of JSON for each request, and one for its answer.

A snapshot is a fork. The parent waits, and when its child ends for a restore, it forks again.
The first process is the snapshot of an empty account, and each change begins with a fork of that.
"""

import base64
import collections
import contextlib
import gc
import importlib
import json
import os
import sys
from typing import Any, NoReturn
from unittest import mock

# Imports make many objects and no garbage, and collecting among them takes a third of the start.
gc.disable()

import boto3
import jmespath
from botocore.awsrequest import AWSResponse
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from moto.backends import get_backend, list_of_moto_modules
from moto.core.base_backend import BackendDict
from moto.moto_api._internal import mock_random
from moto.moto_server.werkzeug_app import DomainDispatcherApplication, create_backend_app
from werkzeug.test import Client, TestResponse

sys.path.append(os.path.dirname(__file__))
import corrections

Json = dict[str, Any]

APP = DomainDispatcherApplication(create_backend_app)
CLIENTS: dict[tuple[str, str, str], Any] = {}
CALLS: collections.Counter[str] = collections.Counter()
# A large root has many services, and a change to it calls few of them.
MOST_PRELOADED = 4


def load(service: str) -> Any:
    # A correction may add routes, which the app reads only when it is made.
    corrections.apply(service)
    return create_backend_app(service)


def call(method: str, url: str, headers: list[tuple[str, str]], body: bytes, account: str) -> TestResponse:
    scheme, _, host, *path = url.split("/", 3)
    headers = [*headers, ("x-moto-account-id", account)]
    # The client leaves out the length of an empty body, which moto's S3 insists on.
    length = {"CONTENT_LENGTH": str(len(body))}
    base = f"{scheme}//{host}"
    return Client(APP).open(
        "/" + "".join(path), base, method=method, headers=headers, data=body, environ_overrides=length
    )


def send(request: Json) -> Json:
    headers = [(name, value) for name, value in request["headers"]]
    reply = call(request["method"], request["url"], headers, base64.b64decode(request["body"]), request["account"])
    return {"status": reply.status_code, "headers": list(reply.headers), "body": base64.b64encode(reply.data).decode()}


def client(service: str, region: str, account: str) -> Any:
    def answer(request: Any, **_: Any) -> AWSResponse:
        headers = [
            (name, value.decode() if isinstance(value, bytes) else value) for name, value in request.headers.items()
        ]
        body = request.body.read() if hasattr(request.body, "read") else request.body or b""
        reply = call(request.method, request.url, headers, body, account)
        return AWSResponse(request.url, reply.status_code, dict(reply.headers), mock.Mock(stream=lambda: [reply.data]))

    if (service, region, account) not in CLIENTS:
        config = Config(retries={"total_max_attempts": 1}, s3={"addressing_style": "path"})
        made = boto3.client(service, region, endpoint_url="http://127.0.0.1", config=config)
        made.meta.events.register("before-send", answer)
        CLIENTS[service, region, account] = made
    return CLIENTS[service, region, account]


def ask(request: Json) -> Json:
    """The harness's own call. `fixed` maps moto's generators of ids to the id that each is to give."""
    # A region's first call makes its default VPC and subnets, which must not get those ids.
    if request["fixed"] and request["service"] == "ec2":
        client("ec2", request["region"], request["account"]).describe_vpcs()
    with contextlib.ExitStack() as stack:
        for generator, value in request["fixed"].items():
            stack.enter_context(mock.patch(generator, return_value=value))
        try:
            own = client(request["service"], request["region"], request["account"])
            reply = own._make_api_call(request["action"], request["with"])
        except (BotoCoreError, ClientError):
            return {}
    return {"found": jmespath.search(request["pick"], reply)}


def loaded() -> Json:
    backends = {service: get_backend(service) for service in APP.app_instances}
    places = [
        (service, account, region)
        for service, backend in backends.items()
        if isinstance(backend, BackendDict)
        for account, regions in dict.items(backend)
        for region in dict.keys(regions)
    ]
    modules = [name for name in sys.modules if name.startswith("moto.")]
    return {"modules": modules, "services": list(backends), "places": places, "clients": list(CLIENTS)}


def load_like(child: Json) -> None:
    """Spares each later child the seconds that this one spent on imports."""
    for module in child["modules"]:
        importlib.import_module(module)
    for service in child["services"]:
        if service not in APP.app_instances:
            APP.app_instances[service] = load(service)
    for key in child["clients"]:
        client(*key)


def preload(account: str, words: list[str]) -> None:
    """Loads the services that these words name, while the caller is still busy with other things."""
    services = sorted(set(words) & set(list_of_moto_modules()))
    for service in services if len(services) <= MOST_PRELOADED else []:
        # A service that cannot be loaded fails again at its first call, which reports that.
        with contextlib.suppress(Exception):
            if service not in APP.app_instances:
                APP.app_instances[service] = load(service)
            client(service, "us-east-1", account)
            # IAM has no regions, and reads all of AWS's own policies for each account.
            if service == "iam":
                get_backend(service)[account]["aws"]


def seed(call: str) -> None:
    """Makes the ids that a call is given follow from that call, so that they are the same in every order."""
    CALLS[call] += 1
    mock_random.seed(f"{call} {CALLS[call]}")


def leave(parent: int, message: Json) -> NoReturn:
    with open(parent, "w") as pipe:
        json.dump(message, pipe)
    os._exit(0)


def snapshot(parent: int | None) -> int:
    """Returns in a child, with the pipe on which that asks for a restore or for a new beginning."""
    while True:
        # A collection in the child would touch every object, and so copy every page.
        gc.freeze()
        reading, writing = os.pipe()
        child = os.fork()
        if child == 0:
            os.close(reading)
            return writing
        os.close(writing)
        with open(reading, "rb") as pipe:
            said = pipe.read()
        os.waitpid(child, 0)
        if not said:
            os._exit(0)
        message = json.loads(said)
        if message["do"] == "begin" and parent is not None:
            leave(parent, message)
        load_like(message)
        if message["do"] == "begin":
            preload(message["account"], message["words"])
        else:
            # Making a region's empty account takes time too.
            for service, account, region in message["places"]:
                get_backend(service)[account][region]


def main() -> None:
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    APP.create_app = load
    mock_random.seed(0)
    first = json.loads(sys.stdin.buffer.readline())
    preload(first["account"], first["words"])
    gc.enable()
    parent = snapshot(snapshot(None))
    print("{}", file=answers, flush=True)
    for line in sys.stdin.buffer:
        request, answer = json.loads(line), {}
        try:
            if request["do"] == "snapshot":
                parent = snapshot(parent)
            elif request["do"] in ("restore", "begin"):
                leave(parent, request | loaded())
            else:
                seed(request.get("call", line.decode()))
                answer = send(request) if request["do"] == "send" else ask(request)
        except Exception as error:
            answer = {"raised": type(error).__name__}
        print(json.dumps(answer, default=str), file=answers, flush=True)


main()
