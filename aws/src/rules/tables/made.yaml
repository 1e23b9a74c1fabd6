# What services make by themselves. `MadeRow`, `TakenRow` and `DefaultsRow` in made.rs explain the fields.
made:
  - rule: A function makes its own log group when it first runs, and a rule with a rate runs it at once.
    source: github-aws-runners/terraform-aws-github-runner#5323
    calls: [events PutTargets]
    when: ["Targets.Arn=arn:*:lambda:*"]
    if_found:
      service: events
      action: DescribeRule
      with: {Name: $Rule}
      pick: State == 'ENABLED' && starts_with(ScheduleExpression || '', 'rate(')
    makes: log group
    named: /aws/lambda/{Targets.Arn}
    by_function: Targets.Arn
  - rule: A function makes its own log group when it first runs.
    source: github-aws-runners/terraform-aws-github-runner#5323
    calls: [lambda Invoke]
    makes: log group
    named: /aws/lambda/{FunctionName}
    by_function: FunctionName
  - rule: EKS makes a cluster's log group as soon as the cluster has logs.
    source: terraform-aws-modules/terraform-aws-eks#411
    calls: [eks CreateCluster, eks UpdateClusterConfig]
    when: [clusterLogging.enabled=true]
    makes: log group
    named: /aws/eks/{.name}/cluster
  - rule: RDS makes a log group for each log that a database exports.
    source: hashicorp/terraform-provider-aws#5348
    calls: [rds CreateDBInstance, rds CreateDBInstanceReadReplica]
    makes: log group
    named: /aws/rds/instance/{DBInstanceIdentifier}/{EnableCloudwatchLogsExports}
  - rule: RDS makes a log group for each log that a database exports.
    source: hashicorp/terraform-provider-aws#5348
    calls: [rds ModifyDBInstance]
    makes: log group
    named: /aws/rds/instance/{DBInstanceIdentifier}/{EnableLogTypes}
  - rule: RDS makes a log group for each log that a cluster exports.
    source: aws-cloudformation/cloudformation-coverage-roadmap#190
    calls: [rds CreateDBCluster]
    makes: log group
    named: /aws/rds/cluster/{DBClusterIdentifier}/{EnableCloudwatchLogsExports}
  - rule: API Gateway makes a stage's log group by itself once the stage has execution logs.
    source: hashicorp/terraform-provider-aws#8413
    calls: [apigateway UpdateStage]
    when: ["path=*/logging/loglevel", "!value=OFF"]
    makes: log group
    named: API-Gateway-Execution-Logs_{restApiId}/{stageName}
  - rule: ECS makes its service-linked role with the account's first cluster.
    source: model
    calls: [ecs CreateCluster]
    makes: service-linked role
    named: ecs.amazonaws.com
  - rule: Auto Scaling makes its service-linked role with the account's first group.
    source: model
    calls: [autoscaling CreateAutoScalingGroup]
    when: ["!ServiceLinkedRoleARN"]
    makes: service-linked role
    named: autoscaling.amazonaws.com

taken:
  log group:
    call: logs CreateLogGroup
    name: logGroupName
    error: [400, ResourceAlreadyExistsException, The specified log group already exists]
  service-linked role:
    call: iam CreateServiceLinkedRole
    name: AWSServiceName
    unless: CustomSuffix
    error: [400, InvalidInput, "Service role name for {name} has been taken in this account, please try a different suffix."]

defaults:
  - rule: A new bucket blocks public access, and has no ACLs.
    source: model
    calls: [s3 CreateBucket]
    sets:
      - service: s3
        action: PutPublicAccessBlock
        with:
          Bucket: $Bucket
          PublicAccessBlockConfiguration:
            {BlockPublicAcls: true, IgnorePublicAcls: true, BlockPublicPolicy: true, RestrictPublicBuckets: true}
      - service: s3
        action: PutBucketOwnershipControls
        with: {Bucket: $Bucket, OwnershipControls: {Rules: [{ObjectOwnership: BucketOwnerEnforced}]}}
