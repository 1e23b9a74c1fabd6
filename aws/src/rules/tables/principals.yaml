# Where a role or a user must be there already. `PrincipalRow` in principals.rs explains the fields.
# A row is `retried` only if the pinned provider's binary has its message or its code among those that it retries.
principals:
  - rule: KMS refuses a key policy that names a principal which is not there.
    source: model
    calls: [kms CreateKey, kms PutKeyPolicy]
    spreading: retried
    error: [400, MalformedPolicyDocumentException, "Policy contains a statement with one or more invalid principals."]
  - rule: KMS refuses a grant to a principal that is not there.
    source: hashicorp/terraform-provider-aws#3038
    calls: [kms CreateGrant]
    names: GranteePrincipal
    error: [400, InvalidArnException, "ARN does not refer to a valid principal: {name}"]
  - rule: IAM refuses a trust policy that names a principal which is not there.
    source: hashicorp/terraform-provider-aws#8905
    calls: [iam CreateRole, iam UpdateAssumeRolePolicy]
    spreading: retried
    error: [400, MalformedPolicyDocument, "Invalid principal in policy: \"AWS\":\"{name}\""]
  - rule: S3 refuses a bucket policy that names a principal which is not there.
    source: aws/aws-sdk-java-v2#1946
    calls: [s3 PutBucketPolicy]
    spreading: retried
    error: [400, MalformedPolicy, "Invalid principal in policy"]
  - rule: SQS refuses a queue policy that names a principal which is not there.
    source: aws/aws-cdk#13530
    calls: [sqs CreateQueue, sqs SetQueueAttributes]
    error: [400, InvalidAttributeValue, "Invalid value for the parameter Policy."]
  - rule: SNS refuses a topic policy that names a principal which is not there.
    source: hashicorp/terraform-provider-aws#26041
    calls: [sns CreateTopic, sns SetTopicAttributes]
    error: [400, InvalidParameter, "Invalid parameter: Policy Error: PrincipalNotFound"]
  - rule: ECR refuses a repository policy that names a principal which is not there.
    source: hashicorp/terraform-provider-aws#39064
    calls: [ecr SetRepositoryPolicy]
    spreading: retried
    error:
      - 400
      - InvalidParameterException
      - >-
        Invalid parameter at 'PolicyText' failed to satisfy constraint: 'Principal not found'
  - rule: Secrets Manager refuses a policy that names a principal which is not there.
    source: boto/boto3#3206
    calls: [secretsmanager PutResourcePolicy]
    spreading: retried
    error: [400, MalformedPolicyDocumentException, "This resource policy contains an unsupported principal."]
  - rule: Lambda refuses a permission for a principal that is not there.
    source: hashicorp/terraform-provider-aws#41617
    calls: [lambda AddPermission]
    when: ["Principal=arn:*"]
    names: Principal
    error:
      - 400
      - InvalidParameterValueException
      - >-
        The provided principal was invalid. Please check the principal and try again.
  - rule: Lambda must be able to assume a function's role.
    source: Pizzaface/Alexa-Chromecast-Skill-2.0#9
    calls: [lambda CreateFunction, lambda UpdateFunctionConfiguration]
    names: Role
    spreading: retried
    error: [400, InvalidParameterValueException, "The role defined for the function cannot be assumed by Lambda."]
  - rule: EKS refuses an access entry for a principal that is not there.
    source: terraform-aws-modules/terraform-aws-eks#2969
    calls: [eks CreateAccessEntry]
    names: principalArn
    spreading: retried
    error: [400, InvalidParameterException, "The specified principalArn is invalid: invalid principal."]
  - rule: EKS must be able to assume a cluster's role.
    source: terraform-aws-modules/terraform-aws-eks#2406
    calls: [eks CreateCluster]
    names: roleArn
    spreading: retried
    error:
      - 400
      - InvalidParameterException
      - >-
        Role with arn: {name}, could not be assumed because it does not exist or the trusted entity is not correct
  - rule: EKS refuses a node group whose role is not there.
    source: model
    calls: [eks CreateNodegroup]
    names: nodeRole
    error: [400, InvalidParameterException, "The role with name {name} cannot be found."]
  - rule: EKS must be able to assume a Fargate profile's role.
    source: https://docs.aws.amazon.com/eks/latest/userguide/pod-execution-role.html
    calls: [eks CreateFargateProfile]
    names: podExecutionRoleArn
    spreading: retried
    error:
      - 400
      - InvalidParameterException
      - >-
        Misconfigured PodExecutionRole Trust Policy; Please add the eks-fargate-pods.amazonaws.com Service Principal
  - rule: EKS refuses a pod identity association whose role is not there.
    source: hashicorp/terraform-provider-aws#34717
    calls: [eks CreatePodIdentityAssociation]
    names: roleArn
    spreading: retried
    error: [400, InvalidParameterException, "Role provided in the request does not exist."]
  - rule: EC2 refuses an instance whose profile is not there.
    source: hashicorp/terraform-provider-aws#27516
    calls: [ec2 RunInstances]
    names: IamInstanceProfile.Name
    kind: instance-profile
    spreading: retried
    error:
      - 400
      - InvalidParameterValue
      - >-
        Value ({name}) for parameter iamInstanceProfile.name is invalid. Invalid IAM Instance Profile name
  - rule: Firehose must be able to assume a stream's role.
    source: model
    calls: [firehose CreateDeliveryStream]
    names: RoleARN
    spreading: retried
    error: [400, InvalidArgumentException, "Firehose is unable to assume role {name}. Please check the role provided."]
  - rule: Glue must be able to assume a crawler's role.
    source: hashicorp/terraform-provider-aws#30371
    calls: [glue CreateCrawler]
    names: Role
    spreading: retried
    error: [400, InvalidInputException, "Service is unable to assume provided role. Please verify role's TrustPolicy"]
  - rule: CodeBuild must be able to assume a project's role.
    source: hashicorp/terraform-provider-aws#4233
    calls: [codebuild CreateProject]
    names: serviceRole
    spreading: retried
    error: [400, InvalidInputException, "CodeBuild is not authorized to perform: sts:AssumeRole on {name}"]
  - rule: EventBridge must be able to assume a rule's role.
    source: Miserlou/Zappa#381
    calls: [events PutRule]
    names: RoleArn
    spreading: retried
    error: [400, ValidationException, "Provided role '{name}' cannot be assumed by principal 'events.amazonaws.com'."]
