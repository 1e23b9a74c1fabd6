"""Mends moto's Lambda, CloudWatch Logs, ECS, Step Functions and Application Auto Scaling."""

import json
from typing import Any

from moto.core.responses import ActionResult
from moto.core.utils import camelcase_to_underscores

from patching import Json, add, add_tagging, refusal, wrap

# Lambda gives these members of a function back as they were last written. moto drops them, at least in an update.
FUNCTION_MEMBERS = (
    "Architectures",
    "DeadLetterConfig",
    "EphemeralStorage",
    "FileSystemConfigs",
    "KMSKeyArn",
    "LoggingConfig",
    "TracingConfig",
)
# The same holds for these members of an ECS service.
SERVICE_MEMBERS = (
    "capacityProviderStrategy",
    "enableECSManagedTags",
    "enableExecuteCommand",
    "healthCheckGracePeriodSeconds",
    "placementConstraints",
    "placementStrategy",
)


def awslambda() -> None:
    from moto.awslambda.exceptions import LambdaClientError
    from moto.awslambda.models import ImageConfig, LambdaBackend, LambdaFunction

    @wrap(LambdaBackend, "add_permission")
    def refuse_a_second_statement_of_one_id(add: Any, self: Any, function: str, qualifier: str, raw: str) -> Any:
        own = json.loads(raw).get("StatementId")
        if any(it.get("Sid") == own for it in self.get_function(function, qualifier).policy.statements):
            raise LambdaClientError("ResourceConflictException", f"the statement id {own} already exists")
        return add(self, function, qualifier, raw)

    def keep(function: Any, request: Json) -> None:
        # A published version starts as a copy, so the map is replaced and never changed.
        function.kept = getattr(function, "kept", {}) | {it: request[it] for it in FUNCTION_MEMBERS if it in request}
        if "ImageConfig" in request:
            function.image_config = ImageConfig(request["ImageConfig"])

    @wrap(LambdaFunction, "__init__")
    def keep_what_is_created(initialise: Any, self: Any, account_id: str, spec: Json, *rest: Any, **named: Any) -> None:
        initialise(self, account_id, spec, *rest, **named)
        keep(self, spec)

    @wrap(LambdaFunction, "update_configuration", "update_function_code")
    def keep_what_is_updated(update: Any, self: Any, request: Json) -> Any:
        update(self, request)
        keep(self, request)
        return self.get_configuration()

    @wrap(LambdaFunction, "get_configuration")
    def give_back_what_was_kept(get: Any, self: Any, on_create: bool = False) -> Any:
        configuration = get(self, on_create) | self.kept
        if not any(self.image_config.response().values()):
            configuration.pop("ImageConfigResponse", None)
        if "LoggingConfig" in configuration:
            group = {"LogFormat": "Text", "LogGroup": f"/aws/lambda/{self.function_name}"}
            configuration["LoggingConfig"] = group | configuration["LoggingConfig"]
        return configuration


def logs() -> None:
    from moto.logs.metric_filters import MetricFilters
    from moto.logs.models import LogGroup
    from moto.logs.responses import LogsResponse

    @wrap(LogsResponse, "create_log_group")
    def keep_the_class(create: Any, self: Any) -> Any:
        reply = create(self)
        self.logs_backend.groups[self._get_param("logGroupName")].group_class = self._get_param("logGroupClass")
        return reply

    @wrap(LogGroup, "to_describe_dict")
    def give_the_class(describe: Any, self: Any) -> Any:
        return describe(self) | {"logGroupClass": getattr(self, "group_class", None) or "STANDARD"}

    @wrap(MetricFilters, "add_filter")
    def replace_a_filter_of_that_name(add: Any, self: Any, name: str, pattern: str, group: str, metrics: Any) -> None:
        self.metric_filters = [
            it for it in self.metric_filters if (it["filterName"], it["logGroupName"]) != (name, group)
        ]
        add(self, name, pattern, group, metrics)


def ecs() -> None:
    from moto.ecs.responses import EC2ContainerServiceResponse

    @wrap(EC2ContainerServiceResponse, "create_service", "update_service")
    def keep_what_moto_drops(write: Any, self: Any) -> Any:
        reply = write(self)
        for member in SERVICE_MEMBERS:
            if (value := self._get_param(member)) is not None:
                setattr(reply.result["service"], camelcase_to_underscores(member), value)
        return reply


def applicationautoscaling() -> None:
    from moto.applicationautoscaling.responses import ApplicationAutoScalingResponse

    def tags_at(self: Any, arn: str) -> Any:
        for targets in self.applicationautoscaling_backend.targets.values():
            for target in targets.values():
                if target.arn == arn:
                    return vars(target).setdefault("tags", {})
        raise refusal(
            "applicationautoscaling", 400, "ResourceNotFoundException", f"the scalable target {arn} does not exist"
        )

    add_tagging(ApplicationAutoScalingResponse, lambda it: tags_at(it, it._get_param("ResourceARN")), "Tags", "TagKeys")

    @wrap(ApplicationAutoScalingResponse, "register_scalable_target")
    def keep_the_tags(register: Any, self: Any) -> Any:
        reply = register(self)
        tags_at(self, json.loads(reply)["ScalableTargetARN"]).update(self._get_param("Tags") or {})
        return reply


def stepfunctions() -> None:
    from moto.stepfunctions.responses import StepFunctionResponse

    # The provider makes both of these calls for every state machine. Its definition is not checked here.
    @add(StepFunctionResponse)
    def validate_state_machine_definition(self: Any) -> Any:
        return ActionResult({"result": "OK", "diagnostics": []})

    @add(StepFunctionResponse)
    def list_state_machine_versions(self: Any) -> Any:
        return ActionResult({"stateMachineVersions": []})
