"""Adds to moto's ElastiCache its parameter groups, and the updates and deletions that it lacks."""

import re
from typing import Any

from moto.core.responses import ActionResult, EmptyResult

from patching import Json, add, refusal, set_members, wrap


def elasticache() -> None:
    subnet_groups()
    parameter_groups()
    replication_groups()


def is_used(backend: Any, field: str, name: str) -> bool:
    users = [*backend.replication_groups.values(), *backend.cache_clusters.values()]
    return any(getattr(it, field) == name and getattr(it, "cache_cluster_status", "") != "deleting" for it in users)


def subnet_groups() -> None:
    from moto.elasticache.models import CacheSubnetGroup
    from moto.elasticache.responses import ElastiCacheResponse

    @add(ElastiCacheResponse)
    def modify_cache_subnet_group(self: Any) -> Any:
        backend, name = self.elasticache_backend, self.params["CacheSubnetGroupName"]
        [old] = backend.describe_cache_subnet_groups(name)
        description = self.params.get("CacheSubnetGroupDescription", old.cache_subnet_group_description)
        subnets = self.params.get("SubnetIds", old.subnet_ids)
        new = CacheSubnetGroup(backend.account_id, backend.region_name, name, description, subnets, old.tags)
        backend.cache_subnet_groups[name] = new
        return ActionResult({"CacheSubnetGroup": new})

    @add(ElastiCacheResponse)
    def delete_cache_subnet_group(self: Any) -> Any:
        backend, name = self.elasticache_backend, self.params["CacheSubnetGroupName"]
        [group] = backend.describe_cache_subnet_groups(name)
        if is_used(backend, "cache_subnet_group_name", name):
            raise refusal("elasticache", 400, "CacheSubnetGroupInUse", f"the subnet group {name} is in use")
        backend.tagging_service.delete_all_tags_for_resource(group.arn)
        del backend.cache_subnet_groups[name]
        return EmptyResult()


def parameter_groups() -> None:
    from moto.elasticache.models import ElastiCacheBackend
    from moto.elasticache.responses import ElastiCacheResponse

    @wrap(ElastiCacheBackend, "__init__")
    def hold_parameter_groups(initialise: Any, self: Any, *arguments: Any, **named: Any) -> None:
        initialise(self, *arguments, **named)
        self.parameter_groups = {}
        self.arn_regex = re.compile(self.arn_regex.pattern.replace("(cluster|", "(cluster|parametergroup|"))

    def group_of(self: Any) -> Any:
        if (name := self.params["CacheParameterGroupName"]) not in self.elasticache_backend.parameter_groups:
            raise refusal(
                "elasticache", 404, "CacheParameterGroupNotFound", f"the parameter group {name} does not exist"
            )
        return self.elasticache_backend.parameter_groups[name]

    @add(ElastiCacheResponse)
    def create_cache_parameter_group(self: Any) -> Any:
        backend, name = self.elasticache_backend, self.params["CacheParameterGroupName"]
        if name in backend.parameter_groups:
            raise refusal(
                "elasticache", 400, "CacheParameterGroupAlreadyExists", f"the parameter group {name} already exists"
            )
        arn = f"arn:{self.partition}:elasticache:{self.region}:{self.current_account}:parametergroup:{name}"
        backend.parameter_groups[name] = {**self.params, "ARN": arn, "values": {}}
        backend.add_tags_to_resource(arn, self.params.get("Tags", []))
        return ActionResult({"CacheParameterGroup": group_of(self)})

    @add(ElastiCacheResponse)
    def describe_cache_parameter_groups(self: Any) -> Any:
        every = list(self.elasticache_backend.parameter_groups.values())
        return ActionResult(
            {"CacheParameterGroups": [group_of(self)] if "CacheParameterGroupName" in self.params else every}
        )

    @add(ElastiCacheResponse)
    def describe_cache_parameters(self: Any) -> Any:
        return ActionResult({"Parameters": [{**it, "Source": "user"} for it in group_of(self)["values"].values()]})

    @add(ElastiCacheResponse)
    def modify_cache_parameter_group(self: Any) -> Any:
        group_of(self)["values"].update({it["ParameterName"]: it for it in self.params["ParameterNameValues"]})
        return ActionResult(group_of(self))

    @add(ElastiCacheResponse)
    def reset_cache_parameter_group(self: Any) -> Any:
        if self.params.get("ResetAllParameters"):
            group_of(self)["values"].clear()
        for parameter in self.params.get("ParameterNameValues", []):
            group_of(self)["values"].pop(parameter["ParameterName"], None)
        return ActionResult(group_of(self))

    @add(ElastiCacheResponse)
    def delete_cache_parameter_group(self: Any) -> Any:
        backend, name = self.elasticache_backend, group_of(self)["CacheParameterGroupName"]
        if is_used(backend, "cache_parameter_group_name", name):
            raise refusal(
                "elasticache", 400, "InvalidCacheParameterGroupState", f"the parameter group {name} is in use"
            )
        backend.tagging_service.delete_all_tags_for_resource(backend.parameter_groups.pop(name)["ARN"])
        return EmptyResult()


