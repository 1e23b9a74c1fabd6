"""Adds the updates and tags that moto's API Gateway lacks. Both versions sign alike, so moto serves them as one."""

import json
from typing import Any
from urllib.parse import unquote

from moto.core.utils import camelcase_to_underscores

from patching import Json, add, add_tagging, refusal, route, set_members, wrap

# The fields in which moto keeps these members are not named after them.
FIELDS = {
    "binaryMediaTypes": "binaryMediaTypes",
    "disableExecuteApiEndpoint": "disableExecuteApiEndpoint",
    "passthroughBehavior": "passthrough_behaviour",
}
LISTS = {"authorizationScopes", "binaryMediaTypes", "cacheKeyParameters"}


def apigateway() -> None:
    rest_apis()
    http_apis()


def typed(member: str, text: str | None, is_method: bool) -> Any:
    """A patch gives every value as a string."""
    if member in ("minimumCompressionSize", "timeoutInMillis"):
        return int(text) if text else None
    if member in ("apiKeyRequired", "disableExecuteApiEndpoint", "tlsConfig") or (
        member == "requestParameters" and is_method
    ):
        return text == "true"
    return text


def patch(model: Any, operations: list[Json]) -> None:
    """Carries out the patch operations of a request. A path names a member, or one entry of a map or a list."""
    for operation in operations:
        member, *inner = (it.replace("~1", "/").replace("~0", "~") for it in operation["path"].split("/")[1:])
        field, is_removal = FIELDS.get(member) or camelcase_to_underscores(member), operation["op"] == "remove"
        value = typed(member, operation.get("value"), hasattr(model, "authorization_type"))
        old = getattr(model, field, None)
        new: Any
        if member in LISTS:
            entry = inner[0] if inner else value
            new = [it for it in old or [] if it != entry] + ([] if is_removal else [entry])
        elif member == "endpointConfiguration" and inner[0] == "types":
            new = {**(old or {}), "types": [value]}
        elif inner:
            new = {key: it for key, it in (old or {}).items() if key != inner[0]} | (
                {} if is_removal else {inner[0]: value}
            )
        else:
            new = None if is_removal else value
        setattr(model, field, new)


def parts(response: Any) -> list[str]:
    """The segments of the request's path, or those of the ARN in it."""
    return unquote(response.path).split("::", 1)[-1].split("/")[1:]


def own_tags(model: Any) -> Any:
    model.tags = model.tags or {}
    return model.tags


def rest_apis() -> None:
    from moto.apigateway.models import RestAPI
    from moto.apigateway.responses import APIGatewayResponse

    def tags_of(self: Any) -> Any:
        match parts(self):
            case ["restapis", api]:
                return own_tags(self.backend.get_rest_api(api))
            case ["restapis", api, "stages", stage]:
                return own_tags(self.backend.get_stage(api, stage))
            case ["domainnames", name]:
                return own_tags(self.backend.get_domain_name(name))
            case ["apikeys", key]:
                return own_tags(self.backend.get_api_key(key))
            case ["usageplans", plan]:
                return own_tags(self.backend.get_usage_plan(plan))
        raise NotImplementedError(self.path)

    add_tagging(APIGatewayResponse, tags_of, "tags", "tagKeys")
    route("apigateway", APIGatewayResponse, "/tags/<path:arn>")

    # moto's own patching garbles media types, and reads the string "false" as true.
    RestAPI.apply_patch_operations = patch

    @wrap(APIGatewayResponse, "create_rest_api")
    def keep_the_media_types(create: Any, self: Any) -> Any:
        status, headers, body = create(self)
        if status != 200 or not (types := self._get_param("binaryMediaTypes")):
            return status, headers, body
        api = self.backend.get_rest_api(json.loads(body)["id"])
        api.binaryMediaTypes = types
        return status, headers, json.dumps(api.to_dict())

    @wrap(RestAPI, "get_deployment")
    def refuse_a_missing_deployment(get: Any, self: Any, deployment: str) -> Any:
        if deployment not in self.deployments:
            raise refusal("apigateway", 404, "NotFoundException", f"the deployment {deployment} does not exist")
        return get(self, deployment)

    def updated(model: Any, self: Any) -> str:
        patch(model, self._get_param("patchOperations") or [])
        return json.dumps(model.to_json() if hasattr(model, "to_json") else model.to_dict())

    @add(APIGatewayResponse)
    def update_resource(self: Any) -> str:
        return updated(self.backend.get_resource(*parts(self)[1::2]), self)

    @add(APIGatewayResponse)
    def update_method(self: Any) -> str:
        return updated(self.backend.get_method(*parts(self)[1::2]), self)

    @add(APIGatewayResponse)
    def update_integration(self: Any) -> str:
        if not (integration := self.backend.get_integration(*parts(self)[1::2])):
            raise refusal("apigateway", 404, "NotFoundException", "the method has no integration")
        return updated(integration, self)

    @add(APIGatewayResponse)
    def update_deployment(self: Any) -> str:
        return updated(self.backend.get_deployment(*parts(self)[1::2]), self)

    @add(APIGatewayResponse)
    def update_domain_name(self: Any) -> str:
        return updated(self.backend.get_domain_name(parts(self)[1]), self)


def http_apis() -> None:
    from moto.apigatewayv2.models import DomainName
    from moto.apigatewayv2.responses import ApiGatewayV2Response

    # moto keeps the tags of a stage or a domain on the object, and all others under their ARN.
    def tags_of(self: Any) -> Any:
        backend = self.apigatewayv2_backend
        match parts(self):
            case ["apis", api, "stages", stage]:
                return own_tags(backend.get_stage(api, stage))
            case ["domainnames", name]:
                return own_tags(backend.get_domain_name(name))
        return backend.tagger.tags.setdefault(unquote(self.path.split("/tags/")[1]), {})

    add_tagging(ApiGatewayV2Response, tags_of, "tags", "tagKeys")
    route("apigateway", ApiGatewayV2Response, "/v2/tags/<path:arn>")

    @wrap(DomainName, "to_json")
    def make_the_domain_available(to_json: Any, self: Any) -> Any:
        target = {"apiGatewayDomainName": f"d-{self.domain_name}.amazonaws.com", "hostedZoneId": "Z0000000000000"}
        given = self.domain_name_configurations
        configurations = [{"ipAddressType": "ipv4", **it, **target, "domainNameStatus": "AVAILABLE"} for it in given]
        mended = {
            "domainNameConfigurations": configurations,
            "mutualTlsAuthentication": self.mutual_tls_authentication or None,
        }
        return {**to_json(self), **mended, "routingMode": "API_MAPPING_ONLY"}

    def updated(model: Any, self: Any) -> str:
        set_members(model, json.loads(self.body))
        return json.dumps(model.to_json())

    @add(ApiGatewayV2Response)
    def update_stage(self: Any) -> str:
        return updated(self.apigatewayv2_backend.get_stage(*parts(self)[2::2]), self)

    @add(ApiGatewayV2Response)
    def update_domain_name(self: Any) -> str:
        return updated(self.apigatewayv2_backend.get_domain_name(parts(self)[2]), self)

    @add(ApiGatewayV2Response)
    def update_api_mapping(self: Any) -> str:
        domain, mapping = parts(self)[2::2]
        return updated(self.apigatewayv2_backend.get_api_mapping(mapping, domain), self)
