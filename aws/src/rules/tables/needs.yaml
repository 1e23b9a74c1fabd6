# What must be there before a write. `NeedRow` in needs.rs explains the fields. `{name}` is the object that needs it.
needs:
  - rule: S3 sends a test event to a notification's queue, so the queue's policy must allow that first.
    source: model
    calls: [s3 PutBucketNotificationConfiguration]
    names: Queue
    from: [aws_sqs_queue_policy.queue_url, aws_sqs_queue.name]
    saying: [s3.amazonaws.com]
    sender: Bucket
    error: [400, InvalidArgument, "Unable to validate the following destination configurations"]
  - rule: S3 sends a test event to a notification's topic, so the topic's policy must allow that first.
    source: model
    calls: [s3 PutBucketNotificationConfiguration]
    names: Topic
    from: [aws_sns_topic_policy.arn, aws_sns_topic.name]
    saying: [s3.amazonaws.com]
    sender: Bucket
    error: [400, InvalidArgument, "Unable to validate the following destination configurations"]
  - rule: S3 checks that it may invoke a notification's function.
    source: model
    calls: [s3 PutBucketNotificationConfiguration]
    names: CloudFunction
    from: [aws_lambda_permission.function_name]
    saying: [s3.amazonaws.com]
    sender: Bucket
    error: [400, InvalidArgument, "Unable to validate the following destination configurations"]
  - rule: S3 replicates only a bucket that has versioning.
    source: nozaq/terraform-aws-remote-state-s3-backend#107
    calls: [s3 PutBucketReplication]
    names: .Bucket
    from: [aws_s3_bucket_versioning.bucket, aws_s3_bucket.bucket]
    saying: ["\"status\":\"Enabled\"", "\"enabled\":true,\"mfa_delete\""]
    error: [400, InvalidRequest, "Versioning must be 'Enabled' on the bucket to apply a replication configuration"]
  - rule: S3 replicates only to a bucket that has versioning.
    source: nozaq/terraform-aws-remote-state-s3-backend#107
    calls: [s3 PutBucketReplication]
    names: Destination.Bucket
    from: [aws_s3_bucket_versioning.bucket, aws_s3_bucket.bucket]
    saying: ["\"status\":\"Enabled\"", "\"enabled\":true,\"mfa_delete\""]
    error: [400, InvalidRequest, "Destination bucket must have versioning enabled."]
  - rule: S3 locks objects only in a bucket that has versioning.
    source: https://docs.amazonaws.cn/en_us/AmazonS3/latest/userguide/object-lock-configure.md
    calls: [s3 PutObjectLockConfiguration]
    names: Bucket
    from: [aws_s3_bucket_versioning.bucket, aws_s3_bucket.bucket]
    saying: ["\"status\":\"Enabled\"", "\"enabled\":true,\"mfa_delete\"", "\"object_lock_enabled\":true"]
    error: [409, InvalidBucketState, "Versioning must be 'Enabled' on the bucket to apply a Object Lock configuration"]
  - rule: CloudTrail checks that its bucket's policy lets it write.
    source: model
    calls: [cloudtrail CreateTrail, cloudtrail UpdateTrail]
    names: S3BucketName
    from: [aws_s3_bucket_policy.bucket, aws_s3_bucket.bucket]
    saying: [cloudtrail.amazonaws.com]
    error: [400, InsufficientS3BucketPolicyException, "Incorrect S3 bucket policy is detected for bucket: {name}"]
  - rule: CloudTrail checks that its topic's policy lets it publish.
    source: model
    calls: [cloudtrail CreateTrail, cloudtrail UpdateTrail]
    names: SnsTopicName
    from: [aws_sns_topic_policy.arn, aws_sns_topic.name]
    saying: [cloudtrail.amazonaws.com]
    error: [400, InsufficientSnsTopicPolicyException, "SNS Topic does not exist or the topic policy is incorrect!"]
  - rule: A load balancer writes a test file to the bucket of its logs, so the bucket's policy must allow that first.
    source: model
    calls: [elasticloadbalancing ModifyLoadBalancerAttributes]
    when: ["Key=*_logs.s3.bucket"]
    names: Value
    from: [aws_s3_bucket_policy.bucket, aws_s3_bucket.bucket]
    saying: ["s3:PutObject", "s3:*"]
    error: [400, InvalidConfigurationRequest, "Access Denied for bucket: {name}. Please check S3bucket permission"]
  - rule: A load balancer checks that it may invoke a function that is its target.
    source: aws/aws-cdk#4663
    calls: [elasticloadbalancing RegisterTargets]
    when: ["Id=arn:*:lambda:*"]
    names: Id
    from: [aws_lambda_permission.function_name]
    saying: [elasticloadbalancing.amazonaws.com]
    error:
      - 403
      - AccessDenied
      - >-
        elasticloadbalancing principal does not have permission to invoke {name} from the target group
  - rule: A load balancer that faces the internet needs a VPC with an internet gateway.
    source: openshift/installer#1110
    calls: [elasticloadbalancing CreateLoadBalancer]
    when: ["!Scheme=internal", "!Type=gateway"]
    names: Subnets
    target: its-parent
    from: [aws_internet_gateway.vpc_id, aws_internet_gateway_attachment.vpc_id]
    error: [400, InvalidSubnet, "VPC {name} has no internet gateway"]
  - rule: An address can be associated only in a VPC that has an internet gateway.
    source: hashicorp/terraform-provider-aws#2181
    calls: [ec2 AssociateAddress]
    names: InstanceId
    target: its-parent
    from: [aws_internet_gateway.vpc_id, aws_internet_gateway_attachment.vpc_id]
    error: [400, Gateway.NotAttached, "Network {name} is not attached to any internet gateway"]
  - rule: A public NAT gateway needs a VPC with an internet gateway.
    source: giantswarm/aws-operator#1234
    calls: [ec2 CreateNatGateway]
    when: [AllocationId]
    names: SubnetId
    target: its-parent
    from: [aws_internet_gateway.vpc_id, aws_internet_gateway_attachment.vpc_id]
    error: [400, Gateway.NotAttached, "Network {name} has no Internet gateway attached"]
  - rule: A listener takes only a certificate that has been issued.
    source: hashicorp/terraform-provider-aws#41789
    calls: [elasticloadbalancing CreateListener, elasticloadbalancing ModifyListener]
    names: CertificateArn
    target: named-if-new
    from: [aws_acm_certificate_validation.certificate_arn]
    error:
      - 400
      - UnsupportedCertificate
      - >-
        The certificate '{name}' must have a fully-qualified domain name, a supported signature, and a supported key
        size.
  - rule: A distribution takes only a certificate that has been issued.
    source: hashicorp/terraform-provider-aws#2418
    calls: [cloudfront CreateDistribution, cloudfront CreateDistributionWithTags, cloudfront UpdateDistribution]
    names: ACMCertificateArn
    target: named-if-new
    from: [aws_acm_certificate_validation.certificate_arn]
    error:
      - 400
      - InvalidViewerCertificate
      - >-
        The specified SSL certificate doesn't exist, isn't in us-east-1 region, isn't valid, or doesn't include a valid
        certificate chain.
  - rule: An API's domain takes only a certificate that has been issued.
    source: hashicorp/terraform-provider-aws#32025
    calls: [apigateway CreateDomainName]
    names: certificateArn
    target: named-if-new
    from: [aws_acm_certificate_validation.certificate_arn]
    error:
      - 400
      - BadRequestException
      - Certificate {name} in account {account} not yet issued
  - rule: An API's domain takes only a certificate that has been issued.
    source: hashicorp/terraform-provider-aws#32025
    calls: [apigateway CreateDomainName]
    names: regionalCertificateArn
    target: named-if-new
    from: [aws_acm_certificate_validation.certificate_arn]
    error:
      - 400
      - BadRequestException
      - Certificate {name} in account {account} not yet issued
  - rule: A stage can write logs only once the account has a role for that.
    source: Miserlou/Zappa#1946
    calls: [apigateway UpdateStage]
    when: ["path=*/logging/loglevel", "!value=OFF"]
    from: [aws_api_gateway_account]
    error: [400, BadRequestException, "CloudWatch Logs role ARN must be set in account settings to enable logging"]
  - rule: A stage can write logs only once the account has a role for that.
    source: Miserlou/Zappa#1946
    calls: [apigateway UpdateStage]
    when: [path=/accessLogSettings/destinationArn, "value=arn:*:logs:*"]
    from: [aws_api_gateway_account]
    error: [400, BadRequestException, "CloudWatch Logs role ARN must be set in account settings to enable logging"]
  - rule: ECS takes only a target group that a listener or a rule forwards to.
    source: cloudposse/terraform-aws-ecs-web-app#226
    calls: [ecs CreateService, ecs UpdateService]
    names: targetGroupArn
    target: named-if-new
    from: [aws_lb_listener.default_action, aws_lb_listener_rule.action]
    error:
      - 400
      - InvalidParameterException
      - >-
        The target group with targetGroupArn {name} does not have an associated load balancer.
  - rule: A service can use only a capacity provider that its cluster has.
    source: model
    calls: [ecs CreateService, ecs UpdateService]
    names: capacityProvider
    target: named-if-new
    from: [aws_ecs_cluster_capacity_providers.capacity_providers]
    error:
      - 400
      - InvalidParameterException
      - >-
        The specified capacity provider strategy cannot contain a capacity provider that is not associated with the
        cluster.
  - rule: A scaling policy needs its scalable target first.
    source: model
    calls: [application-autoscaling PutScalingPolicy]
    names: ResourceId
    from: [aws_appautoscaling_target.resource_id]
    error: [400, ObjectNotFoundException, "No scalable target registered for resource ID: {name}"]
  - rule: CloudWatch Logs checks that it may invoke a subscription's function.
    source: newrelic/aws-log-ingestion#1
    calls: [logs PutSubscriptionFilter]
    when: ["destinationArn=arn:*:lambda:*"]
    names: destinationArn
    from: [aws_lambda_permission.function_name]
    saying: [logs.]
    error:
      - 400
      - InvalidParameterException
      - >-
        Could not execute the lambda function. Make sure you have given CloudWatch Logs permission to execute your
        function.
  - rule: CloudWatch Logs checks that a log group's key lets it encrypt.
    source: hashicorp/terraform-provider-aws#29282
    calls: [logs CreateLogGroup, logs AssociateKmsKey]
    names: kmsKeyId
    from: [aws_kms_key_policy.key_id]
    target: named-if-new
    saying: [logs.]
    error:
      - 400
      - AccessDeniedException
      - >-
        The specified KMS key does not exist or is not allowed to be used with the log group
  - rule: Secrets Manager checks that it may invoke a secret's rotation function.
    source: https://docs.aws.amazon.com/secretsmanager/latest/userguide/troubleshoot_rotation.html
    calls: [secretsmanager RotateSecret]
    names: RotationLambdaARN
    from: [aws_lambda_permission.function_name]
    saying: [secretsmanager.amazonaws.com]
    error: [400, AccessDeniedException, "Secrets Manager cannot invoke the specified Lambda function."]
  - rule: AWS Config checks that its bucket's policy lets it write.
    source: model
    calls: [config PutDeliveryChannel]
    names: s3BucketName
    from: [aws_s3_bucket_policy.bucket, aws_s3_bucket.bucket]
    saying: [config.amazonaws.com]
    error:
      - 400
      - InsufficientDeliveryPolicyException
      - >-
        Insufficient delivery policy to s3 bucket: {name}, unable to write to bucket
  - rule: SES checks that it may write to a receipt rule's bucket.
    source: model
    calls: [ses CreateReceiptRule, ses UpdateReceiptRule]
    names: BucketName
    from: [aws_s3_bucket_policy.bucket, aws_s3_bucket.bucket]
    saying: [ses.amazonaws.com]
    error: [400, InvalidS3Configuration, "Could not write to bucket: {name}"]
  - rule: SES checks that it may invoke a receipt rule's function.
    source: model
    calls: [ses CreateReceiptRule, ses UpdateReceiptRule]
    names: FunctionArn
    from: [aws_lambda_permission.function_name]
    saying: [ses.amazonaws.com]
    error: [400, InvalidLambdaFunction, "Could not invoke Lambda function: {name}"]
  - rule: Route 53 checks that a resource policy lets it write its query logs.
    source: model
    calls: [route53 CreateQueryLoggingConfig]
    from: [aws_cloudwatch_log_resource_policy]
    saying: [route53.amazonaws.com]
    error:
      - 400
      - InsufficientCloudWatchLogsResourcePolicy
      - >-
        The resource policy that you're using for Route 53 query logging doesn't grant Route 53 sufficient permission to
        create a log stream in the specified log group.
  - rule: OpenSearch checks that a resource policy lets it write its logs.
    source: awsdocs/amazon-opensearch-service-developer-guide#62
    calls: [es CreateDomain, es CreateElasticsearchDomain]
    when: [CloudWatchLogsLogGroupArn]
    from: [aws_cloudwatch_log_resource_policy]
    saying: [es.amazonaws.com]
    error:
      - 400
      - ValidationException
      - >-
        The Resource Access Policy specified for the CloudWatch Logs log group does not grant sufficient permissions for
        Amazon OpenSearch Service to create a log stream.
  - rule: A user pool's client can name only an identity provider that the pool has.
    source: lgallard/terraform-aws-cognito-user-pool#71
    calls: [cognito-idp CreateUserPoolClient, cognito-idp UpdateUserPoolClient]
    names: SupportedIdentityProviders
    from: [aws_cognito_identity_provider.provider_name]
    error: [400, InvalidParameterException, "The provider {name} does not exist for User Pool."]
  - rule: A user pool's client can name only a scope that a resource server has.
    source: model
    calls: [cognito-idp CreateUserPoolClient, cognito-idp UpdateUserPoolClient]
    names: AllowedOAuthScopes
    target: before-the-slash
    from: [aws_cognito_resource_server.identifier]
    error: [400, ScopeDoesNotExistException, "Invalid scope requested: {name}"]
  - rule: Lambda reads a function's code from its bucket when the function is written.
    source: binxio/cfn-certificate-provider#35
    calls: [lambda CreateFunction, lambda UpdateFunctionCode]
    names: S3Key
    from: [aws_s3_object.key]
    error:
      - 400
      - InvalidParameterValueException
      - >-
        Error occurred while GetObject. S3 Error Code: NoSuchKey. S3 Error Message: The specified key does not exist.
  - rule: A function can mount only a file system that has a mount target.
    source: hashicorp/terraform-provider-aws#15053
    calls: [lambda CreateFunction, lambda UpdateFunctionConfiguration]
    names: FileSystemConfigs.Arn
    target: its-parent
    from: [aws_efs_mount_target.file_system_id]
    how_many: all
    error:
      - 400
      - InvalidParameterValueException
      - >-
        EFS file system {name} has mount targets created in all availability zones the function will execute in, but not
        all are in the available life cycle state yet.
  - rule: AWS Config needs a recorder before a rule or a delivery channel.
    source: model
    calls: [config PutConfigRule, config PutDeliveryChannel]
    from: [aws_config_configuration_recorder]
    error:
      - 400
      - NoAvailableConfigurationRecorderException
      - >-
        You must create a configuration recorder before you can create or update a Config rule or a delivery channel.
  - rule: AWS Config starts a recorder only once there is a delivery channel.
    source: model
    calls: [config StartConfigurationRecorder]
    from: [aws_config_delivery_channel]
    error:
      - 400
      - NoAvailableDeliveryChannelException
      - >-
        Delivery channel is not available to start configuration recorder.
  - rule: Security Hub must be enabled in the account first.
    source: model
    calls: [
      securityhub BatchEnableStandards, securityhub EnableImportFindingsForProduct, securityhub CreateMembers,
      securityhub CreateActionTarget, securityhub CreateInsight, securityhub CreateFindingAggregator,
    ]
    from: [aws_securityhub_account]
    error: [401, InvalidAccessException, "Account {account} is not subscribed to AWS Security Hub"]
  - rule: API Gateway deploys an API only if each of its methods has an integration.
    source: hashicorp/terraform-provider-aws#2526
    calls: [apigateway CreateDeployment]
    names: restApiId
    from: [aws_api_gateway_integration.rest_api_id]
    how_many: all
    error: [400, BadRequestException, "No integration defined for method"]
  - rule: A distribution can write logs only to a bucket that has ACLs.
    source: hashicorp/terraform-provider-aws#43069
    calls: [cloudfront CreateDistribution, cloudfront CreateDistributionWithTags, cloudfront UpdateDistribution]
    names: Logging.Bucket
    target: bucket-of-domain
    from: [aws_s3_bucket_ownership_controls.bucket]
    saying: [BucketOwnerPreferred, ObjectWriter]
    error:
      - 400
      - InvalidArgument
      - >-
        The S3 bucket that you specified for CloudFront logs does not enable ACL access: {name}.s3.amazonaws.com
  - rule: A classic load balancer checks that the bucket of its logs lets it write.
    source: model
    calls: [elasticloadbalancing ModifyLoadBalancerAttributes]
    names: AccessLog.S3BucketName
    from: [aws_s3_bucket_policy.bucket, aws_s3_bucket.bucket]
    saying: ["s3:PutObject", "s3:*"]
    error: [409, InvalidConfigurationRequest, "Access Denied for bucket: {name}. Please check S3bucket permission"]
  - rule: Redshift checks that the bucket of its logs lets it write.
    source: model
    calls: [redshift EnableLogging]
    names: BucketName
    from: [aws_s3_bucket_policy.bucket, aws_s3_bucket.bucket]
    saying: [redshift]
    error:
      - 400
      - InsufficientS3BucketPolicyFault
      - >-
        Cannot read ACLs of bucket {name}. Please ensure that your IAM permissions are set up correctly.
  - rule: Route 53 signs a zone only once that has an active key-signing key.
    source: model
    calls: [route53 EnableHostedZoneDNSSEC]
    names: HostedZoneId
    from: [aws_route53_key_signing_key.hosted_zone_id]
    error:
      - 400
      - KeySigningKeyWithActiveStatusNotFound
      - >-
        No active key-signing key was found for the hosted zone {name}.