def member(group: Any, name: str) -> Json:
    """One cluster of a replication group. The provider reads many of the group's settings from there."""
    version = group.engine_version or "7.1"
    family = f"default.{group.engine}{version.split('.')[0]}"
    return {
        **vars(group),
        "CacheClusterId": name,
        "ARN": f"{group.arn.split(':replicationgroup:')[0]}:cluster:{name}",
        "CacheClusterStatus": "available",
        "NumCacheNodes": 1,
        "EngineVersion": version.replace("x", "2") + ".0" * (version.count(".") == 1),
        "CacheParameterGroup": {"CacheParameterGroupName": group.cache_parameter_group_name or family},
        "SecurityGroups": [{"SecurityGroupId": it, "Status": "active"} for it in group.security_group_ids or []],
    }


def replication_groups() -> None:
    from moto.elasticache.models import ElastiCacheBackend, ReplicationGroup
    from moto.elasticache.responses import ElastiCacheResponse

    # moto makes one cluster unless the number is given as that of the replicas.
    @wrap(ReplicationGroup, "_set_node_members_clusters_disabled")
    def make_every_cluster(make: Any, self: Any, **named: Any) -> None:
        make(
            self,
            **{**named, "replicas_per_node_group": named["replicas_per_node_group"] or named["num_cache_clusters"] - 1},
        )
        group = named["node_group"]
        group["reader_endpoint"] = {"address": group["reader_endpoint_address"], "port": self.port}

    @wrap(ElastiCacheBackend, "describe_cache_clusters")
    def describe_members_too(describe: Any, self: Any, cache_cluster_id: str | None = None) -> Any:
        for group in self.replication_groups.values():
            if cache_cluster_id in group.member_clusters:
                return [member(group, str(cache_cluster_id))]
        return describe(self, cache_cluster_id)

    @add(ElastiCacheResponse)
    def modify_replication_group(self: Any) -> Any:
        [group] = self.elasticache_backend.describe_replication_groups(self.params["ReplicationGroupId"])
        set_members(group, self.params, ReplicationGroupDescription="description")
        for switch, field in (("AutomaticFailoverEnabled", "automatic_failover"), ("MultiAZEnabled", "multi_az")):
            if switch in self.params:
                setattr(group, field, "enabled" if self.params[switch] else "disabled")
        return ActionResult({"ReplicationGroup": group})

    # moto leaves the group in the state "deleting" for ever.
    @wrap(ElastiCacheBackend, "delete_replication_group")
    def finish_the_deletion(delete: Any, self: Any, **named: Any) -> Any:
        group = delete(self, **named)
        self.tagging_service.delete_all_tags_for_resource(group.arn)
        return self.replication_groups.pop(group.replication_group_id)
