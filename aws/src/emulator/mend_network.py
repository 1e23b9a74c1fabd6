"""Mends moto's EC2, Route 53 and ACM."""

import base64
import inspect
import json
from typing import Any
from unittest import mock

import xmltodict
from moto.core.responses import ActionResult

from patching import Json, add, wrap

CERTIFICATE_MEMBERS = (
    "DomainName",
    "IdempotencyToken",
    "SubjectAlternativeNames",
    "Tags",
    "CertificateAuthorityArn",
    "Options",
)


def ec2() -> None:
    from moto.ec2.models.elastic_network_interfaces import NetworkInterfaceBackend
    from moto.ec2.models.instances import InstanceBackend
    from moto.ec2.models.launch_templates import LaunchTemplate, LaunchTemplateBackend
    from moto.ec2.models.security_groups import SecurityGroupBackend, SecurityGroupRule
    from moto.ec2.models.subnets import Subnet

    # The provider waits for a subnet's IPv6 range by its association. moto cannot find that, and garbles its state.
    @wrap(Subnet, "get_filter_value")
    def find_by_association(get: Any, self: Any, name: str, *rest: Any) -> Any:
        if name == "ipv6-cidr-block-association.association-id":
            return list(self.ipv6_cidr_block_associations)
        return get(self, name, *rest)

    def ipv6_associations(subnet: Any) -> list[Json]:
        kept = subnet.ipv6_cidr_block_associations.values()
        return [{**it, "ipv6CidrBlockState": {"state": it["ipv6CidrBlockState"]["State"]}} for it in kept]

    Subnet.ipv6_cidr_block_association_set = property(ipv6_associations)

    # moto gives a rule's description back only if the rule names an address range.
    SecurityGroupRule.description = property(lambda rule: (rule.ip_range or rule.source_group).get("Description"))

    # moto copies a template's tags once, when it is made, and so hides every later change to them.
    LaunchTemplate.tags = property(lambda template: template.get_tags(), lambda *_: None)

    @wrap(LaunchTemplateBackend, "create_launch_template")
    def keep_own_tags_out_of_the_data(create: Any, self: Any, name: str, description: str, data: Any, tags: Any) -> Any:
        data["TagSpecifications"] = [
            it for it in data.get("TagSpecifications", []) if it["ResourceType"] != "launch-template"
        ]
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
        gone = list(
            self._iterate_security_rules(given["ip_protocol"], group.group_id, *ports, ranges, [], [], is_egress=True)
        )
        group.egress_rules = [rule for rule in group.egress_rules if rule not in gone]

    security_group_rules()
    endpoints()
    nat_gateways()
    instances()


def security_group_rules() -> None:
    from moto.ec2.models.security_groups import SecurityGroupBackend, SecurityGroupRule

    # A description is no part of what makes two rules the same, but moto compares it if the source is a group.
    @wrap(SecurityGroupRule, "__eq__")
    def compare_source_groups_by_id(equal: Any, self: Any, other: Any) -> Any:
        if self.source_group.get("GroupId") != other.source_group.get("GroupId"):
            return False
        own, self.source_group = self.source_group, other.source_group
        try:
            return equal(self, other)
        finally:
            self.source_group = own

    # moto insists on ports even for all protocols, and changes no source but an IPv4 range.
    @wrap(SecurityGroupBackend, "modify_security_group_rules")
    def modify_any_rule(modify: Any, self: Any, group_id: str, rules: dict[str, Json]) -> None:
        for rule_id, new in rules.items():
            no_ports = {"FromPort": None, "ToPort": None} if new.get("IpProtocol") == "-1" else {}
            modify(self, group_id, {rule_id: {**new, **dict.fromkeys(no_ports, -1)}})
            rule = self.get_security_group_by_name_or_id(group_id).get_rule(rule_id)
            if no_ports:
                rule.from_port = rule.to_port = None
            described = {"Description": new["Description"]} if new.get("Description") else {}
            if "ReferencedGroupId" in new:
                [rule.source_group] = self._add_source_group([{"GroupId": new["ReferencedGroupId"], **described}], None)
                rule.ip_range = {}
            elif "CidrIpv4" in new:
                rule.ip_range = {"CidrIp": new["CidrIpv4"], **described}
            elif "CidrIpv6" in new:
                rule.ip_range = {"CidrIpv6": new["CidrIpv6"], **described}
            else:
                rule.prefix_list_id, rule.ip_range = new["PrefixListId"], described


