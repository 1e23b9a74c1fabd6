"""Mends moto where it would keep a common resource from matching its configuration, or give a wrong verdict.

Each function here is named after one of moto's services, and runs when that service is first called. It imports the
service itself, because importing them all would take seconds.
"""

import functools

import duplicates
from mend_apigateway import apigateway
from mend_cloudfront import cloudfront
from mend_compute import applicationautoscaling, awslambda, ecs, logs, stepfunctions
from mend_data import cloudtrail, glue, rds
from mend_elasticache import elasticache
from mend_identity import cognitoidp, iam, kms, ssm
from mend_network import acm, ec2, route53
from mend_pipelines import codebuild, codepipeline
from mend_storage import ecr, s3, sns, sqs

CORRECTIONS = (
    acm,
    apigateway,
    applicationautoscaling,
    awslambda,
    cloudfront,
    cloudtrail,
    codebuild,
    codepipeline,
    cognitoidp,
    ec2,
    ecr,
    ecs,
    elasticache,
    glue,
    iam,
    kms,
    logs,
    rds,
    route53,
    s3,
    sns,
    sqs,
    ssm,
    stepfunctions,
)


@functools.cache
def apply(service: str) -> None:
    for mend in CORRECTIONS:
        if mend.__name__ == service:
            mend()
    duplicates.apply(service)
