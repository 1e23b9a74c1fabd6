"""Mends the answers of moto's that would keep a common resource from matching its configuration, or give a wrong verdict."""

import functools
import inspect
import json
import re
from collections.abc import Callable
from typing import Any
from unittest import mock


def wrap(owner: type, method: str) -> Callable[[Callable[..., Any]], None]:
    """Puts a function in a method's place. It is given the method as its first argument."""

    def replace(correction: Callable[..., Any]) -> None:
        original = getattr(owner, method)
        setattr(owner, method, lambda *arguments, **named: correction(original, *arguments, **named))

    return replace


def ec2() -> None:
    from moto.ec2.models.elastic_network_interfaces import NetworkInterfaceBackend
    from moto.ec2.models.instances import InstanceBackend
    from moto.ec2.models.launch_templates import LaunchTemplateBackend
    from moto.ec2.models.security_groups import SecurityGroupBackend, SecurityGroupRule

    # moto gives a rule's description back only if the rule names an address range.
    SecurityGroupRule.description = property(lambda rule: (rule.ip_range or rule.source_group).get("Description"))

    @wrap(LaunchTemplateBackend, "create_launch_template")
    def keep_own_tags_out_of_the_data(create: Any, self: Any, name: str, description: str, data: Any, tags: Any) -> Any:
        data["TagSpecifications"] = [it for it in data.get("TagSpecifications", []) if it["ResourceType"] != "launch-template"]
        return create(self, name, description, data, tags)

    # The groups of an instance are those of its first network interface. moto keeps two lists, and changes only one.
    @wrap(NetworkInterfaceBackend, "modify_network_interface_attribute")
    def change_the_groups_of_the_instance(modify: Any, self: Any, eni_id: str, *rest: Any, **named: Any) -> None:
        modify(self, eni_id, *rest, **named)
        interface = self.get_network_interface(eni_id)
        if interface.instance and interface.instance.nics.get(0) is interface:
            interface.instance.security_groups = list(interface._group_set)

    @wrap(InstanceBackend, "modify_instance_security_groups")
    def change_the_groups_of_the_interface(modify: Any, self: Any, instance_id: str, groups: list[str]) -> Any:
        instance = modify(self, instance_id, groups) if groups else self.get_instance(instance_id)
        if groups and 0 in instance.nics:
            instance.nics[0]._group_set = list(instance.security_groups)
        return instance

    # In a VPC with no IPv6, moto leaves such a rule in place.
    @wrap(SecurityGroupBackend, "revoke_security_group_egress")
    def revoke_ipv6_too(revoke: Any, self: Any, *arguments: Any, **named: Any) -> None:
        given = inspect.signature(revoke).bind(self, *arguments, **named).arguments
        ranges = [it for it in given["ip_ranges"] or [] if "CidrIpv6" in it]
        revoke(self, *arguments, **named)
        group = self.get_security_group_by_name_or_id(given["group_name_or_id"], given.get("vpc_id"))
        ports = (given["from_port"], given["to_port"])
        gone = list(self._iterate_security_rules(given["ip_protocol"], group.group_id, *ports, ranges, [], [], is_egress=True))
        group.egress_rules = [rule for rule in group.egress_rules if rule not in gone]


def awslambda() -> None:
    from moto.awslambda.exceptions import LambdaClientError
    from moto.awslambda.models import LambdaBackend

    @wrap(LambdaBackend, "add_permission")
    def refuse_a_second_statement_of_one_id(add: Any, self: Any, function: str, qualifier: str, raw: str) -> Any:
        own = json.loads(raw).get("StatementId")
        if any(it.get("Sid") == own for it in self.get_function(function, qualifier).policy.statements):
            raise LambdaClientError("ResourceConflictException", f"the statement id {own} already exists")
        return add(self, function, qualifier, raw)


def kms() -> None:
    from moto.kms.exceptions import NotFoundException
    from moto.kms.models import KmsBackend
    from moto.kms.responses import KmsResponse

    # moto deletes the alias, and then breaks because it cannot find the alias to move.
    KmsBackend.update_alias = KmsBackend.create_alias

    @wrap(KmsResponse, "update_alias")
    def check_before_the_alias_is_deleted(update: Any, self: Any) -> Any:
        if not self.kms_backend.alias_exists(name := self._get_param("AliasName")):
            raise NotFoundException(f"the alias {name} does not exist")
        self._validate_cmk_id(self._get_param("TargetKeyId"))
        return update(self)


def logs() -> None:
    from moto.logs.metric_filters import MetricFilters

    @wrap(MetricFilters, "add_filter")
    def replace_a_filter_of_that_name(add: Any, self: Any, name: str, pattern: str, group: str, metrics: Any) -> None:
        self.metric_filters = [it for it in self.metric_filters if (it["filterName"], it["logGroupName"]) != (name, group)]
        add(self, name, pattern, group, metrics)


