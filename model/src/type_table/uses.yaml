# Whether an object can be deleted while it is in use. `InUseRow` in uses.rs explains the fields.
#
# The rows are model-written, and were not compared with AWS. A call begins with the name that its service signs with.
# A `source` is one of these, and a test holds each row to the first two:
#   model                     botocore 1.43's model of the call, which lists this error or lists none
#   model, without the code   the same, but the model's list lacks the error that AWS is reported to give
#   OWNER/REPOSITORY#NUMBER   a public report on GitHub
#   an address                a page of AWS's documentation
# A source shows the rule. It does not always show the words of the message.
in_use:
  aws_security_group:
    rule: EC2 does not delete a security group that a network interface has.
    source: model
    call: ec2 DeleteSecurityGroup
    error: [400, DependencyViolation, "resource {id} has a dependent object"]
    by: [
      aws_instance.vpc_security_group_ids, aws_lb.security_groups, aws_elb.security_groups,
      aws_network_interface.security_groups, aws_lambda_function.vpc_config, aws_db_instance.vpc_security_group_ids,
      aws_rds_cluster.vpc_security_group_ids, aws_docdb_cluster.vpc_security_group_ids,
      aws_neptune_cluster.vpc_security_group_ids, aws_redshift_cluster.vpc_security_group_ids,
      aws_db_proxy.vpc_security_group_ids, aws_ecs_service.network_configuration, aws_vpc_endpoint.security_group_ids,
      aws_efs_mount_target.security_groups, aws_elasticache_cluster.security_group_ids,
      aws_elasticache_replication_group.security_group_ids, aws_elasticache_serverless_cache.security_group_ids,
      aws_opensearch_domain.vpc_options, aws_elasticsearch_domain.vpc_options, aws_mq_broker.security_groups,
      aws_msk_cluster.broker_node_group_info, aws_apigatewayv2_vpc_link.security_group_ids,
      aws_route53_resolver_endpoint.security_group_ids, aws_mwaa_environment.network_configuration,
      aws_instance.security_groups, aws_network_interface_sg_attachment.security_group_id,
      aws_vpc_endpoint_security_group_association.security_group_id,
    ]
    despite: [
      aws_security_group, aws_default_security_group, aws_security_group_rule, aws_vpc_security_group_ingress_rule,
      aws_vpc_security_group_egress_rule, aws_launch_template, aws_launch_configuration, aws_codebuild_project,
      aws_cloudwatch_event_target, aws_scheduler_schedule, aws_glue_connection, aws_eks_cluster,
    ]
  aws_subnet:
    rule: EC2 does not delete a subnet that has a network interface in it.
    source: hashicorp/terraform-provider-aws#9495
    call: ec2 DeleteSubnet
    error: [400, DependencyViolation, "The subnet '{id}' has dependencies and cannot be deleted."]
    by: [
      aws_instance.subnet_id, aws_lb.subnets, aws_elb.subnets, aws_network_interface.subnet_id,
      aws_lambda_function.vpc_config, aws_ecs_service.network_configuration, aws_vpc_endpoint.subnet_ids,
      aws_efs_mount_target.subnet_id, aws_elasticache_serverless_cache.subnet_ids, aws_opensearch_domain.vpc_options,
      aws_elasticsearch_domain.vpc_options, aws_mq_broker.subnet_ids, aws_msk_cluster.broker_node_group_info,
      aws_apigatewayv2_vpc_link.subnet_ids, aws_route53_resolver_endpoint.ip_address,
      aws_mwaa_environment.network_configuration, aws_nat_gateway.subnet_id,
      aws_ec2_transit_gateway_vpc_attachment.subnet_ids, aws_eks_node_group.subnet_ids, aws_db_proxy.vpc_subnet_ids,
    ]
    despite: [
      aws_route_table_association, aws_network_acl, aws_network_acl_association, aws_default_network_acl,
      aws_db_subnet_group, aws_elasticache_subnet_group, aws_launch_template, aws_codebuild_project,
      aws_cloudwatch_event_target, aws_scheduler_schedule, aws_flow_log, aws_eks_cluster,
    ]
  aws_ec2_managed_prefix_list:
    rule: EC2 does not delete a prefix list that a rule or a route names.
    source: model
    call: ec2 DeleteManagedPrefixList
    error: [400, DependencyViolation, "The prefix list '{id}' is referenced by one or more resources."]
    by: [
      aws_security_group_rule.prefix_list_ids,
      aws_vpc_security_group_ingress_rule.prefix_list_id, aws_vpc_security_group_egress_rule.prefix_list_id,
      aws_route.destination_prefix_list_id,
    ]
    despite: [aws_ec2_managed_prefix_list_entry]
  aws_placement_group:
    rule: EC2 does not delete a placement group that has instances.
    source: model
    call: ec2 DeletePlacementGroup
    error: [400, InvalidPlacementGroup.InUse, "The placement group '{id}' is in use and may not be deleted."]
    by: [aws_instance.placement_group]
    despite: [aws_launch_template]
  aws_ebs_volume:
    rule: EC2 does not delete a volume that is attached.
    source: model
    call: ec2 DeleteVolume
    error: [400, VolumeInUse, "Volume {id} is currently attached to an instance"]
    by: [aws_volume_attachment.volume_id]
    despite: [aws_ebs_snapshot, aws_instance]
  aws_ec2_transit_gateway:
    rule: EC2 does not delete a transit gateway that has attachments.
    source: hashicorp/terraform-provider-aws#7196
    call: ec2 DeleteTransitGateway
    error: [400, IncorrectState, "{id} has non-deleted Transit Gateway Attachments: {user}."]
    by: [aws_ec2_transit_gateway_vpc_attachment.transit_gateway_id, aws_vpn_connection.transit_gateway_id]
    despite: [aws_route, aws_route_table]
  aws_customer_gateway:
    rule: EC2 does not delete a customer gateway that a VPN connection uses.
    source: model
    call: ec2 DeleteCustomerGateway
    error: [400, IncorrectState, "The customer gateway is in use."]
    by: [aws_vpn_connection.customer_gateway_id]
  aws_acm_certificate:
    rule: ACM does not delete a certificate that another service uses.
    source: model
    call: acm DeleteCertificate
    error: [400, ResourceInUseException, "Certificate {id} in account {account} is in use."]
    by: [
      aws_lb_listener.certificate_arn, aws_lb_listener_certificate.certificate_arn, aws_elb.listener,
      aws_cloudfront_distribution.viewer_certificate, aws_api_gateway_domain_name.certificate_arn,
      aws_api_gateway_domain_name.regional_certificate_arn, aws_apigatewayv2_domain_name.domain_name_configuration,
      aws_cognito_user_pool_domain.certificate_arn, aws_appsync_domain_name.certificate_arn,
      aws_ec2_client_vpn_endpoint.server_certificate_arn, aws_opensearch_domain.domain_endpoint_options,
    ]
    despite: [aws_acm_certificate_validation, aws_route53_record]
  aws_iam_server_certificate:
    rule: IAM does not delete a certificate that a load balancer or a distribution uses.
    source: hashicorp/terraform#3412
    call: iam DeleteServerCertificate
    error: [409, DeleteConflict, "Certificate: {id} is currently in use by {user}. Please remove it first before deleting it from IAM."]
    by: [
      aws_lb_listener.certificate_arn, aws_lb_listener_certificate.certificate_arn, aws_elb.listener,
      aws_cloudfront_distribution.viewer_certificate,
    ]
  aws_iam_policy:
    rule: IAM does not delete a policy that is attached, or is a permissions boundary.
    source: model
    call: iam DeletePolicy
    error: [409, DeleteConflict, "Cannot delete a policy attached to entities."]
    by: [
      aws_iam_role_policy_attachment.policy_arn, aws_iam_user_policy_attachment.policy_arn,
      aws_iam_group_policy_attachment.policy_arn, aws_iam_policy_attachment.policy_arn,
      aws_iam_role.permissions_boundary, aws_iam_user.permissions_boundary,
    ]
    despite: [aws_ssoadmin_customer_managed_policy_attachment, aws_iam_role_policy_attachments_exclusive]
  aws_lb_target_group:
    rule: A target group cannot be deleted while a listener or a rule forwards to it.
    source: model
    call: elasticloadbalancing DeleteTargetGroup
    error: [400, ResourceInUse, "Target group '{id}' is currently in use by a listener or a rule"]
    by: [aws_lb_listener.default_action, aws_lb_listener_rule.action]
    despite: [
      aws_lb_target_group_attachment, aws_autoscaling_group, aws_autoscaling_attachment,
      aws_autoscaling_traffic_source_attachment, aws_ecs_service, aws_codedeploy_deployment_group,
    ]
  aws_lb:
    rule: A load balancer cannot be deleted while an endpoint service uses it.
    source: hashicorp/terraform-provider-aws#5701
    call: elasticloadbalancing DeleteLoadBalancer
    error: [400, ResourceInUse, "Load balancer '{id}' cannot be deleted because it is currently associated with another service"]
    by: [
      aws_vpc_endpoint_service.network_load_balancer_arns, aws_vpc_endpoint_service.gateway_load_balancer_arns,
      aws_api_gateway_vpc_link.target_arns,
    ]
    despite: [
      aws_lb_listener, aws_lb_target_group, aws_route53_record, aws_wafv2_web_acl_association, aws_shield_protection,
      aws_globalaccelerator_endpoint_group, aws_cloudfront_distribution,
    ]
  aws_launch_configuration:
    rule: Auto Scaling does not delete a launch configuration that a group has.
    source: model
    call: autoscaling DeleteLaunchConfiguration
    error: [400, ResourceInUse, "Cannot delete launch configuration {id} because it is attached to AutoScalingGroup {user}"]
    by: [aws_autoscaling_group.launch_configuration]
  aws_db_parameter_group:
    rule: A parameter group cannot be deleted while a database is a member of it.
    source: model
    call: rds DeleteDBParameterGroup
    error: [400, InvalidDBParameterGroupState, "One or more database instances are still members of this parameter group {id}, so the group cannot be deleted"]
    by: [aws_db_instance.parameter_group_name, aws_rds_cluster_instance.db_parameter_group_name]
    despite: [aws_rds_cluster]
  aws_rds_cluster_parameter_group:
    rule: A parameter group cannot be deleted while a database is a member of it.
    source: model
    call: rds DeleteDBClusterParameterGroup
    error: [400, InvalidDBParameterGroupState, "One or more database instances are still members of this parameter group {id}, so the group cannot be deleted"]
    by: [aws_rds_cluster.db_cluster_parameter_group_name]
  aws_docdb_cluster_parameter_group:
    rule: A parameter group cannot be deleted while a database is a member of it.
    source: model
    call: rds DeleteDBClusterParameterGroup
    error: [400, InvalidDBParameterGroupState, "One or more database instances are still members of this parameter group {id}, so the group cannot be deleted"]
    by: [aws_docdb_cluster.db_cluster_parameter_group_name]
  aws_neptune_cluster_parameter_group:
    rule: A parameter group cannot be deleted while a database is a member of it.
    source: model
    call: rds DeleteDBClusterParameterGroup
    error: [400, InvalidDBParameterGroupState, "One or more database instances are still members of this parameter group {id}, so the group cannot be deleted"]
    by: [aws_neptune_cluster.neptune_cluster_parameter_group_name]
  aws_db_subnet_group:
    rule: RDS does not delete a subnet group that a database is in.
    source: model
    call: rds DeleteDBSubnetGroup
    error: [400, InvalidDBSubnetGroupStateFault, "Cannot delete the subnet group '{id}' because at least one database instance: {user} is still using it."]
    by: [
      aws_db_instance.db_subnet_group_name, aws_rds_cluster.db_subnet_group_name,
      aws_rds_cluster_instance.db_subnet_group_name, aws_docdb_cluster.db_subnet_group_name,
    ]
  aws_db_option_group:
    rule: RDS does not delete an option group that a database has.
    source: hashicorp/terraform-provider-aws#4597
    call: rds DeleteOptionGroup
    error: [400, InvalidOptionGroupStateFault, "The option group '{id}' cannot be deleted because it is in use."]
    by: [aws_db_instance.option_group_name]
  aws_rds_cluster:
    rule: RDS does not delete a cluster that has instances.
    source: aws-controllers-k8s/community#1151
    call: rds DeleteDBCluster
    error: [400, InvalidDBClusterStateFault, "Cluster cannot be deleted, it still contains DB instances in non-deleting state."]
    by: [aws_rds_cluster_instance.cluster_identifier]
    despite: [
      aws_db_proxy_target, aws_rds_cluster_endpoint, aws_rds_cluster_role_association, aws_appautoscaling_target,
      aws_db_event_subscription, aws_backup_selection,
    ]
  aws_elasticache_parameter_group:
    rule: ElastiCache does not delete a parameter group that a cache has.
    source: model
    call: elasticache DeleteCacheParameterGroup
    error: [400, InvalidCacheParameterGroupState, "One or more cache clusters are still members of this parameter group {id}, so the group cannot be deleted."]
    by: [aws_elasticache_cluster.parameter_group_name, aws_elasticache_replication_group.parameter_group_name]
  aws_elasticache_subnet_group:
    rule: ElastiCache does not delete a subnet group that a cache is in.
    source: model
    call: elasticache DeleteCacheSubnetGroup
    error: [400, CacheSubnetGroupInUse, "Cache subnet group {id} is currently in use by a cache cluster."]
    by: [aws_elasticache_cluster.subnet_group_name, aws_elasticache_replication_group.subnet_group_name]
  aws_redshift_parameter_group:
    rule: Redshift does not delete a parameter group that a cluster has.
    source: model
    call: redshift DeleteClusterParameterGroup
    error: [400, InvalidClusterParameterGroupState, "One or more clusters are still members of this parameter group {id}, so the group cannot be deleted"]
    by: [aws_redshift_cluster.cluster_parameter_group_name]
  aws_redshift_subnet_group:
    rule: Redshift does not delete a subnet group that a cluster is in.
    source: model
    call: redshift DeleteClusterSubnetGroup
    error: [400, InvalidClusterSubnetGroupStateFault, "Cannot delete the subnet group '{id}' because at least one cluster: {user} is still using it."]
    by: [aws_redshift_cluster.cluster_subnet_group_name]
  aws_ecs_capacity_provider:
    rule: ECS does not delete a capacity provider that a cluster or a service has.
    source: model
    call: ecs DeleteCapacityProvider
    error: [400, ClientException, "The specified capacity provider is in use and cannot be removed."]
    by: [aws_ecs_cluster_capacity_providers.capacity_providers, aws_ecs_service.capacity_provider_strategy]
  aws_ecs_cluster:
    rule: ECS does not delete a cluster that has services.
    source: model
    call: ecs DeleteCluster
    error: [400, ClusterContainsServicesException, "The Cluster cannot be deleted while Services are active."]
    by: [aws_ecs_service.cluster]
    despite: [
      aws_ecs_cluster_capacity_providers, aws_cloudwatch_event_target, aws_scheduler_schedule,
      aws_codedeploy_deployment_group,
    ]
  aws_service_discovery_service:
    rule: Cloud Map does not delete a service that has registered instances.
    source: model
    call: servicediscovery DeleteService
    error: [400, ResourceInUse, "Service contains registered instances; delete the instances before deleting the service"]
    by: [aws_ecs_service.service_registries]
    despite: [aws_apigatewayv2_integration]
  aws_service_discovery_private_dns_namespace:
    rule: Cloud Map does not delete a namespace that has services.
    source: model
    call: servicediscovery DeleteNamespace
    error: [400, ResourceInUse, "Namespace has associated services; delete the services before deleting the namespace"]
    by: [aws_service_discovery_service.namespace_id, aws_service_discovery_service.dns_config]
    despite: [aws_ecs_cluster]
  aws_service_discovery_public_dns_namespace:
    rule: Cloud Map does not delete a namespace that has services.
    source: model
    call: servicediscovery DeleteNamespace
    error: [400, ResourceInUse, "Namespace has associated services; delete the services before deleting the namespace"]
    by: [aws_service_discovery_service.namespace_id, aws_service_discovery_service.dns_config]
    despite: [aws_ecs_cluster]
  aws_service_discovery_http_namespace:
    rule: Cloud Map does not delete a namespace that has services.
    source: model
    call: servicediscovery DeleteNamespace
    error: [400, ResourceInUse, "Namespace has associated services; delete the services before deleting the namespace"]
    by: [aws_service_discovery_service.namespace_id, aws_service_discovery_service.dns_config]
    despite: [aws_ecs_cluster]
  aws_batch_compute_environment:
    rule: Batch does not delete a compute environment that a job queue has.
    source: model
    call: batch DeleteComputeEnvironment
    error: [400, ClientException, "Cannot delete, found existing JobQueue relationship"]
    by: [aws_batch_job_queue.compute_environments, aws_batch_job_queue.compute_environment_order]
  aws_cloudfront_cache_policy:
    rule: CloudFront does not delete a cache policy that a distribution has.
    source: model
    call: cloudfront DeleteCachePolicy
    error: [409, CachePolicyInUse, "The specified cache policy is currently associated with a cache behavior. Please disassociate the policy before deleting."]
    by: [aws_cloudfront_distribution.default_cache_behavior, aws_cloudfront_distribution.ordered_cache_behavior]
  aws_cloudfront_origin_request_policy:
    rule: CloudFront does not delete an origin request policy that a distribution has.
    source: model
    call: cloudfront DeleteOriginRequestPolicy
    error: [409, OriginRequestPolicyInUse, "The specified origin request policy is currently associated with a cache behavior. Please disassociate the policy before deleting."]
    by: [aws_cloudfront_distribution.default_cache_behavior, aws_cloudfront_distribution.ordered_cache_behavior]
  aws_cloudfront_response_headers_policy:
    rule: CloudFront does not delete a response headers policy that a distribution has.
    source: model
    call: cloudfront DeleteResponseHeadersPolicy
    error: [409, ResponseHeadersPolicyInUse, "The specified response headers policy is currently associated with a cache behavior. Please disassociate the policy before deleting."]
    by: [aws_cloudfront_distribution.default_cache_behavior, aws_cloudfront_distribution.ordered_cache_behavior]
  aws_cloudfront_function:
    rule: CloudFront does not delete a function that a distribution has.
    source: model
    call: cloudfront DeleteFunction
    error: [409, FunctionInUse, "Cannot delete function {id}, it is in use by 1 distributions"]
    by: [aws_cloudfront_distribution.default_cache_behavior, aws_cloudfront_distribution.ordered_cache_behavior]
  aws_cloudfront_key_group:
    rule: CloudFront does not delete a key group that a distribution has.
    source: model
    call: cloudfront DeleteKeyGroup
    error: [409, ResourceInUse, "Cannot delete this resource because it is in use."]
    by: [aws_cloudfront_distribution.default_cache_behavior, aws_cloudfront_distribution.ordered_cache_behavior]
  aws_cloudfront_origin_access_control:
    rule: CloudFront does not delete an origin access control that a distribution has.
    source: model
    call: cloudfront DeleteOriginAccessControl
    error: [409, OriginAccessControlInUse, "The CloudFront origin access control is still being used."]
    by: [aws_cloudfront_distribution.origin]
  aws_cloudfront_public_key:
    rule: CloudFront does not delete a public key that is in a key group.
    source: model
    call: cloudfront DeletePublicKey
    error: [409, PublicKeyInUse, "The Cloudfront public key is currently associated with either Key Group or FLE profile. Please disassociate the key before deleting."]
    by: [aws_cloudfront_key_group.items]
  aws_wafv2_ip_set:
    rule: WAF does not delete an IP set that a rule names.
    source: model
    call: wafv2 DeleteIPSet
    error: [400, WAFAssociatedItemException, "AWS WAF couldn’t perform the operation because your resource is being used by another resource or it’s associated with another resource."]
    by: [aws_wafv2_web_acl.rule, aws_wafv2_rule_group.rule]
  aws_wafv2_regex_pattern_set:
    rule: WAF does not delete a pattern set that a rule names.
    source: model
    call: wafv2 DeleteRegexPatternSet
    error: [400, WAFAssociatedItemException, "AWS WAF couldn’t perform the operation because your resource is being used by another resource or it’s associated with another resource."]
    by: [aws_wafv2_web_acl.rule, aws_wafv2_rule_group.rule]
  aws_wafv2_rule_group:
    rule: WAF does not delete a rule group that a web ACL names.
    source: model
    call: wafv2 DeleteRuleGroup
    error: [400, WAFAssociatedItemException, "AWS WAF couldn’t perform the operation because your resource is being used by another resource or it’s associated with another resource."]
    by: [aws_wafv2_web_acl.rule]
  aws_wafv2_web_acl:
    rule: WAF does not delete a web ACL that protects a resource.
    source: model
    call: wafv2 DeleteWebACL
    error: [400, WAFAssociatedItemException, "AWS WAF couldn’t perform the operation because your resource is being used by another resource or it’s associated with another resource."]
    by: [aws_wafv2_web_acl_association.web_acl_arn, aws_cloudfront_distribution.web_acl_id]
    despite: [aws_wafv2_web_acl_logging_configuration, aws_api_gateway_stage]
  aws_api_gateway_deployment:
    rule: API Gateway does not delete a deployment that a stage serves.
    source: model
    call: apigateway DeleteDeployment
    error: [400, BadRequestException, "Active stages pointing to this deployment must be moved or deleted"]
    by: [aws_api_gateway_stage.deployment_id]
  aws_api_gateway_vpc_link:
    rule: API Gateway does not delete a VPC link that an integration uses.
    source: hashicorp/terraform-provider-aws#12195
    call: apigateway DeleteVpcLink
    error: [400, BadRequestException, "Cannot delete vpc link. Vpc link '{id}', is referenced in [{user}]"]
    by: [aws_api_gateway_integration.connection_id]
  aws_api_gateway_model:
    rule: API Gateway does not delete a model that a method names.
    source: amazon-archives/aws-apigateway-importer#89
    call: apigateway DeleteModel
    error: [409, ConflictException, "Cannot delete model '{id}', is referenced in method request: {user}"]
    by: [aws_api_gateway_method.request_models, aws_api_gateway_method_response.response_models]
  aws_apigatewayv2_integration:
    rule: API Gateway does not delete an integration that a route leads to.
    source: milliHQ/terraform-aws-next-js#247
    call: apigateway DeleteIntegration
    error: [409, ConflictException, "Cannot delete Integration because it is referenced by the following Routes with Ids: [{user}]"]
    by: [aws_apigatewayv2_route.target]
    despite: [aws_apigatewayv2_integration_response, aws_apigatewayv2_deployment]
  aws_apigatewayv2_authorizer:
    rule: API Gateway does not delete an authorizer that a route has.
    source: anomalyco/sst#5586
    call: apigateway DeleteAuthorizer
    error: [409, ConflictException, "Cannot delete authorizer '{id}', is referenced in route: {user}"]
    by: [aws_apigatewayv2_route.authorizer_id]
  aws_cognito_user_pool:
    rule: Cognito does not delete a user pool that has a domain.
    source: hashicorp/terraform-provider-aws#16479
    call: cognito-idp DeleteUserPool
    error: [400, InvalidParameterException, "User pool cannot be deleted. It has a domain configured that should be deleted first."]
    by: [aws_cognito_user_pool_domain.user_pool_id]
    despite: [
      aws_cognito_user_pool_client, aws_cognito_resource_server, aws_cognito_identity_provider, aws_cognito_user,
      aws_cognito_user_group, aws_cognito_user_in_group, aws_cognito_user_pool_ui_customization,
      aws_api_gateway_authorizer, aws_lambda_function, aws_lambda_permission, aws_lb_listener, aws_lb_listener_rule,
    ]
  aws_cloudwatch_event_rule:
    rule: EventBridge does not delete a rule that has targets.
    source: model, without the code
    call: events DeleteRule
    error: [400, ValidationException, "Rule can't be deleted since it has targets."]
    by: [aws_cloudwatch_event_target.rule]
    despite: [aws_lambda_permission]
  aws_efs_file_system:
    rule: EFS does not delete a file system that has mount targets.
    source: model
    call: elasticfilesystem DeleteFileSystem
    error: [409, FileSystemInUse, "File system '{id}' has mount targets created in it."]
    by: [aws_efs_mount_target.file_system_id]
    despite: [
      aws_efs_access_point, aws_efs_backup_policy, aws_efs_file_system_policy, aws_ecs_task_definition,
      aws_backup_selection,
    ]
  aws_msk_configuration:
    rule: MSK does not delete a configuration that a cluster has.
    source: hashicorp/terraform-provider-aws#15831
    call: kafka DeleteConfiguration
    error: [400, BadRequestException, "Configuration is in use by one or more clusters. Dissociate the configuration from the clusters."]
    by: [aws_msk_cluster.configuration_info]
  aws_route53_resolver_endpoint:
    rule: Route 53 Resolver does not delete an endpoint that a rule uses.
    source: rebuy-de/aws-nuke#586
    call: route53resolver DeleteResolverEndpoint
    error: [400, InvalidRequestException, "Cannot delete resolver endpoint unless its related resolver rules are deleted."]
    by: [aws_route53_resolver_rule.resolver_endpoint_id]
  aws_networkfirewall_rule_group:
    rule: Network Firewall does not delete a rule group that a policy names.
    source: model
    call: network-firewall DeleteRuleGroup
    error: [400, InvalidOperationException, "Unable to delete the object because it is still in use"]
    by: [aws_networkfirewall_firewall_policy.firewall_policy]
  aws_networkfirewall_firewall_policy:
    rule: Network Firewall does not delete a policy that a firewall has.
    source: model
    call: network-firewall DeleteFirewallPolicy
    error: [400, InvalidOperationException, "Unable to delete the object because it is still in use"]
    by: [aws_networkfirewall_firewall.firewall_policy_arn]
  aws_organizations_policy:
    rule: Organizations does not delete a policy that is attached.
    source: model
    call: organizations DeletePolicy
    error: [400, PolicyInUseException, "The policy is attached to one or more entities. You must detach it from all roots, OUs, and accounts before performing this operation."]
    by: [aws_organizations_policy_attachment.policy_id]
  aws_backup_plan:
    rule: Backup does not delete a plan that has selections.
    source: model
    call: backup DeleteBackupPlan
    error: [400, InvalidRequestException, "Related backup plan selections must be deleted prior to backup plan deletion"]
    by: [aws_backup_selection.plan_id]

