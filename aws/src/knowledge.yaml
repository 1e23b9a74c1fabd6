# Parts of an object that do not bear on each other. Calls for any other kind conflict if they name one parent.
# A noun is an action's name without its verb, in lower case and the singular.
# `and_by` and `batch` do not bear on conflicts. They say which part a call means, so that its state can be read.
parts:
  - {service: iam, nouns: [role policy], within: RoleName, by: [PolicyArn, PolicyName]}
  - {service: iam, nouns: [user policy], within: UserName, by: [PolicyArn, PolicyName]}
  - {service: iam, nouns: [group policy], within: GroupName, by: [PolicyArn, PolicyName]}
  - {service: iam, nouns: [user group], within: GroupName, by: [UserName]}
  - service: ec2
    nouns: [security group ingress, security group egress]
    within: GroupId
    by: [FromPort]
    and_by: [ToPort, IpProtocol, CidrIp, CidrIpv6, PrefixListId, GroupId]
  - service: ec2
    nouns: [route]
    within: RouteTableId
    by: [DestinationCidrBlock, DestinationIpv6CidrBlock, DestinationPrefixListId]
  - {service: ec2, nouns: [network acl entry], within: NetworkAclId, by: [RuleNumber]}
  - {service: ec2, nouns: [tag], within: ResourceId, by: [Key]}
  - {service: eks, nouns: [access entry, access policy], within: clusterName, by: [principalArn]}
  - {service: eks, nouns: [pod identity association], within: clusterName, by: [serviceAccount]}
  - {service: elasticloadbalancing, nouns: [target], within: TargetGroupArn, by: [Id]}
  - {service: events, nouns: [target], within: Rule, by: [Id, Ids]}
  - {service: lambda, nouns: [permission], within: FunctionName, by: [StatementId]}
  - service: route53
    nouns: [resource record set]
    within: HostedZoneId
    by: [Name]
    and_by: [Type, SetIdentifier]
    batch: {begins_with: Action, removal: DELETE}
  - {service: s3, nouns: [object], within: Bucket, by: [Key]}

# The provider's own mutexes. An operation that started while another held its mutex would send nothing.
# They were found by the callers of `GlobalMutexKV.Lock` in version 6.46.0. Types that end in `*` share one.
locks:
  - {type: aws_security_group_rule, on: security_group_id, apart_by: from_port}
  - {type: aws_lambda_permission, on: function_name, apart_by: statement_id}
  - {type: aws_lambda_function, apart_by: function_name}
  - {type: aws_lambda_layer_version, apart_by: layer_name}
  - {type: aws_network_interface_sg_attachment, on: network_interface_id, apart_by: security_group_id}
  - {type: aws_ec2_managed_prefix_list_entry, on: prefix_list_id, apart_by: cidr}
  - {type: aws_efs_mount_target, on: file_system_id, apart_by: file_system_id}
  - {type: aws_cloudwatch_log_metric_filter, on: log_group_name, apart_by: name}
  - {type: aws_appsync_resolver, on: api_id, apart_by: field}
  - {type: aws_api_gateway_method_response, apart_by: resource_id}
  - {type: aws_vpc_endpoint_subnet_association, on: vpc_endpoint_id, apart_by: vpc_endpoint_id}
  - {type: aws_eks_fargate_profile, on: cluster_name, apart_by: fargate_profile_name}
  - {type: aws_cloudfrontkeyvaluestore_key, on: key_value_store_arn, apart_by: key}
  - {type: aws_guardduty_organization_configuration*, on: detector_id, apart_by: name}
  - {type: aws_sagemaker_image_version, on: image_name, apart_by: base_image}
  - {type: aws_servicecatalog_portfolio_share, apart_by: principal_id}
  - {type: aws_signer_signing_profile_permission, on: profile_name, apart_by: statement_id}
  - {type: aws_synthetics_canary, apart_by: name}
  - {type: aws_connect_contact_flow*, apart_by: name}
  - {type: aws_gamelift_script, apart_by: name}
  - {type: aws_rds_custom_db_engine_version, apart_by: engine_version}
  - {type: aws_securitylake_*, apart_by: id}
  - {type: aws_waf_*, apart_by: name}
  - {type: aws_wafregional_*, apart_by: name}

