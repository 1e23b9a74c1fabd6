"""Mends moto's Lambda, CloudWatch Logs, ECS and Application Auto Scaling."""

import json
from typing import Any

from moto.core.exceptions import JsonRESTError

from patching import add_tagging, wrap


def awslambda() -> None:
    from moto.awslambda.exceptions import LambdaClientError
    from moto.awslambda.models import LambdaBackend

    @wrap(LambdaBackend, "add_permission")
    def refuse_a_second_statement_of_one_id(add: Any, self: Any, function: str, qualifier: str, raw: str) -> Any:
        own = json.loads(raw).get("StatementId")
        if any(it.get("Sid") == own for it in self.get_function(function, qualifier).policy.statements):
            raise LambdaClientError("ResourceConflictException", f"the statement id {own} already exists")
        return add(self, function, qualifier, raw)


def logs() -> None:
    from moto.logs.metric_filters import MetricFilters

    @wrap(MetricFilters, "add_filter")
    def replace_a_filter_of_that_name(add: Any, self: Any, name: str, pattern: str, group: str, metrics: Any) -> None:
        self.metric_filters = [it for it in self.metric_filters if (it["filterName"], it["logGroupName"]) != (name, group)]
        add(self, name, pattern, group, metrics)


def applicationautoscaling() -> None:
    from moto.applicationautoscaling.responses import ApplicationAutoScalingResponse

    def tags_at(self: Any, arn: str) -> Any:
        for targets in self.applicationautoscaling_backend.targets.values():
            for target in targets.values():
                if target.arn == arn:
                    return vars(target).setdefault("tags", {})
        raise JsonRESTError("ResourceNotFoundException", f"the scalable target {arn} does not exist")

    add_tagging(ApplicationAutoScalingResponse, lambda it: tags_at(it, it._get_param("ResourceARN")), "Tags", "TagKeys")

    @wrap(ApplicationAutoScalingResponse, "register_scalable_target")
    def keep_the_tags(register: Any, self: Any) -> Any:
        reply = register(self)
        tags_at(self, json.loads(reply)["ScalableTargetARN"]).update(self._get_param("Tags") or {})
        return reply
