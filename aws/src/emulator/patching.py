"""The tools with which the corrections change moto's classes."""

import importlib
from collections.abc import Callable, Mapping
from typing import Any

from moto.core.exceptions import JsonRESTError, RESTError
from moto.core.responses import ActionResult
from moto.core.utils import camelcase_to_underscores

Json = dict[str, Any]
Method = Callable[..., Any]

XML_SERVICES = {"autoscaling", "cloudfront", "elasticache", "elbv2", "iam", "rds", "route53", "ses", "sns"}


def wrap(owner: type, *methods: str) -> Callable[[Method], None]:
    """Puts a function in the place of each method. The function is given that method as its first argument."""

    def replace(correction: Method) -> None:
        def around(original: Method) -> Method:
            return lambda *arguments, **named: correction(original, *arguments, **named)

        for method in methods:
            setattr(owner, method, around(getattr(owner, method)))

    return replace


def add(owner: type) -> Callable[[Method], None]:
    """Makes a function a method. moto answers the call `UpdateThing` with the method `update_thing` of a response."""
    return lambda method: setattr(owner, method.__name__, method)


def refusal(service: str, status: int, code: str, message: str) -> Exception:
    """An error in the form that the service's clients read."""
    error: Exception
    if service == "ec2":
        error = importlib.import_module("moto.ec2.exceptions").EC2ClientError(code, message)
    elif service in XML_SERVICES:
        error = RESTError(code, message, template="wrapped_single_error")
    else:
        error = JsonRESTError(code, message)
    vars(error)["code"] = status
    return error


def route(service: str, response: Any, *paths: str) -> None:
    """Sends more paths to a response class, or moves known ones to it. moto's router needs a name for every group."""
    importlib.import_module(f"moto.{service}.urls").url_paths.update({"{0}" + it: response.dispatch for it in paths})


def set_members(model: Any, request: Mapping[str, Any], **renamed: str) -> None:
    """Carries out an update. moto mostly keeps the member `TablePrefix` of a request in the field `table_prefix`."""
    for member, value in request.items():
        field = renamed.get(member) or camelcase_to_underscores(member)
        if member in renamed or field in vars(model):
            setattr(model, field, value)


def add_tagging(response: type, tags_of: Callable[[Any], dict[str, str]], tags: str, keys: str) -> None:
    """Adds the calls that set, remove and list a map of tags. `tags_of` finds the map that a request is about."""

    @add(response)
    def tag_resource(self: Any) -> Any:
        tags_of(self).update(self._get_param(tags) or {})
        return ActionResult({})

    @add(response)
    def untag_resource(self: Any) -> Any:
        own = tags_of(self)
        for key in self.querystring.get(keys) or self._get_param(keys) or []:
            own.pop(key, None)
        return ActionResult({})

    def list_tags(self: Any) -> Any:
        return ActionResult({tags: tags_of(self)})

    for name in ("list_tags_for_resource", "get_tags"):
        setattr(response, name, list_tags)