# AWS deletes these whatever names them, or their provider first lets go of what is in the way, or the emulated account
# refuses by itself, as it does for a VPC with subnets. The source of each is the model of the call beside it.
left_to_the_account:
  aws_acm_certificate_validation: acm DescribeCertificate
  aws_api_gateway_base_path_mapping: apigateway DeleteBasePathMapping
  aws_api_gateway_domain_name: apigateway DeleteDomainName
  aws_api_gateway_integration: apigateway DeleteIntegration
  aws_api_gateway_method: apigateway DeleteMethod
  aws_api_gateway_resource: apigateway DeleteResource
  aws_api_gateway_rest_api: apigateway DeleteRestApi
  aws_api_gateway_stage: apigateway DeleteStage
  aws_apigatewayv2_api: apigateway DeleteApi
  aws_apigatewayv2_api_mapping: apigateway DeleteApiMapping
  aws_apigatewayv2_route: apigateway DeleteRoute
  aws_apigatewayv2_stage: apigateway DeleteStage
  aws_appautoscaling_policy: application-autoscaling DeleteScalingPolicy
  aws_appautoscaling_target: application-autoscaling DeregisterScalableTarget
  aws_athena_workgroup: athena DeleteWorkGroup
  aws_autoscaling_group: autoscaling DeleteAutoScalingGroup
  aws_autoscaling_policy: autoscaling DeletePolicy
  aws_cloudfront_distribution: cloudfront DeleteDistribution
  aws_cloudwatch_event_target: events RemoveTargets
  aws_cloudwatch_log_group: logs DeleteLogGroup
  aws_cloudwatch_log_metric_filter: logs DeleteMetricFilter
  aws_cloudwatch_log_resource_policy: logs DeleteResourcePolicy
  aws_cloudwatch_log_subscription_filter: logs DeleteSubscriptionFilter
  aws_cloudwatch_metric_alarm: monitoring DeleteAlarms
  aws_cognito_resource_server: cognito-idp DeleteResourceServer
  aws_cognito_user_pool_client: cognito-idp DeleteUserPoolClient
  aws_cognito_user_pool_domain: cognito-idp DeleteUserPoolDomain
  aws_db_instance: rds DeleteDBInstance
  aws_dynamodb_table: dynamodb DeleteTable
  aws_ecr_lifecycle_policy: ecr DeleteLifecyclePolicy
  aws_ecr_repository: ecr DeleteRepository
  aws_ecs_service: ecs DeleteService
  aws_ecs_task_definition: ecs DeregisterTaskDefinition
  aws_eip: ec2 ReleaseAddress
  aws_eks_access_entry: eks DeleteAccessEntry
  aws_eks_access_policy_association: eks DisassociateAccessPolicy
  aws_eks_addon: eks DeleteAddon
  aws_eks_cluster: eks DeleteCluster
  aws_eks_fargate_profile: eks DeleteFargateProfile
  aws_eks_node_group: eks DeleteNodegroup
  aws_eks_pod_identity_association: eks DeletePodIdentityAssociation
  aws_elasticache_replication_group: elasticache DeleteReplicationGroup
  aws_glue_catalog_database: glue DeleteDatabase
  aws_glue_catalog_table: glue DeleteTable
  aws_glue_crawler: glue DeleteCrawler
  aws_iam_access_key: iam DeleteAccessKey
  aws_iam_group: iam DeleteGroup
  aws_iam_group_policy: iam DeleteGroupPolicy
  aws_iam_group_policy_attachment: iam DetachGroupPolicy
  aws_iam_instance_profile: iam DeleteInstanceProfile
  aws_iam_openid_connect_provider: iam DeleteOpenIDConnectProvider
  aws_iam_policy_attachment: iam DetachRolePolicy
  aws_iam_role: iam DeleteRole
  aws_iam_role_policy: iam DeleteRolePolicy
  aws_iam_role_policy_attachment: iam DetachRolePolicy
  aws_iam_user: iam DeleteUser
  aws_iam_user_group_membership: iam RemoveUserFromGroup
  aws_iam_user_policy: iam DeleteUserPolicy
  aws_iam_user_policy_attachment: iam DetachUserPolicy
  aws_instance: ec2 TerminateInstances
  aws_internet_gateway: ec2 DeleteInternetGateway
  aws_key_pair: ec2 DeleteKeyPair
  aws_kinesis_firehose_delivery_stream: firehose DeleteDeliveryStream
  aws_kms_alias: kms DeleteAlias
  aws_kms_key: kms ScheduleKeyDeletion
  aws_lambda_alias: lambda DeleteAlias
  aws_lambda_event_source_mapping: lambda DeleteEventSourceMapping
  aws_lambda_function: lambda DeleteFunction
  aws_lambda_layer_version: lambda DeleteLayerVersion
  aws_lambda_permission: lambda RemovePermission
  aws_launch_template: ec2 DeleteLaunchTemplate
  aws_lb_listener: elasticloadbalancing DeleteListener
  aws_lb_listener_rule: elasticloadbalancing DeleteRule
  aws_lb_target_group_attachment: elasticloadbalancing DeregisterTargets
  aws_mq_broker: mq DeleteBroker
  aws_nat_gateway: ec2 DeleteNatGateway
  aws_route: ec2 DeleteRoute
  aws_route53_health_check: route53 DeleteHealthCheck
  aws_route53_record: route53 ChangeResourceRecordSets
  aws_route53_zone: route53 DeleteHostedZone
  aws_route_table: ec2 DeleteRouteTable
  aws_route_table_association: ec2 DisassociateRouteTable
  aws_s3_bucket: s3 DeleteBucket
  aws_s3_bucket_acl: s3 PutBucketAcl
  aws_s3_bucket_cors_configuration: s3 DeleteBucketCors
  aws_s3_bucket_lifecycle_configuration: s3 DeleteBucketLifecycle
  aws_s3_bucket_logging: s3 PutBucketLogging
  aws_s3_bucket_notification: s3 PutBucketNotificationConfiguration
  aws_s3_bucket_object_lock_configuration: s3 PutObjectLockConfiguration
  aws_s3_bucket_ownership_controls: s3 DeleteBucketOwnershipControls
  aws_s3_bucket_policy: s3 DeleteBucketPolicy
  aws_s3_bucket_public_access_block: s3 DeletePublicAccessBlock
  aws_s3_bucket_replication_configuration: s3 DeleteBucketReplication
  aws_s3_bucket_server_side_encryption_configuration: s3 DeleteBucketEncryption
  aws_s3_bucket_versioning: s3 PutBucketVersioning
  aws_s3_bucket_website_configuration: s3 DeleteBucketWebsite
  aws_s3_object: s3 DeleteObject
  aws_secretsmanager_secret: secretsmanager DeleteSecret
  aws_secretsmanager_secret_version: secretsmanager UpdateSecretVersionStage
  aws_security_group_rule: ec2 RevokeSecurityGroupIngress
  aws_ses_domain_dkim: ses VerifyDomainDkim
  aws_ses_domain_identity: ses DeleteIdentity
  aws_ses_domain_identity_verification: ses GetIdentityVerificationAttributes
  aws_sns_topic: sns DeleteTopic
  aws_sns_topic_policy: sns SetTopicAttributes
  aws_sns_topic_subscription: sns Unsubscribe
  aws_sqs_queue: sqs DeleteQueue
  aws_sqs_queue_policy: sqs SetQueueAttributes
  aws_ssm_parameter: ssm DeleteParameter
  aws_vpc: ec2 DeleteVpc
  aws_vpc_endpoint: ec2 DeleteVpcEndpoints
  aws_vpc_security_group_egress_rule: ec2 RevokeSecurityGroupEgress
  aws_vpc_security_group_ingress_rule: ec2 RevokeSecurityGroupIngress
  aws_wafv2_web_acl_association: wafv2 DisassociateWebACL
  aws_wafv2_web_acl_logging_configuration: wafv2 DeleteLoggingConfiguration

