# Values that only one object may hold. `ScarceRow` in scarce.rs explains the fields. `{name}` is the value.
scarce:
  - rule: Two rules of a listener cannot have one priority.
    source: model
    calls: [elasticloadbalancing CreateRule, elasticloadbalancing SetRulePriorities]
    value: Priority
    within: ListenerArn
    ids: [RuleArn, RulePriorities.RuleArn]
    freed_by: [elasticloadbalancing DeleteRule]
    error: [400, PriorityInUse, "Priority '{name}' is currently in use"]
  - rule: Two listeners of a load balancer cannot have one port.
    source: model
    calls: [elasticloadbalancing CreateListener, elasticloadbalancing ModifyListener]
    value: .Port
    within: LoadBalancerArn
    ids: [ListenerArn]
    freed_by: [elasticloadbalancing DeleteListener]
    error: [400, DuplicateListener, A listener already exists on this port for this load balancer]
  - rule: Two distributions cannot have one alternate domain name.
    source: model
    calls: [cloudfront CreateDistribution, cloudfront CreateDistributionWithTags, cloudfront UpdateDistribution]
    value: Aliases.Items.CNAME
    ids: [Id]
    freed_by: [cloudfront DeleteDistribution]
    error:
      [409, CNAMEAlreadyExists, One or more of the CNAMEs you provided are already associated with a different resource.]
  - rule: Two instances in a subnet cannot have one private address.
    source: aws/aws-cli#7178
    calls: [ec2 RunInstances]
    value: PrivateIpAddress
    within: SubnetId
    ids: [instanceId, InstanceId]
    freed_by: [ec2 TerminateInstances]
    error: [400, InvalidIPAddress.InUse, "Address {name} is in use."]
  - rule: Two subnets of a VPC cannot have one address range.
    source: model
    calls: [ec2 CreateSubnet]
    value: .CidrBlock
    within: VpcId
    ids: [subnetId, SubnetId]
    freed_by: [ec2 DeleteSubnet]
    error: [400, InvalidSubnet.Conflict, "The CIDR '{name}' conflicts with another subnet"]
  - rule: A subnet is associated with one route table at a time.
    source: hashicorp/terraform-provider-aws#38960
    calls: [ec2 AssociateRouteTable]
    value: SubnetId
    ids: [associationId, AssociationId]
    freed_by: [ec2 DisassociateRouteTable]
    error: [400, Resource.AlreadyAssociated, the specified association conflicts with an existing association]
  - rule: A VPC can have one endpoint with private DNS for each service.
    source: hashicorp/terraform-provider-aws#17535
    calls: [ec2 CreateVpcEndpoint]
    when: [PrivateDnsEnabled=true]
    value: ServiceName
    within: VpcId
    ids: [vpcEndpointId, VpcEndpointId]
    freed_by: [ec2 DeleteVpcEndpoints]
    error:
      - 400
      - InvalidParameter
      - private-dns-enabled cannot be set because there is already a conflicting DNS domain for {name} in the VPC
  - rule: A user pool's domain belongs to one pool at a time.
    source: aws-samples/dcv-web-portal#16
    calls: [cognito-idp CreateUserPoolDomain]
    value: Domain
    ids: [UserPoolId]
    freed_by: [cognito-idp DeleteUserPoolDomain]
    error: [400, InvalidParameterException, Domain already associated with another user pool.]
  - rule: Two routes of an API cannot have one key.
    source: anomalyco/sst#5031
    calls: [apigateway CreateRoute, apigateway UpdateRoute]
    when: [routeKey]
    value: routeKey
    within: ApiId
    ids: [routeId, RouteId]
    freed_by: [apigateway DeleteRoute]
    error: [409, ConflictException, "Route with key {name} already exists for this API"]
