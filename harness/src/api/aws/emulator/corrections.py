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
    from moto.ec2.models.launch_templates import LaunchTemplateBackend
    from moto.ec2.models.security_groups import SecurityGroupBackend, SecurityGroupRule

    # moto gives a rule's description back only if the rule names an address range.
    SecurityGroupRule.description = property(lambda rule: (rule.ip_range or rule.source_group).get("Description"))

    @wrap(LaunchTemplateBackend, "create_launch_template")
    def keep_own_tags_out_of_the_data(create: Any, self: Any, name: str, description: str, data: Any, tags: Any) -> Any:
        data["TagSpecifications"] = [it for it in data.get("TagSpecifications", []) if it["ResourceType"] != "launch-template"]
        return create(self, name, description, data, tags)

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


def route53() -> None:
    from moto.route53.exceptions import ResourceRecordAlreadyExists
    from moto.route53.models import Route53Backend

    # moto refuses a create only if it has seen the very same one, and then even if that record has gone.
    @wrap(Route53Backend, "change_resource_record_sets")
    def refuse_just_the_records_that_exist(change: Any, self: Any, zone_id: str, changes: Any) -> None:
        zone = self.get_hosted_zone(zone_id)
        held = {(it.name.rstrip(".").lower(), it.type_, it.set_identifier) for it in zone.rrsets}
        for action, record in ((it["Action"], it["ResourceRecordSet"]) for it in changes):
            key = (record["Name"].rstrip(".").lower(), record["Type"], record.get("SetIdentifier"))
            if action == "CREATE" and key in held:
                raise ResourceRecordAlreadyExists(name=f"{key[0]}.", _type=key[1])
            held = held - {key} if action == "DELETE" else held | {key}
        with mock.patch.object(zone, "get_record_sets", return_value=[]):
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
    {"ec2": ec2, "route53": route53, "s3": s3, "sqs": sqs, "ssm": ssm}.get(service, lambda: None)()
