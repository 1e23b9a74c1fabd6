"""Mends moto's IAM, KMS, Parameter Store and Cognito."""

import json
import re
from typing import Any

from moto.core.responses import ActionResult, EmptyResult

from patching import add, add_tagging, wrap


def iam() -> None:
    from moto.iam.models import IAMBackend
    from moto.iam.responses import IamResponse

    @wrap(IamResponse, "update_role")
    def keep_what_is_not_named(_: Any, self: Any) -> Any:
        role = self.backend.get_role(self._get_param("RoleName"))
        role.description = self._get_param("Description", role.description)
        role.max_session_duration = self._get_param("MaxSessionDuration", role.max_session_duration)
        return EmptyResult()

    # moto files a user's tags under its ARN, which changes with its name or path.
    @wrap(IAMBackend, "update_user")
    def move_the_tags(update: Any, self: Any, name: str, path: str | None = None, new_name: str | None = None) -> None:
        user = self.get_user(name)
        arn, tags = user.arn, user.tags
        update(self, name, path, new_name)
        self.tagger.delete_all_tags_for_resource(arn)
        self.tagger.tag_resource(user.arn, tags or [])

    @wrap(IamResponse, "create_user")
    def keep_the_boundary(create: Any, self: Any) -> Any:
        reply = create(self)
        self.put_user_permissions_boundary()
        return reply

    @add(IamResponse)
    def put_user_permissions_boundary(self: Any) -> Any:
        arn = self._get_param("PermissionsBoundary")
        boundary = {"PermissionsBoundaryType": "PermissionsBoundaryPolicy", "PermissionsBoundaryArn": arn}
        self.backend.get_user(self._get_param("UserName")).permissions_boundary = boundary if arn else None
        return EmptyResult()

    @add(IamResponse)
    def delete_user_permissions_boundary(self: Any) -> Any:
        self.backend.get_user(self._get_param("UserName")).permissions_boundary = None
        return EmptyResult()

    # The provider lists these for force_destroy. moto cannot make any.
    @add(IamResponse)
    def list_service_specific_credentials(self: Any) -> Any:
        self.backend.get_user(self._get_param("UserName"))
        return ActionResult({"ServiceSpecificCredentials": []})

    def client_ids(self: Any) -> Any:
        return self.backend.get_open_id_connect_provider(self._get_param("OpenIDConnectProviderArn")).client_id_list

    @add(IamResponse)
    def add_client_id_to_open_id_connect_provider(self: Any) -> Any:
        if self._get_param("ClientID") not in client_ids(self):
            client_ids(self).append(self._get_param("ClientID"))
        return EmptyResult()

    @add(IamResponse)
    def remove_client_id_from_open_id_connect_provider(self: Any) -> Any:
        if self._get_param("ClientID") in client_ids(self):
            client_ids(self).remove(self._get_param("ClientID"))
        return EmptyResult()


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

    def key_of(self: Any) -> Any:
        return self.kms_backend.describe_key(self._get_param("KeyId"))

    @wrap(KmsResponse, "enable_key_rotation")
    def keep_the_period(enable: Any, self: Any) -> Any:
        reply = enable(self)
        key_of(self).rotation_days = self._get_param("RotationPeriodInDays", 365)
        return reply

    @wrap(KmsResponse, "get_key_rotation_status")
    def give_the_period(get: Any, self: Any) -> str:
        status = json.loads(get(self))
        if status["KeyRotationEnabled"]:
            status["RotationPeriodInDays"] = getattr(key_of(self), "rotation_days", 365)
        return json.dumps(status)


def ssm() -> None:
    from moto.ssm.models import Parameter, ParameterDict

    @wrap(ParameterDict, "_check_loading_status")
    def publish_node_images(check: Any, self: Any, key: str) -> None:
        check(self, key)
        if re.match("/aws/service/(eks|bottlerocket|ami-windows-latest)/", key or "") and not dict.__contains__(
            self, key
        ):
            value = "ami-12c6146b" if key.endswith("image_id") else "1.0.0-20260101"
            made = Parameter(self.account_id, key, value, "String", None, None, None, 0, 1, "text")
            dict.__setitem__(self, key, [made])


def cognitoidp() -> None:
    from moto.cognitoidp.models import CognitoIdpUserPool, CognitoIdpUserPoolDomain
    from moto.cognitoidp.responses import CognitoIdpResponse

    def tags_of(self: Any) -> Any:
        pool = self.backend.describe_user_pool(self._get_param("ResourceArn").split("/")[-1])
        return pool.extended_config.setdefault("UserPoolTags", {})

    add_tagging(CognitoIdpResponse, tags_of, "Tags", "TagKeys")

    # An update resets the settings that it leaves out, but moto also resets those that only a creation can give.
    @wrap(CognitoIdpUserPool, "update_extended_config")
    def keep_what_no_update_resets(update: Any, self: Any, config: Any) -> None:
        lasting = ("AliasAttributes", "UsernameAttributes", "UsernameConfiguration", "UserPoolTags")
        update(self, {key: it for key, it in getattr(self, "extended_config", {}).items() if key in lasting} | config)

    @wrap(CognitoIdpResponse, "create_user_pool_domain", "update_user_pool_domain")
    def keep_the_login_version(write: Any, self: Any) -> Any:
        reply = write(self)
        if version := self._get_param("ManagedLoginVersion"):
            self.backend.user_pool_domains[self._get_param("Domain")].login_version = version
        return reply

    @wrap(CognitoIdpUserPoolDomain, "to_json")
    def give_the_login_version(to_json: Any, self: Any, extended: bool = True) -> Any:
        return {**to_json(self, extended), "ManagedLoginVersion": getattr(self, "login_version", 1)}

    @add(CognitoIdpResponse)
    def update_resource_server(self: Any) -> Any:
        server = self.backend.describe_resource_server(self._get_param("UserPoolId"), self._get_param("Identifier"))
        server.name, server.scopes = self._get_param("Name"), self._get_param("Scopes")
        return ActionResult({"ResourceServer": server.to_json()})

    @add(CognitoIdpResponse)
    def delete_resource_server(self: Any) -> Any:
        server = self.backend.describe_resource_server(self._get_param("UserPoolId"), self._get_param("Identifier"))
        del self.backend.user_pools[server.user_pool_id].resource_servers[server.identifier]
        return EmptyResult()
