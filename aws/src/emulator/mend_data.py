"""Mends moto's RDS, Glue and CloudTrail."""

from types import SimpleNamespace
from typing import Any

from moto.core.responses import ActionResult, EmptyResult
from moto.moto_api._internal import mock_random

from patching import Json, add, set_members, wrap

INSTANCE_MEMBERS = {
    "MonitoringInterval": "monitoring_interval",
    "MonitoringRoleArn": "monitoring_role_arn",
    "PerformanceInsightsKMSKeyId": "performance_insights_kms_key_id",
    "PerformanceInsightsRetentionPeriod": "performance_insights_retention_period",
}


def rds() -> None:
    from moto.rds import models
    from moto.rds.exceptions import (
        DBClusterParameterGroupNotFoundError,
        DBParameterGroupNotFoundError,
        DBSubnetGroupNotFoundError,
    )
    from moto.rds.models import (
        DBCluster,
        DBClusterParameterGroup,
        DBInstance,
        DBParameterGroup,
        DBSubnetGroup,
        RDSBackend,
    )
    from moto.rds.responses import RDSResponse

    # The provider finds an instance by this id, and moto gives every instance the same one.
    def new_resource_id() -> str:
        return f"db-{mock_random.get_random_hex(26).upper()}"

    @wrap(DBInstance, "__init__")
    def give_it_an_id_of_its_own(initialise: Any, self: Any, *arguments: Any, **named: Any) -> None:
        initialise(self, *arguments, **named)
        self.dbi_resource_id = new_resource_id()

    @wrap(RDSBackend, "create_db_instance_read_replica")
    def keep_a_replica_apart_from_its_source(create: Any, self: Any, request: Json) -> Any:
        replica = create(self, request)
        replica.dbi_resource_id, replica.monitoring_interval, replica.monitoring_role_arn = new_resource_id(), 0, None
        return replica

    # moto takes two windows that only touch for two that overlap.
    models.valid_preferred_maintenance_window = lambda *_: None

    # A list that is filtered from a placeholder can be empty, and moto needs a first subnet to find the VPC.
    @wrap(DBSubnetGroup, "__init__")
    def allow_no_subnets(
        initialise: Any, self: Any, backend: Any, name: str, text: str, subnets: Any, tags: Any
    ) -> None:
        initialise(self, backend, name, text, subnets or [SimpleNamespace(vpc_id=None)], tags)
        self._subnets = subnets

    @wrap(RDSBackend, "modify_db_subnet_group")
    def keep_the_group(modify: Any, self: Any, name: str, *rest: Any) -> Any:
        if name not in self.subnet_groups:
            raise DBSubnetGroupNotFoundError(name)
        self.subnet_groups[name] = modify(self, name, *rest)
        return self.subnet_groups[name]

    # The provider reads back only the parameters that have a source.
    def mark_as_set_by_the_user(update: Any, self: Any, parameters: list[Json]) -> None:
        update(self, [{**it, "Source": "user"} for it in parameters])

    wrap(DBParameterGroup, "update_parameters")(mark_as_set_by_the_user)
    wrap(DBClusterParameterGroup, "update_cluster_parameters")(mark_as_set_by_the_user)

    def reset(self: Any, member: str, groups: Json, missing: type[Exception]) -> Any:
        if (name := self.params[member]) not in groups:
            raise missing(name)
        if self.params.get("ResetAllParameters"):
            groups[name].parameters.clear()
        for parameter in self.params.get("Parameters", []):
            groups[name].parameters.pop(parameter["ParameterName"], None)
        return ActionResult({member: name})

    @add(RDSResponse)
    def reset_db_parameter_group(self: Any) -> Any:
        return reset(self, "DBParameterGroupName", self.backend.db_parameter_groups, DBParameterGroupNotFoundError)

    @add(RDSResponse)
    def reset_db_cluster_parameter_group(self: Any) -> Any:
        groups = self.backend.db_cluster_parameter_groups
        return reset(self, "DBClusterParameterGroupName", groups, DBClusterParameterGroupNotFoundError)

    # moto keeps a cluster's automated snapshot, whose name then stops a new cluster for the rest of that minute.
    @wrap(RDSBackend, "delete_db_cluster")
    def delete_the_automated_snapshots(delete: Any, self: Any, *arguments: Any, **named: Any) -> Any:
        cluster = delete(self, *arguments, **named)
        for name, snapshot in list(self.cluster_snapshots.items()):
            if (
                snapshot.snapshot_type == "automated"
                and snapshot.db_cluster_identifier == cluster.db_cluster_identifier
            ):
                del self.cluster_snapshots[name]
        return cluster

    # moto drops these members. A reply names the first otherwise than a request does.
    @wrap(RDSResponse, "create_db_instance", "create_db_instance_read_replica", "modify_db_instance")
    def keep_insights_and_monitoring(write: Any, self: Any) -> Any:
        reply = write(self)
        if (is_enabled := self.params.get("EnablePerformanceInsights")) is not None:
            reply.result["DBInstance"].performance_insights_enabled = is_enabled
        for member, field in INSTANCE_MEMBERS.items():
            if member in self.params:
                setattr(reply.result["DBInstance"], field, self.params[member])
        return reply

    # moto describes an empty scaling configuration where a cluster has none.
    scaling = DBCluster.scaling_configuration_info.fget
    DBCluster.scaling_configuration_info = property(lambda it: scaling(it) if it.scaling_configuration else None)


def glue() -> None:
    from moto.glue.responses import GlueResponse

    @add(GlueResponse)
    def update_crawler(self: Any) -> Any:
        set_members(self.glue_backend.get_crawler(self.parameters["Name"]), self.parameters)
        return EmptyResult()


def cloudtrail() -> None:
    from moto.cloudtrail.models import CloudTrailBackend

    @wrap(CloudTrailBackend, "start_logging", "stop_logging", "delete_trail")
    def take_an_arn_too(call: Any, self: Any, name: str) -> None:
        call(self, self.get_trail(name).trail_name)