# What a change may name without making it. `$name` is its name or id, and `$path` the path in its ARN.
supplies:
  - what: the IAM role
    service: iam
    prefix: role/
    stems: [role]
    made_by: aws_iam_role.name
    calls:
      - service: iam
        action: CreateRole
        with:
          RoleName: $name
          Path: $path
          AssumeRolePolicyDocument: >-
            {"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "sts:AssumeRole",
            "Principal": {"Service": "lambda.amazonaws.com"}}]}
  - what: the IAM policy
    service: iam
    prefix: policy/
    made_by: aws_iam_policy.name
    calls:
      - service: iam
        action: CreatePolicy
        with:
          PolicyName: $name
          Path: $path
          PolicyDocument: >-
            {"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "sts:GetCallerIdentity", "Resource": "*"}]}
  - what: the IAM user
    service: iam
    stems: [user]
    made_by: aws_iam_user.name
    calls: [{service: iam, action: CreateUser, with: {UserName: $name}}]
  - what: the IAM group
    service: iam
    stems: [group]
    made_by: aws_iam_group.name
    calls: [{service: iam, action: CreateGroup, with: {GroupName: $name}}]
  - what: the instance profile
    service: iam
    prefix: instance-profile/
    stems: [instanceprofile]
    made_by: aws_iam_instance_profile.name
    calls: [{service: iam, action: CreateInstanceProfile, with: {InstanceProfileName: $name}}]
  - what: the VPC
    service: ec2
    prefix: vpc-
    calls:
      - {service: ec2, action: CreateVpc, with: {CidrBlock: 100.64.0.0/16}, fixed: {moto.ec2.models.vpcs.random_vpc_id: $name}}
  - what: the subnet
    service: ec2
    prefix: subnet-
    calls:
      - service: ec2
        action: CreateSubnet
        with: {VpcId: $vpc, CidrBlock: $range, AvailabilityZone: $zone}
        fixed: {moto.ec2.models.subnets.random_subnet_id: $name}
  - what: the security group
    service: ec2
    prefix: sg-
    calls:
      - service: ec2
        action: CreateSecurityGroup
        with: {VpcId: $vpc, GroupName: $name, Description: supplied}
        fixed: {moto.ec2.models.security_groups.random_security_group_id: $name}
  - what: the route table
    service: ec2
    prefix: rtb-
    calls:
      - service: ec2
        action: CreateRouteTable
        with: {VpcId: $vpc}
        fixed: {moto.ec2.models.route_tables.random_route_table_id: $name}
  - what: the internet gateway
    service: ec2
    prefix: igw-
    calls:
      - service: ec2
        action: CreateInternetGateway
        with: {}
        fixed: {moto.ec2.models.internet_gateways.random_internet_gateway_id: $name}
  - what: the NAT gateway
    service: ec2
    prefix: nat-
    calls:
      - service: ec2
        action: CreateSubnet
        with: {VpcId: $vpc, CidrBlock: $range}
        fixed: {moto.ec2.models.subnets.random_subnet_id: subnet-00000000}
      - service: ec2
        action: CreateNatGateway
        with: {SubnetId: subnet-00000000, ConnectivityType: private}
        fixed: {moto.ec2.models.nat_gateways.random_nat_gateway_id: $name}
  - what: the image
    service: ec2
    stems: [image]
    calls: [{service: ec2, action: RegisterImage, with: {Name: $name}, fixed: {moto.ec2.models.amis.random_ami_id: $name}}]
  - what: the KMS key
    service: kms
    prefix: key/
    stems: [key, targetkey]
    calls: [{service: kms, action: CreateKey, with: {}, fixed: {moto.kms.models.generate_key_id: $name}}]
  - what: the certificate
    service: acm
    prefix: certificate/
    calls:
      - service: acm
        action: RequestCertificate
        with: {DomainName: supplied.example}
        fixed: {moto.acm.models.make_arn_for_certificate: $given}
  - what: the hosted zone
    service: route53
    stems: [hostedzone, ""]
    made_by: aws_route53_zone.name
    calls:
      - service: route53
        action: CreateHostedZone
        with: {Name: $domain, CallerReference: $name}
        fixed: {moto.route53.models.create_route53_zone_id: $name}
  - what: the bucket
    service: s3
    prefix: ""
    stems: [bucket]
    made_by: aws_s3_bucket.bucket
    calls:
      - {service: s3, action: CreateBucket, with: {Bucket: $name, CreateBucketConfiguration: {LocationConstraint: $region}}}
      - {service: s3, action: CreateBucket, with: {Bucket: $name}}
  - what: the queue
    service: sqs
    prefix: ""
    stems: [queue]
    made_by: aws_sqs_queue.name
    calls: [{service: sqs, action: CreateQueue, with: {QueueName: $name}}]
  - what: the topic
    service: sns
    prefix: ""
    made_by: aws_sns_topic.name
    calls: [{service: sns, action: CreateTopic, with: {Name: $name}}]
  - what: the log group
    service: logs
    stems: [loggroup]
    made_by: aws_cloudwatch_log_group.name
    calls: [{service: logs, action: CreateLogGroup, with: {logGroupName: $given}}]
  - what: the ECS cluster
    service: ecs
    prefix: cluster/
    stems: [cluster]
    made_by: aws_ecs_cluster.name
    calls: [{service: ecs, action: CreateCluster, with: {clusterName: $name}}]
  - what: the repository
    service: ecr
    stems: [repository]
    made_by: aws_ecr_repository.name
    calls: [{service: ecr, action: CreateRepository, with: {repositoryName: $name}}]
  - what: the secret
    service: secretsmanager
    stems: [secret]
    made_by: aws_secretsmanager_secret.name
    calls: [{service: secretsmanager, action: CreateSecret, with: {Name: $given}}]
