"""Mends the answers of moto's that would keep a common resource from ever matching its configuration."""

import functools
import re
from collections.abc import Callable
from typing import Any


def wrap(owner: type, method: str) -> Callable[[Callable[..., Any]], None]:
    """Puts a function in a method's place. It is given the method as its first argument."""

    def replace(correction: Callable[..., Any]) -> None:
        original = getattr(owner, method)
        setattr(owner, method, lambda *arguments, **named: correction(original, *arguments, **named))

    return replace


def ec2() -> None:
    from moto.ec2.models.launch_templates import LaunchTemplateBackend

    @wrap(LaunchTemplateBackend, "create_launch_template")
    def keep_own_tags_out_of_the_data(create: Any, self: Any, name: str, description: str, data: Any, tags: Any) -> Any:
        data["TagSpecifications"] = [it for it in data.get("TagSpecifications", []) if it["ResourceType"] != "launch-template"]
        return create(self, name, description, data, tags)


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
    {"ec2": ec2, "s3": s3, "ssm": ssm}.get(service, lambda: None)()
