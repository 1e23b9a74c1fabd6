"""Mends moto's CloudFront. Most of its objects are a configuration in XML, which is read back as it was written."""

import base64
from typing import Any, NamedTuple

import xmltodict

from patching import Json, add, refusal, route, wrap

Reply = tuple[int, dict[str, Any], str]
MODIFIED = "2026-01-01T00:00:00Z"


class Kind(NamedTuple):
    """A kind of object that moto lacks."""

    name: str
    path: str

    @property
    def config(self) -> str:
        return f"{self.name}Config"


POLICIES = (
    Kind("CachePolicy", "cache-policy"),
    Kind("OriginRequestPolicy", "origin-request-policy"),
    Kind("ResponseHeadersPolicy", "response-headers-policy"),
)
# The provider takes these members of a distribution for granted, because CloudFront fills them in.
DISTRIBUTION_DEFAULTS = {"OriginGroups": {"Quantity": "0"}, "Aliases": {"Quantity": "0"}}


def reply(status: int, etag: str, document: Json) -> Reply:
    return status, {"status": status, "ETag": etag}, xmltodict.unparse(document)


def parsed(body: str) -> Any:
    """The content of a request's root element."""
    [content] = xmltodict.parse(body, xml_attribs=False).values()
    return content


def held(response: Any, kind: str) -> Any:
    return vars(response.backend).setdefault(f"all_{kind}", {})


def check_version(response: Any, etag: str) -> None:
    if response.headers.get("If-Match") != etag:
        raise refusal("cloudfront", 412, "PreconditionFailed", "the object has changed since it was read")


def check_unused(response: Any, kind: str, reference: str) -> None:
    if any(f"'{reference}'" in str(it.as_written) for it in response.backend.distributions.values()):
        raise refusal("cloudfront", 409, f"{kind}InUse", f"a distribution uses {reference}")


def cloudfront() -> None:
    distributions()
    functions()
    for kind in POLICIES:
        policies(kind)


def distributions() -> None:
    from moto.cloudfront.models import Distribution
    from moto.cloudfront.responses import CloudFrontResponse

    @wrap(Distribution, "__init__")
    def give_the_arn_its_empty_region(initialise: Any, self: Any, *arguments: Any) -> None:
        initialise(self, *arguments)
        self.arn = self.arn.replace(":cloudfront:", ":cloudfront::")

    @wrap(CloudFrontResponse, "create_distribution", "update_distribution", "get_distribution")
    def give_the_configuration_as_written(call: Any, self: Any) -> Reply:
        status, headers, body = call(self)
        content = parsed(body)
        distribution = self.backend.distributions[content["Id"]]
        if self.method != "GET":
            written = parsed(self.body)
            distribution.as_written = {**DISTRIBUTION_DEFAULTS, **written.get("DistributionConfig", written)}
        return (
            status,
            headers,
            xmltodict.unparse({"Distribution": {**content, "DistributionConfig": distribution.as_written}}),
        )

    @wrap(CloudFrontResponse, "get_distribution_config")
    def give_just_the_configuration(_: Any, self: Any) -> Reply:
        distribution, etag = self.backend.get_distribution(self.path.split("/")[-2])
        return reply(200, etag, {"DistributionConfig": distribution.as_written})


def policies(kind: Kind) -> None:
    from moto.cloudfront.models import random_id
    from moto.cloudfront.responses import CloudFrontResponse
    from moto.moto_api._internal import mock_random

    def find(self: Any) -> Any:
        if (own := self.path.split("/")[3]) not in held(self, kind.name):
            raise refusal("cloudfront", 404, f"NoSuch{kind.name}", f"the policy {own} does not exist")
        return held(self, kind.name)[own]

    def write(self: Any, status: int, own: str) -> Reply:
        config, every = parsed(self.body), held(self, kind.name)
        if any(it[kind.config]["Name"] == config["Name"] and it["Id"] != own for it in every.values()):
            raise refusal(
                "cloudfront", 409, f"{kind.name}AlreadyExists", f"a policy named {config['Name']} already exists"
            )
        every[own] = {"Id": own, "LastModifiedTime": MODIFIED, kind.config: config, "ETag": random_id()}
        return reply(status, every[own]["ETag"], {kind.name: every[own]})

    def create(self: Any) -> Reply:
        return write(self, 201, str(mock_random.uuid4()))

    def get(self: Any) -> Reply:
        return reply(200, find(self)["ETag"], {kind.name: find(self)})

    def update(self: Any) -> Reply:
        check_version(self, find(self)["ETag"])
        return write(self, 200, find(self)["Id"])

    def delete(self: Any) -> Reply:
        check_version(self, find(self)["ETag"])
        check_unused(self, kind.name, find(self)["Id"])
        del held(self, kind.name)[find(self)["Id"]]
        return 204, {"status": 204}, ""

    route("cloudfront", CloudFrontResponse, f"/2020-05-31/{kind.path}$", f"/2020-05-31/{kind.path}/(?P<id>[^/]+)$")
    for method in (create, get, update, delete):
        setattr(CloudFrontResponse, f"{method.__name__}_{kind.path.replace('-', '_')}", method)


