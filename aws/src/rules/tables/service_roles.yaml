# What services need of the roles that they are given. `ServiceRoleRow` in service_roles.rs explains the fields.
# `{name}` is the role. A row is `retried` only if the pinned provider's binary has its message among those it retries.
service_roles:
  - rule: Lambda checks that the role of a function in a VPC may make network interfaces.
    source: terraform-aws-modules/terraform-aws-lambda#326
    calls: [lambda CreateFunction, lambda UpdateFunctionConfiguration]
    when: [VpcConfig.SubnetIds]
    role: Role
    of: FunctionName
    needs: ["ec2:CreateNetworkInterface"]
    spreading: retried
    error:
      - 400
      - InvalidParameterValueException
      - >-
        The provided execution role does not have permissions to call CreateNetworkInterface on EC2
  - rule: Lambda checks that a function's role may write to its dead-letter queue.
    source: elastic/beats#13963
    calls: [lambda CreateFunction, lambda UpdateFunctionConfiguration]
    when: ["DeadLetterConfig.TargetArn=arn:*:sqs:*"]
    role: Role
    of: FunctionName
    needs: ["sqs:SendMessage"]
    spreading: retried
    error:
      - 400
      - InvalidParameterValueException
      - >-
        The provided execution role does not have permissions to call SendMessage on SQS
  - rule: Lambda checks that a function's role may write to its dead-letter topic.
    source: functionalone/serverless-iam-roles-per-function#5
    calls: [lambda CreateFunction, lambda UpdateFunctionConfiguration]
    when: ["DeadLetterConfig.TargetArn=arn:*:sns:*"]
    role: Role
    of: FunctionName
    needs: ["sns:Publish"]
    spreading: retried
    error:
      - 400
      - InvalidParameterValueException
      - >-
        The provided execution role does not have permissions to call Publish on SNS
  - rule: Lambda checks that a function's role may read the queue that is mapped to it.
    source: anomalyco/sst#5737
    calls: [lambda CreateEventSourceMapping]
    when: ["EventSourceArn=arn:*:sqs:*"]
    role: Role
    of: FunctionName
    needs: ["sqs:ReceiveMessage"]
    spreading: retried
    error:
      - 400
      - InvalidParameterValueException
      - >-
        The function execution role does not have permissions to call ReceiveMessage on SQS
  - rule: Lambda checks that a function's role may read the stream that is mapped to it.
    source: alertlogic/cwe-collector#2
    calls: [lambda CreateEventSourceMapping]
    when: ["EventSourceArn=arn:*:kinesis:*"]
    role: Role
    of: FunctionName
    needs: ["kinesis:GetRecords"]
    spreading: retried
    error:
      - 400
      - InvalidParameterValueException
      - >-
        Cannot access the stream. Please ensure the role can perform the GetRecords, GetShardIterator, DescribeStream,
        and ListStreams Actions on your stream.
  - rule: Lambda checks that a function's role may read the stream that is mapped to it.
    source: alertlogic/cwe-collector#2
    calls: [lambda CreateEventSourceMapping]
    when: ["EventSourceArn=arn:*:dynamodb:*"]
    role: Role
    of: FunctionName
    needs: ["dynamodb:GetRecords"]
    spreading: retried
    error:
      - 400
      - InvalidParameterValueException
      - >-
        Cannot access the stream. Please ensure the role can perform the GetRecords, GetShardIterator, DescribeStream,
        and ListStreams Actions on your stream.
  - rule: Lambda deletes a function's network interfaces as the function's role.
    source: terraform-aws-modules/terraform-aws-lambda#310
    calls: [lambda DeleteFunction]
    role: Role
    of: FunctionName
    with: vpc_config
    needs: ["ec2:DeleteNetworkInterface"]
    leaves: the network interfaces
  - rule: EKS needs the policies of a cluster's role from before the cluster is made until it has gone.
    source: https://docs.aws.amazon.com/eks/latest/userguide/cluster-iam-role.html
    calls: [eks CreateCluster]
    role: roleArn
    needs: ["ec2:DescribeInstances"]
  - rule: EKS deletes what it has made for a cluster as the cluster's role.
    source: hashicorp/terraform-provider-aws#12285
    calls: [eks DeleteCluster]
    role: roleArn
    of: name
    needs: ["ec2:DeleteSecurityGroup"]
    leaves: the security groups
  - rule: EKS needs the policies of a node group's role from before the group is made until it has gone.
    source: https://docs.aws.amazon.com/eks/latest/userguide/create-node-role.html
    calls: [eks CreateNodegroup]
    role: nodeRole
    needs: ["eks:DescribeCluster", "ec2:AssignPrivateIpAddresses", "ecr:BatchGetImage"]
  - rule: A node cannot join its cluster before its role has the policies for nodes.
    source: https://docs.aws.amazon.com/eks/latest/userguide/create-node-role.html
    calls: [eks CreateNodegroup]
    role: nodeRole
    needs: ["eks:DescribeCluster", "ec2:AssignPrivateIpAddresses", "ecr:BatchGetImage"]
    waits: true
    error: [400, NodeCreationFailure, "Instances failed to join the kubernetes cluster"]
  - rule: A node deletes the network interfaces of its pods as its own role.
    source: hashicorp/terraform-provider-aws#9495
    calls: [eks DeleteNodegroup]
    role: nodeRole
    of: nodegroupName
    needs: ["ec2:DeleteNetworkInterface"]
    leaves: the network interfaces
  - rule: ECS checks that a service's role may use its load balancer.
    source: TeliaSoneraNorge/divx-terraform-modules#28
    calls: [ecs CreateService]
    when: [loadBalancers.containerName]
    role: role
    needs: ["elasticloadbalancing:RegisterTargets"]
    spreading: retried
    error:
      - 400
      - InvalidParameterException
      - >-
        Unable to assume role and validate the specified targetGroupArn. Please verify that the ECS service role being
        passed has the proper permissions.
  - rule: ECS takes a service's tasks out of the load balancer as the service's role, and drains until it can.
    source: cloudposse/terraform-aws-ecs-alb-service-task#187
    calls: [ecs DeleteService]
    role: role
    of: service
    needs: ["elasticloadbalancing:DeregisterTargets"]
    leaves: the draining tasks
  - rule: Batch deletes a compute environment's cluster as the environment's role.
    source: ekristen/aws-nuke#674
    calls: [batch DeleteComputeEnvironment]
    role: serviceRole
    of: computeEnvironment
    needs: ["ecs:DeleteCluster"]
    leaves: the invalid environment
  - rule: CloudTrail checks that a trail's role may write to its log group.
    source: cloudposse/terraform-aws-cloudwatch-logs#38
    calls: [cloudtrail CreateTrail, cloudtrail UpdateTrail]
    role: CloudWatchLogsRoleArn
    needs: ["logs:PutLogEvents"]
    error:
      - 400
      - InvalidCloudWatchLogsLogGroupArnException
      - >-
        Access denied. Verify in IAM that the role has adequate permissions.
  - rule: CloudWatch Logs sends a test message as a subscription's role.
    source: awsdocs/amazon-cloudwatch-logs-user-guide#47
    calls: [logs PutSubscriptionFilter]
    when: ["destinationArn=arn:*:firehose:*"]
    role: roleArn
    needs: ["firehose:PutRecord"]
    spreading: retried
    error:
      - 400
      - InvalidParameterException
      - >-
        Could not deliver test message to specified Firehose stream. Check if the given Firehose stream is in ACTIVE
        state.
  - rule: CloudWatch Logs sends a test message as a subscription's role.
    source: awsdocs/amazon-cloudwatch-logs-user-guide#47
    calls: [logs PutSubscriptionFilter]
    when: ["destinationArn=arn:*:kinesis:*"]
    role: roleArn
    needs: ["kinesis:PutRecord"]
    spreading: retried
    error:
      - 400
      - InvalidParameterException
      - >-
        Could not deliver test message to specified Kinesis stream. Check if the given kinesis stream is in ACTIVE
        state.
  - rule: API Gateway checks that the account's role may write logs.
    source: tmobile/jazz-installer#597
    calls: [apigateway UpdateAccount]
    when: [path=/cloudwatchRoleArn]
    role: value
    needs: ["logs:PutLogEvents"]
    spreading: retried
    error:
      - 400
      - BadRequestException
      - >-
        The role ARN does not have required permissions configured. Please grant trust permission for API Gateway and
        add the required role policy.
  - rule: RDS checks that a monitoring role may write logs.
    source: claranet/terraform-aws-aurora#23
    calls: [rds CreateDBInstance]
    role: MonitoringRoleArn
    needs: ["logs:PutLogEvents"]
    spreading: retried
    error:
      - 400
      - InvalidParameterValue
      - >-
        IAM role ARN value is invalid or does not include the required permissions for: ENHANCED_MONITORING
  - rule: Step Functions checks that a state machine's role may deliver its logs.
    source: aws-samples/serverless-patterns#102
    calls: [states CreateStateMachine]
    when: [cloudWatchLogsLogGroup.logGroupArn]
    role: roleArn
    needs: ["logs:CreateLogDelivery"]
    error: [400, AccessDeniedException, "The state machine IAM Role is not authorized to access the Log Destination"]
  - rule: CodeBuild checks that the role of a project in a VPC may describe its network.
    source: aws/aws-cdk#2652
    calls: [codebuild CreateProject]
    when: [vpcConfig.vpcId]
    role: serviceRole
    needs: ["ec2:DescribeSecurityGroups"]
    spreading: retried
    error: [400, InvalidInputException, "Not authorized to perform DescribeSecurityGroups"]
  - rule: Firehose checks that a stream's role may read the stream that is its source.
    source: aws/aws-cdk#5221
    calls: [firehose CreateDeliveryStream]
    role: KinesisStreamSourceConfiguration.RoleARN
    needs: ["kinesis:DescribeStream"]
    spreading: retried
    error:
      - 400
      - InvalidArgumentException
      - >-
        Role {name} is not authorized to perform: kinesis:DescribeStream on the source stream