def instances() -> None:
    from moto.ec2.models.instances import Instance
    from moto.ec2.responses.instances import InstanceResponse
    from moto.ec2.responses.monitoring import Monitoring

    # The provider takes even an empty association of an interface for a public address.
    transformers = InstanceResponse.RESPONSE_KEY_PATH_TO_TRANSFORMER
    InstanceResponse.RESPONSE_KEY_PATH_TO_TRANSFORMER = transformers | {".Association": lambda it: it or None}

    # moto takes an instance whose subnet and groups are given on its interface for one with neither.
    @wrap(Instance, "__init__")
    def read_the_first_interface(initialise: Any, self: Any, *arguments: Any, **named: Any) -> None:
        first: Json = next((it for it in named.get("nics") or [] if int(it.get("DeviceIndex", 0)) == 0), {})
        # Unless it is told otherwise, EC2 deletes an interface with the instance that it was made for.
        for interface in named.get("nics") or []:
            interface.setdefault("DeleteOnTermination", "NetworkInterfaceId" not in interface)
        initialise(self, *arguments, **{**named, "subnet_id": named.get("subnet_id") or first.get("SubnetId")})
        if first.get("Groups"):
            self.security_groups = list(self.nics[0]._group_set)

    # moto's parser has decoded the user data already, and its handler would decode it again.
    @wrap(InstanceResponse, "_dot_value_instance_attribute_handler")
    def encode_the_user_data(modify: Any, self: Any) -> Any:
        if data := self._get_param("UserData.Value"):
            self.params["UserData"]["Value"] = base64.b64encode(data)
        return modify(self)

    @wrap(Monitoring, "monitor_instances", "unmonitor_instances")
    def switch_monitoring(lacking: Any, self: Any) -> Any:
        self.error_on_dryrun()
        found = [self.ec2_backend.get_instance(it) for it in self._get_param("InstanceIds", [])]
        for instance in found:
            instance.monitoring_state = "enabled" if lacking.__name__ == "monitor_instances" else "disabled"
        return ActionResult(
            {"InstanceMonitorings": [{"InstanceId": it.id, "Monitoring": it.monitoring} for it in found]}
        )


def endpoints() -> None:
    from moto.ec2.models.vpcs import VPCBackend

    # moto changes the list of a gateway's route tables but not their routes, and then cannot delete the gateway.
    @wrap(VPCBackend, "modify_vpc_endpoint")
    def move_the_routes_too(modify: Any, self: Any, vpc_id: str, **changes: Any) -> None:
        [endpoint] = self.describe_vpc_endpoints([vpc_id])
        before, destination = list(endpoint.route_table_ids or []), endpoint.destination_prefix_list_id
        modify(self, vpc_id, **changes)
        # It also leaves an interface in each subnet that the endpoint has left, which keeps that from being deleted.
        for interface in [self.get_network_interface(it) for it in endpoint.network_interface_ids]:
            if interface.subnet.id not in endpoint.subnet_ids:
                endpoint.network_interface_ids.remove(interface.id)
                self.delete_network_interface(interface.id)
        if destination:
            for table in before:
                if table not in endpoint.route_table_ids and table in self.route_tables:
                    self.delete_route(table, destination)
            for table in endpoint.route_table_ids:
                if table not in before:
                    self.create_route(table, None, gateway_id=endpoint.id, destination_prefix_list_id=destination)


def nat_gateways() -> None:
    from moto.ec2.models.nat_gateways import NatGatewayBackend

    # moto leaves a gateway's interface in its subnet, which then cannot be deleted.
    @wrap(NatGatewayBackend, "delete_nat_gateway")
    def delete_the_interface_too(delete: Any, self: Any, nat_gateway_id: str) -> Any:
        gateway = delete(self, nat_gateway_id)
        for address in [it for it in self.addresses if it.eni is gateway._eni]:
            self.disassociate_address(association_id=address.association_id)
        self.enis.pop(gateway._eni.id, None)
        return gateway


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
    from moto.route53.responses import Route53

    # Of a request that both adds and removes tags, moto only adds.
    @wrap(Route53, "list_or_change_tags_for_resource_request")
    def remove_tags_too(change: Any, self: Any, *arguments: Any) -> Any:
        reply = change(self, *arguments)
        if self.method == "POST":
            [request] = xmltodict.parse(self.body).values()
            if request.get("AddTags") and request.get("RemoveTagKeys"):
                self.backend.change_tags_for_resource(*self.path.split("/")[-2:], request["RemoveTagKeys"])
        return reply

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


def acm() -> None:
    from moto.acm.responses import AWSCertificateManagerResponse

    # moto enforces the default quota of ten names, which an account can have raised. The provider retries then.
    @add(AWSCertificateManagerResponse)
    def request_certificate(self: Any) -> str:
        arguments = [self._get_param(member) for member in CERTIFICATE_MEMBERS]
        return json.dumps({"CertificateArn": self.acm_backend.request_certificate(*arguments)})
