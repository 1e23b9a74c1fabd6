# What AWS refuses because of an object's state. `StateRow` in states.rs explains the fields.
# `$NAME` is the refused call's own argument, and `{name}` the first object that the call names.
states:
  # These also see users that are in no state, such as a seed's objects and a cluster's network interfaces.
  - rule: IAM does not delete a policy that is attached.
    source: model
    calls: [iam DeletePolicy]
    if_found:
      service: iam
      action: ListEntitiesForPolicy
      with: {PolicyArn: $PolicyArn}
      pick: PolicyRoles || PolicyUsers || PolicyGroups
    error: [409, DeleteConflict, Cannot delete a policy attached to entities.]
  - rule: EC2 does not delete a security group that a network interface has.
    source: model
    calls: [ec2 DeleteSecurityGroup]
    if_found:
      service: ec2
      action: DescribeNetworkInterfaces
      with: {Filters: [{Name: group-id, Values: [$GroupId]}]}
      pick: NetworkInterfaces
    error: [400, DependencyViolation, "resource {name} has a dependent object"]
  - rule: EC2 does not delete a security group that a rule of another group names.
    source: model
    calls: [ec2 DeleteSecurityGroup]
    if_found:
      service: ec2
      action: DescribeSecurityGroups
      with: {}
      pick: >-
        SecurityGroups[?GroupId != '$GroupId'].[IpPermissions, IpPermissionsEgress][][].UserIdGroupPairs[].GroupId
    holding: GroupId
    error: [400, DependencyViolation, "resource {name} has a dependent object"]
  - rule: EC2 does not delete a subnet that has a network interface in it.
    source: hashicorp/terraform-provider-aws#9495
    calls: [ec2 DeleteSubnet]
    if_found:
      service: ec2
      action: DescribeNetworkInterfaces
      with: {Filters: [{Name: subnet-id, Values: [$SubnetId]}]}
      pick: NetworkInterfaces
    error: [400, DependencyViolation, "The subnet '{name}' has dependencies and cannot be deleted."]
  - rule: EC2 does not release an address that a NAT gateway has.
    source: eformat/sno-for-100#5
    calls: [ec2 ReleaseAddress]
    if_found:
      service: ec2
      action: DescribeNatGateways
      with: {}
      pick: NatGateways[?State != 'deleted'].NatGatewayAddresses[].AllocationId
    holding: AllocationId
    error: [400, AuthFailure, You do not have permission to access the specified resource.]

  - rule: A key that is pending deletion cannot be used.
    source: model
    calls: [kms CreateGrant, kms EnableKey, kms EnableKeyRotation, kms Encrypt, kms GenerateDataKey]
    if_found: {service: kms, action: DescribeKey, with: {KeyId: $KeyId}, pick: KeyMetadata.KeyState == 'PendingDeletion'}
    error: [400, KMSInvalidStateException, "{name} is pending deletion."]
  - rule: A key that is pending deletion cannot be used.
    source: model
    calls: [kms CreateAlias, kms UpdateAlias]
    if_found:
      {service: kms, action: DescribeKey, with: {KeyId: $TargetKeyId}, pick: KeyMetadata.KeyState == 'PendingDeletion'}
    error: [400, KMSInvalidStateException, The key is pending deletion.]
  - rule: CloudWatch Logs cannot use a key that is disabled, as one that is pending deletion is.
    source: model
    calls: [logs AssociateKmsKey, logs CreateLogGroup]
    if_found:
      {service: kms, action: DescribeKey, with: {KeyId: $kmsKeyId}, pick: KeyMetadata.KeyState == 'PendingDeletion'}
    error: [400, InvalidParameterException, The key is pending deletion.]

  - rule: DynamoDB does not delete a table that is protected against deletion.
    source: aws-bench/aws-bench#41
    calls: [dynamodb DeleteTable]
    if_found:
      service: dynamodb
      action: DescribeTable
      with: {TableName: $TableName}
      pick: Table.DeletionProtectionEnabled
    error:
      - 400
      - ValidationException
      - Resource cannot be deleted as it is currently protected against deletion. Disable deletion protection first.
  - rule: RDS does not delete a database that is protected against deletion.
    source: model, without the code
    calls: [rds DeleteDBInstance]
    if_found:
      service: rds
      action: DescribeDBInstances
      with: {DBInstanceIdentifier: $DBInstanceIdentifier}
      pick: DBInstances[?DeletionProtection]
    error:
      - 400
      - InvalidParameterCombination
      - Cannot delete protected DB Instance, please disable deletion protection and try again.
  - rule: RDS does not delete a cluster that is protected against deletion.
    source: model, without the code
    calls: [rds DeleteDBCluster]
    if_found:
      service: rds
      action: DescribeDBClusters
      with: {DBClusterIdentifier: $DBClusterIdentifier}
      pick: DBClusters[?DeletionProtection]
    error:
      - 400
      - InvalidParameterCombination
      - Cannot delete protected Cluster, please disable deletion protection and try again.
  - rule: A load balancer that is protected against deletion cannot be deleted.
    source: model
    calls: [elasticloadbalancing DeleteLoadBalancer]
    if_found:
      service: elbv2
      action: DescribeLoadBalancerAttributes
      with: {LoadBalancerArn: $LoadBalancerArn}
      pick: Attributes[?Key == 'deletion_protection.enabled' && Value == 'true']
    error:
      [400, OperationNotPermitted, "Load balancer '{name}' cannot be deleted because deletion protection is enabled"]
  - rule: Cognito does not delete a user pool that is protected against deletion.
    source: model
    calls: [cognito-idp DeleteUserPool]
    if_found:
      service: cognito-idp
      action: DescribeUserPool
      with: {UserPoolId: $UserPoolId}
      pick: UserPool.DeletionProtection == 'ACTIVE'
    error: [400, InvalidParameterException, The user pool cannot be deleted because deletion protection is activated.]

  - rule: A VPC has one internet gateway at most.
    source: terraform-aws-modules/terraform-aws-vpc#282
    calls: [ec2 AttachInternetGateway]
    if_found:
      service: ec2
      action: DescribeInternetGateways
      with: {Filters: [{Name: attachment.vpc-id, Values: [$VpcId]}]}
      pick: InternetGateways
    error: [400, InvalidParameterValue, Network already has an internet gateway attached]
  - rule: WAF allows one IP set of a name.
    source: model
    calls: [wafv2 CreateIPSet]
    if_found: {service: wafv2, action: ListIPSets, with: {Scope: $Scope}, pick: "IPSets[].Name"}
    holding: Name
    error:
      - 400
      - WAFDuplicateItemException
      - AWS WAF couldn’t perform the operation because some resource in your request is a duplicate of an existing one.
  - rule: CloudFront allows one origin access control of a name.
    source: winglang/wing#3748
    calls: [cloudfront CreateOriginAccessControl]
    if_found:
      {service: cloudfront, action: ListOriginAccessControls, with: {}, pick: "OriginAccessControlList.Items[].Name"}
    holding: Name
    error: [409, OriginAccessControlAlreadyExists, An origin access control with the same name already exists.]

  - rule: S3 refuses a public policy while the bucket blocks those, as every new bucket does.
    source: hashicorp/terraform-provider-aws#31363
    calls: [s3 PutBucketPolicy]
    if_public: true
    if_found:
      service: s3
      action: GetPublicAccessBlock
      with: {Bucket: $Bucket}
      pick: PublicAccessBlockConfiguration.BlockPublicPolicy
    setting: &block
      {of: Bucket, calls: [s3 PutPublicAccessBlock, s3 DeletePublicAccessBlock], type: aws_s3_bucket_public_access_block}
    error:
      - 403
      - AccessDenied
      - >-
        User is not authorized to perform: s3:PutBucketPolicy on resource: "arn:aws:s3:::{name}" because public policies
        are blocked by the BlockPublicPolicy block public access setting.
  - rule: S3 refuses an ACL while the bucket's owner is enforced, as it is in every new bucket.
    source: model
    calls: [s3 PutBucketAcl]
    if_found: &owner_is_enforced
      service: s3
      action: GetBucketOwnershipControls
      with: {Bucket: $Bucket}
      pick: OwnershipControls.Rules[?ObjectOwnership == 'BucketOwnerEnforced']
    setting: &ownership
      of: Bucket
      calls: [s3 PutBucketOwnershipControls, s3 DeleteBucketOwnershipControls]
      type: aws_s3_bucket_ownership_controls
    error: [400, AccessControlListNotSupported, The bucket does not allow ACLs]
  - rule: S3 refuses an ACL while the bucket's owner is enforced, as it is in every new bucket.
    source: model
    calls: [s3 PutObject, s3 PutObjectAcl]
    when: [ACL=public-*]
    if_found: *owner_is_enforced
    setting: *ownership
    error: [400, AccessControlListNotSupported, The bucket does not allow ACLs]
  - rule: S3 refuses a public ACL while the bucket blocks those, as every new bucket does.
    source: model
    calls: [s3 PutBucketAcl, s3 PutObject, s3 PutObjectAcl]
    when: [ACL=public-*]
    if_found:
      service: s3
      action: GetPublicAccessBlock
      with: {Bucket: $Bucket}
      pick: PublicAccessBlockConfiguration.BlockPublicAcls
    setting: *block
    error: [403, AccessDenied, Access Denied]
