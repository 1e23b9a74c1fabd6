"""Mends moto's S3, SQS, SNS and ECR."""

import json
from typing import Any

from moto.core.utils import camelcase_to_underscores

from patching import wrap

MINIMUM_SIZE = "x-amz-transition-default-minimum-object-size"
CONFIGURATIONS_WITH_AN_ID = ("analytics", "intelligent-tiering", "inventory", "metrics")
TOPIC_ATTRIBUTES = ["ArchivePolicy", "FifoThroughputScope", "SignatureVersion", "TracingConfig"] + [
    protocol + setting
    for protocol in ("Application", "Firehose", "HTTP", "Lambda", "SQS")
    for setting in ("FailureFeedbackRoleArn", "SuccessFeedbackRoleArn", "SuccessFeedbackSampleRate")
]


def s3() -> None:
    import xmltodict
    from moto.s3.exceptions import S3ClientError
    from moto.s3.models import S3Backend
    from moto.s3.responses import S3Response

    # moto logs every request at once, so the provider's own reads would fill a log bucket and block its deletion.
    @wrap(S3Backend, "log_incoming_request")
    def write_no_access_log(*_: Any) -> None:
        pass

    # moto takes most of these for calls on the bucket itself, so deleting such a configuration deletes the bucket.
    @wrap(S3Response, "_bucket_response")
    def keep_configurations_by_id(answer: Any, self: Any, request: Any, url: str) -> Any:
        query = self._get_querystring(request, url)
        kind = next((it for it in CONFIGURATIONS_WITH_AN_ID if it in query), None)
        if kind is None or "id" not in query:
            return answer(self, request, url)
        bucket = self.backend.get_bucket(self.parse_bucket_name_from_url(request, url))
        documents, key = vars(bucket).setdefault("configurations_by_id", {}), (kind, query["id"][0])
        if request.method == "PUT":
            documents[key] = self.body
            return 204, {}, ""
        if key not in documents:
            missing = S3ClientError("NoSuchConfiguration", "The specified configuration does not exist.")
            missing.code = 404
            raise missing
        if request.method == "DELETE":
            del documents[key]
            return 204, {}, ""
        return 200, {}, documents[key]

    @wrap(S3Response, "_bucket_response_put")
    def keep_the_tags_of_a_new_bucket(put: Any, self: Any, request: Any, bucket: str, query: Any) -> Any:
        reply = put(self, request, bucket, query)
        given = (
            xmltodict.parse(self.body, force_list=["Tag"]).get("CreateBucketConfiguration")
            if not query and self.body
            else None
        )
        if given and given.get("Tags"):
            self.backend.put_bucket_tagging(bucket, {it["Key"]: it["Value"] or "" for it in given["Tags"]["Tag"]})
        return reply

    # S3 gives these documents back as they were put. moto rebuilds them from the few members that it knows.
    @wrap(S3Response, "_bucket_response_put")
    def keep_the_document(put: Any, self: Any, request: Any, bucket: str, query: Any) -> Any:
        reply = put(self, request, bucket, query)
        for setting in ("lifecycle", "replication"):
            if setting in query and reply == "":
                size = request.headers.get(MINIMUM_SIZE, "all_storage_classes_128K")
                headers = {MINIMUM_SIZE: size} if setting == "lifecycle" else {}
                document = xmltodict.parse(self.body, force_list=["Rule"])
                [rules] = [it.get("Rule", []) for it in document.values()]
                for number, rule in enumerate(rules):
                    rule["ID"] = rule.get("ID") or f"rule-{number}"
                setattr(self.backend.get_bucket(bucket), f"{setting}_as_put", (headers, xmltodict.unparse(document)))
                return 200, dict(headers), ""
        if "notification" in query and reply == "":
            self.backend.get_bucket(bucket).notifies_eventbridge = b"<EventBridgeConfiguration" in self.body
        return reply

    @wrap(S3Response, "get_bucket_lifecycle", "get_bucket_replication")
    def give_the_document_back(get: Any, self: Any) -> Any:
        reply, setting = get(self), get.__name__.removeprefix("get_bucket_")
        if isinstance(reply, tuple) and reply[0] != 200:
            return reply
        headers, document = getattr(self.backend.get_bucket(self.bucket_name), f"{setting}_as_put")
        return 200, dict(headers), document

    @wrap(S3Response, "get_bucket_notification")
    def name_eventbridge_too(get: Any, self: Any) -> Any:
        reply, end = get(self), "</NotificationConfiguration>"
        if not getattr(self.backend.get_bucket(self.bucket_name), "notifies_eventbridge", False):
            return reply
        return (reply or f"<NotificationConfiguration>{end}").replace(end, f"<EventBridgeConfiguration/>{end}")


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


def sns() -> None:
    from moto.sns.responses import SNSResponse

    # moto keeps every attribute that is set, and gives back only some.
    @wrap(SNSResponse, "get_topic_attributes")
    def give_the_attributes_that_were_set(get: Any, self: Any) -> Any:
        reply, topic = get(self), self.backend.get_topic(self._get_param("TopicArn"))
        for name in TOPIC_ATTRIBUTES:
            if value := getattr(topic, camelcase_to_underscores(name), None):
                reply.result["Attributes"][name] = value
        return reply


def ecr() -> None:
    from moto.ecr.models import ECRBackend

    # The provider leaves out a false value, and moto takes the empty configuration for no change.
    @wrap(ECRBackend, "put_image_scanning_configuration")
    def let_scanning_be_turned_off(put: Any, self: Any, image_scan_config: Any, **named: Any) -> Any:
        return put(self, image_scan_config={"scanOnPush": False, **image_scan_config}, **named)