RecordKey = tuple[str, str, str | None]


def rivalry(new: RecordKey, held: set[RecordKey]) -> str | None:
    """Why Route 53 allows no such record beside the others of its name. A key is a name, a type and a set identifier."""
    name, kind, identifier = new
    for _, its_kind, its_identifier in sorted((it for it in held if it[0] == name), key=str):
        if its_kind != kind and "CNAME" in (kind, its_kind):
            return f"the {kind} record {name} conflicts with the {its_kind} record of that name"
        if its_kind == kind and (identifier is None) != (its_identifier is None):
            return f"the {kind} record {name} conflicts with one of that name and type that has another routing policy"
    return None


def route53() -> None:
    from moto.route53.exceptions import ResourceRecordAlreadyExists, Route53ClientError
    from moto.route53.models import Route53Backend

    def key_of(record: Any) -> RecordKey:
        return (record.name.rstrip(".").lower(), record.type_, record.set_identifier)

    # moto refuses a create only if it has seen the very same one, and then even if that record has gone.
    @wrap(Route53Backend, "change_resource_record_sets")
    def refuse_just_what_a_record_is_in_the_way_of(change: Any, self: Any, zone_id: str, changes: Any) -> None:
        zone = self.get_hosted_zone(zone_id)
        held, deleted = {key_of(it) for it in zone.rrsets}, []
        for action, record in ((it["Action"], it["ResourceRecordSet"]) for it in changes):
            key = (record["Name"].rstrip(".").lower(), record["Type"], record.get("SetIdentifier"))
            if action == "DELETE":
                held.discard(key)
                deleted += [key] if key[2] is not None else []
            elif action == "CREATE" and key in held:
                raise ResourceRecordAlreadyExists(name=f"{key[0]}.", _type=key[1])
            elif why := rivalry(key, held):
                raise Route53ClientError("InvalidChangeBatch", why)
            else:
                held.add(key)

        # moto would delete every record that has this set identifier, whatever its name.
        def delete_just_the_next(_: str) -> None:
            gone = deleted.pop(0)
            zone.rrsets = [it for it in zone.rrsets if key_of(it) != gone]

        with mock.patch.multiple(zone, get_record_sets=lambda **_: [], delete_rrset_by_id=delete_just_the_next):
            change(self, zone_id, changes)


def s3() -> None:
    import xmltodict
    from moto.s3.responses import S3Response

    @wrap(S3Response, "_bucket_response_put")
    def keep_the_tags_of_a_new_bucket(put: Any, self: Any, request: Any, bucket: str, query: Any) -> Any:
        reply = put(self, request, bucket, query)
        given = xmltodict.parse(self.body, force_list=["Tag"]).get("CreateBucketConfiguration") if not query and self.body else None
        if given and given.get("Tags"):
            self.backend.put_bucket_tagging(bucket, {it["Key"]: it["Value"] or "" for it in given["Tags"]["Tag"]})
        return reply


def sqs() -> None:
    from moto.sqs.models import Queue, SQSBackend

    @wrap(Queue, "_set_attributes")
    def keep_a_policy_that_is_not_named(set_them: Any, self: Any, attributes: Any, *rest: Any) -> None:
        set_them(self, {"Policy": getattr(self, "policy", None), **attributes}, *rest)

    @wrap(SQSBackend, "get_queue_attributes")
    def give_the_attributes_that_were_set(get: Any, self: Any, queue: str, names: list[str]) -> Any:
        lacked = {"RedriveAllowPolicy": "redrive_allow_policy", "SqsManagedSseEnabled": "sqs_managed_sse_enabled"}
        found = get(self, queue, [name for name in names or [] if name not in lacked])
        for name, field in lacked.items():
            if {name, "All"} & set(names or []) and (value := getattr(self.get_queue(queue), field, None)):
                found[name] = value
        if found.get("RedrivePolicy"):
            found["RedrivePolicy"] = json.dumps(json.loads(found["RedrivePolicy"]), separators=(",", ":"))
        return found


def ssm() -> None:
    from moto.ssm.models import Parameter, ParameterDict

    @wrap(ParameterDict, "_check_loading_status")
    def publish_node_images(check: Any, self: Any, key: str) -> None:
        check(self, key)
        if re.match("/aws/service/(eks|bottlerocket|ami-windows-latest)/", key or "") and not dict.__contains__(self, key):
            value = "ami-12c6146b" if key.endswith("image_id") else "1.0.0-20260101"
            made = Parameter(self.account_id, key, value, "String", None, None, None, 0, 1, "text")
            dict.__setitem__(self, key, [made])


@functools.cache
def apply(service: str) -> None:
    for mend in (awslambda, ec2, kms, logs, route53, s3, sqs, ssm):
        if mend.__name__ == service:
            mend()
