"""Refuses a second object of one name, where AWS does and moto would overwrite the first or keep both.

Without the refusal, a create that overtakes the destroy of its predecessor would look harmless.
"""

import importlib
from collections.abc import Callable
from typing import Any, NamedTuple

from patching import refusal, wrap


class Duplicate(NamedTuple):
    """`exists` is given the arguments of `method`, which is written as `module:Class.method` below moto's package."""

    method: str
    status: int
    code: str
    exists: Callable[..., bool]


def named_in(member: str, names: Callable[[Any], Any]) -> Callable[[Any], bool]:
    """Tells whether a member of the request is among the names that are taken."""
    return lambda response: response._get_param(member) in names(response)


def has_path(backend: Any, function_id: str, parent_resource_id: str, path_part: str) -> bool:
    resources = backend.get_rest_api(function_id).resources.values()
    return any((it.parent_id, it.path_part) == (parent_resource_id, path_part) for it in resources)


def route_keys(response: Any) -> list[str]:
    return [it.route_key for it in response.apigatewayv2_backend.get_api(response.path.split("/")[-2]).routes.values()]


def has_api_mapping(response: Any) -> bool:
    own = (response.path.split("/")[-2], response._get_param("apiMappingKey", ""))
    return any(
        (it.domain_name, it.api_mapping_key) == own for it in response.apigatewayv2_backend.api_mappings.values()
    )


def has_event_source(backend: Any, spec: Any) -> bool:
    function = backend._lambdas.get_function_by_name_or_arn_with_qualifier(spec.get("FunctionName", ""))
    own = (spec.get("EventSourceArn"), function.function_arn)
    return any((it.event_source_arn, it.function_arn) == own for it in backend._event_source_mappings.values())


def has_another_table(backend: Any, route_table_id: str, gateway_id: Any = None, subnet_id: Any = None) -> bool:
    others = [it for it in backend.route_tables.values() if it.id != route_table_id]
    return any((subnet_id or gateway_id) in it.associations.values() for it in others)


def has_service(response: Any) -> bool:
    cluster = response._get_param("cluster", "default").split("/")[-1]
    service = response.ecs_backend.services.get(f"{cluster}:{response._get_param('serviceName')}")
    return service is not None and service.status != "INACTIVE"


def identity_providers(response: Any) -> Any:
    return response.backend.describe_user_pool(response._get_param("UserPoolId")).identity_providers


DUPLICATES = {
    "apigateway": [
        Duplicate("apigateway.models:APIGatewayBackend.create_resource", 409, "ConflictException", has_path),
        Duplicate(
            "apigateway.responses:APIGatewayResponse.create_domain_name",
            400,
            "BadRequestException",
            named_in("domainName", lambda it: it.backend.domain_names),
        ),
        Duplicate(
            "apigatewayv2.models:Api.create_stage",
            409,
            "ConflictException",
            lambda api, config: config["stageName"] in api.stages,
        ),
        Duplicate(
            "apigatewayv2.responses:ApiGatewayV2Response.create_route",
            409,
            "ConflictException",
            named_in("routeKey", route_keys),
        ),
        Duplicate(
            "apigatewayv2.responses:ApiGatewayV2Response.create_api_mapping", 409, "ConflictException", has_api_mapping
        ),
    ],
    "autoscaling": [
        Duplicate(
            "autoscaling.responses:AutoScalingResponse.create_auto_scaling_group",
            400,
            "AlreadyExists",
            named_in("AutoScalingGroupName", lambda it: it.autoscaling_backend.autoscaling_groups),
        ),
        Duplicate(
            "autoscaling.responses:AutoScalingResponse.create_launch_configuration",
            400,
            "AlreadyExists",
            named_in("LaunchConfigurationName", lambda it: it.autoscaling_backend.launch_configurations),
        ),
    ],
    "awslambda": [
        Duplicate(
            "awslambda.models:LambdaBackend.create_event_source_mapping",
            409,
            "ResourceConflictException",
            has_event_source,
        ),
    ],
    "cloudtrail": [
        Duplicate(
            "cloudtrail.responses:CloudTrailResponse.create_trail",
            400,
            "TrailAlreadyExistsException",
            named_in("Name", lambda it: it.cloudtrail_backend.trails),
        ),
    ],
    "cognitoidp": [
        Duplicate(
            "cognitoidp.responses:CognitoIdpResponse.create_user_pool_domain",
            400,
            "InvalidParameterException",
            named_in("Domain", lambda it: it.backend.user_pool_domains),
        ),
        Duplicate(
            "cognitoidp.responses:CognitoIdpResponse.create_identity_provider",
            400,
            "DuplicateProviderException",
            named_in("ProviderName", identity_providers),
        ),
    ],
    "ec2": [
        Duplicate(
            "ec2.models.route_tables:RouteBackend.associate_route_table",
            400,
            "Resource.AlreadyAssociated",
            has_another_table,
        ),
    ],
    "ecs": [
        Duplicate(
            "ecs.responses:EC2ContainerServiceResponse.create_service", 400, "InvalidParameterException", has_service
        ),
        Duplicate(
            "ecs.responses:EC2ContainerServiceResponse.create_capacity_provider",
            400,
            "ClientException",
            named_in("name", lambda it: it.ecs_backend.capacity_providers),
        ),
    ],
    "mq": [
        Duplicate(
            "mq.responses:MQResponse.create_broker",
            409,
            "ConflictException",
            named_in("brokerName", lambda it: [broker.name for broker in it.mq_backend.brokers.values()]),
        ),
    ],
    "rds": [
        Duplicate(
            "rds.responses:RDSResponse.create_db_subnet_group",
            400,
            "DBSubnetGroupAlreadyExists",
            lambda it: it.params["DBSubnetGroupName"] in it.backend.subnet_groups,
        ),
    ],
}


def refuse(service: str, duplicate: Duplicate) -> None:
    module, _, name = duplicate.method.partition(":")
    owner, method = name.split(".")

    @wrap(getattr(importlib.import_module(f"moto.{module}"), owner), method)
    def look_first(create: Any, *arguments: Any, **named: Any) -> Any:
        if duplicate.exists(*arguments, **named):
            raise refusal(service, duplicate.status, duplicate.code, "such an object already exists")
        return create(*arguments, **named)


def apply(service: str) -> None:
    for duplicate in DUPLICATES.get(service, []):
        refuse(service, duplicate)