def functions() -> None:
    """A function has two stages. A write goes to DEVELOPMENT, and publishing copies that to LIVE."""
    from moto.cloudfront.models import random_id
    from moto.cloudfront.responses import CloudFrontResponse

    def find(self: Any) -> Any:
        name, stage = self.path.split("/")[3], self.querystring.get("Stage", ["DEVELOPMENT"])[0]
        if (name, stage) not in held(self, "Function"):
            raise refusal(
                "cloudfront", 404, "NoSuchFunctionExists", f"the function {name} does not exist in the stage {stage}"
            )
        return held(self, "Function")[name, stage]

    def arn_of(self: Any, name: str) -> str:
        return f"arn:{self.partition}:cloudfront::{self.current_account}:function/{name}"

    def write(self: Any, name: str, stage: str, source: Json) -> Json:
        times = {"CreatedTime": MODIFIED, "LastModifiedTime": MODIFIED}
        metadata = {"FunctionARN": arn_of(self, name), "Stage": stage, **times}
        function = {"Status": "UNASSOCIATED", "ETag": random_id(), **source, "Name": name, "FunctionMetadata": metadata}
        held(self, "Function")[name, stage] = function
        return function

    def summary(status: int, function: Json) -> Reply:
        return reply(status, function["ETag"], {"FunctionSummary": function})

    @add(CloudFrontResponse)
    def create_function(self: Any) -> Reply:
        request = parsed(self.body)
        if ((name := request["Name"]), "DEVELOPMENT") in held(self, "Function"):
            raise refusal("cloudfront", 409, "FunctionAlreadyExists", f"the function {name} already exists")
        tags = ((request.pop("Tags", None) or {}).get("Items") or {}).get("Tag", [])
        self.backend.tag_resource(arn_of(self, name), tags if isinstance(tags, list) else [tags])
        return summary(201, write(self, name, "DEVELOPMENT", request))

    @add(CloudFrontResponse)
    def describe_function(self: Any) -> Reply:
        return summary(200, find(self))

    @add(CloudFrontResponse)
    def get_function(self: Any) -> Any:
        return 200, {"ETag": find(self)["ETag"]}, base64.b64decode(find(self)["FunctionCode"])

    @add(CloudFrontResponse)
    def update_function(self: Any) -> Reply:
        check_version(self, find(self)["ETag"])
        function = write(self, find(self)["Name"], "DEVELOPMENT", parsed(self.body))
        # The service's model spells this header so, and the provider publishes with its value.
        return 200, {"ETtag": function["ETag"]}, summary(200, function)[2]

    @add(CloudFrontResponse)
    def publish_function(self: Any) -> Reply:
        check_version(self, find(self)["ETag"])
        return summary(200, write(self, find(self)["Name"], "LIVE", find(self)))

    @add(CloudFrontResponse)
    def delete_function(self: Any) -> Reply:
        name = find(self)["Name"]
        check_version(self, find(self)["ETag"])
        check_unused(self, "Function", arn_of(self, name))
        self.backend.tagger.delete_all_tags_for_resource(arn_of(self, name))
        for stage in ("DEVELOPMENT", "LIVE"):
            held(self, "Function").pop((name, stage), None)
        return 204, {"status": 204}, ""

    one = "/2020-05-31/function/(?P<name>[^/]+)"
    route("cloudfront", CloudFrontResponse, "/2020-05-31/function$", f"{one}$", f"{one}/describe$", f"{one}/publish$")