# These durations are assumed. The shortest lets a new permission spread. The longest can outlast a token for EKS.
slow:
  aws_cloudfront_distribution: 1m..20m
  aws_db_instance: 2m..30m
  aws_efs_mount_target: 1m
  aws_eks_cluster: 5m
  aws_eks_fargate_profile: 1m
  aws_eks_node_group: 1m
  aws_elasticache_cluster: 2m..20m
  aws_elasticache_replication_group: 2m..30m
  aws_elasticsearch_domain: 5m..60m
  aws_lb: 1m
  aws_mq_broker: 2m..30m
  aws_msk_cluster: 5m..60m
  aws_nat_gateway: 1m
  aws_opensearch_domain: 5m..60m
  aws_rds_cluster: 20s
  aws_rds_cluster_instance: 2m..30m
  aws_redshift_cluster: 2m..30m
  aws_sqs_queue: 25s
  aws_sqs_queue_policy: 25s

# The emulator cannot serve these, so they are on the store from the start.
modelled:
  aws_elasticsearch_domain: &search The provider sleeps for minutes while it waits for a domain or its parts.
  aws_elasticsearch_domain_policy: *search
  aws_elasticsearch_vpc_endpoint: *search
  aws_opensearch_domain: *search
  aws_opensearch_domain_policy: *search
  aws_opensearch_vpc_endpoint: *search

# The arguments that name the backup which an object starts from. They come from the provider's documentation.
restored_from:
  aws_db_instance: [snapshot_identifier, restore_to_point_in_time, s3_import]
  aws_docdb_cluster: [snapshot_identifier, restore_to_point_in_time]
  aws_elasticache_cluster: [snapshot_name, snapshot_arns]
  aws_elasticache_replication_group: [snapshot_name, snapshot_arns]
  aws_neptune_cluster: [snapshot_identifier]
  aws_rds_cluster: [snapshot_identifier, restore_to_point_in_time, s3_import]
  aws_redshift_cluster: [snapshot_identifier, snapshot_arn]
