# The types of the aws provider. `TypeRow` in row.rs explains the fields.
#
# The names of the types and of their arguments come from the schema of version 6.46.0.
# What the rows say of AWS is model-written, and was not compared with AWS, unless a comment names another source.
types:
  # These hold data. cfn-lint 1.64.0 lists the first group in StatefulResources.json.
  aws_backup_vault: {noun: backup vault, key: [name], again: fails, import: '', holds: data}
  aws_cloudformation_stack: {noun: CloudFormation stack, key: [name], again: fails, import: '', holds: data}
  aws_cloudwatch_log_group:
    noun: log group
    key: [name]
    again: fails
    import: ''
    holds: data
    spared: [skip_destroy]
  aws_cognito_user_pool: {noun: Cognito user pool, key: [name], again: another, holds: data}
  aws_db_instance:
    noun: RDS instance
    key: [identifier]
    again: fails
    import: ''
    holds: data
    names: [db_name, username]
    copies: [replicate_source_db]
  aws_docdb_cluster: {noun: DocumentDB cluster, key: [cluster_identifier], again: fails, import: '', holds: data}
  aws_dynamodb_global_table: {noun: DynamoDB global table, key: [name], again: fails, import: '', holds: data}
  aws_dynamodb_table: {noun: DynamoDB table, key: [name], again: fails, import: '', holds: data}
  aws_ebs_volume: {noun: EBS volume, again: another, holds: data}
  aws_efs_file_system: {noun: EFS file system, again: another, holds: data, names: [creation_token]}
  aws_elasticache_cluster:
    noun: ElastiCache cluster
    key: [cluster_id]
    again: fails
    import: ''
    holds: data
    copies: [replication_group_id, engine=memcached]
  aws_elasticache_replication_group:
    noun: ElastiCache replication group
    key: [replication_group_id]
    again: fails
    import: ''
    holds: data
    copies: [global_replication_group_id]
  aws_elasticsearch_domain: {noun: OpenSearch domain, key: [domain_name], again: fails, import: '', holds: data}
  aws_opensearch_domain: {noun: OpenSearch domain, key: [domain_name], again: fails, import: '', holds: data}
  aws_emr_cluster: {noun: EMR cluster, key: [name], again: another, holds: data}
  aws_fsx_lustre_file_system: {noun: FSx file system, again: another, holds: data}
  aws_fsx_ontap_file_system: {noun: FSx file system, again: another, holds: data}
  aws_fsx_openzfs_file_system: {noun: FSx file system, again: another, holds: data}
  aws_fsx_windows_file_system: {noun: FSx file system, again: another, holds: data}
  aws_kinesis_stream: {noun: Kinesis stream, key: [name], again: fails, import: '', holds: data}
  aws_kms_key: {noun: KMS key, again: another, holds: identity}
  aws_neptune_cluster: {noun: Neptune cluster, key: [cluster_identifier], again: fails, import: '', holds: data}
  aws_organizations_account: {noun: AWS account, key: [email], again: fails, holds: identity}
  aws_qldb_ledger: {noun: QLDB ledger, key: [name], again: fails, import: '', holds: data}
  aws_rds_cluster:
    noun: RDS cluster
    key: [cluster_identifier]
    again: fails
    import: ''
    holds: data
    names: [database_name, master_username]
    copies: [replication_source_identifier, source_region]
  aws_redshift_cluster: {noun: Redshift cluster, key: [cluster_identifier], again: fails, import: '', holds: data}
  aws_s3_bucket: {noun: S3 bucket, key: [bucket], again: fails, import: '', holds: data}
  aws_secretsmanager_secret: {noun: secret, key: [name], again: fails, holds: data}
  aws_simpledb_domain: {noun: SimpleDB domain, key: [name], again: fails, import: '', holds: data}
  aws_sqs_queue: {noun: SQS queue, key: [name], again: overwrites, holds: data}

  # These hold data too.
  aws_ami: {noun: machine image, key: [name], holds: data}
  aws_ami_copy: {noun: machine image, key: [name], holds: data}
  aws_ami_from_instance: {noun: machine image, key: [name], holds: data}
  aws_athena_database: {noun: Athena database, key: [name], holds: data}
  aws_backup_logically_air_gapped_vault: {noun: backup vault, key: [name], again: fails, import: '', holds: data}
  aws_bedrockagentcore_memory: {noun: agent memory, key: [name], holds: data}
  aws_cloudhsm_v2_cluster: {noun: CloudHSM cluster, again: another, holds: identity}
  aws_cloudsearch_domain: {noun: CloudSearch domain, key: [name], holds: data}
  aws_cloudtrail_event_data_store: {noun: CloudTrail event data store, key: [name], holds: data}
  aws_cloudfront_key_value_store: {noun: CloudFront key value store, key: [name], holds: data}
  aws_cloudwatch_event_archive: {noun: event archive, key: [name], again: fails, import: '', holds: data}
  aws_cloudwatch_log_stream: {noun: log stream, key: [log_group_name, name], again: fails, import: ':', holds: data}
  aws_codeartifact_domain: {noun: CodeArtifact domain, key: [domain], holds: data}
  aws_codeartifact_repository: {noun: CodeArtifact repository, key: [domain, repository], holds: data}
  aws_codecatalyst_source_repository: {noun: CodeCatalyst repository, key: [project_name, name], holds: data}
  aws_codecommit_repository:
    noun: CodeCommit repository
    key: [repository_name]
    again: fails
    import: ''
    holds: data
  aws_cognito_user:
    noun: Cognito user
    key: [user_pool_id, username]
    again: fails
    import: '/'
    holds: identity
    within: {user_pool_id: aws_cognito_user_pool}
  aws_connect_instance: {noun: Connect instance, key: [instance_alias], holds: data}
  aws_customerprofiles_domain: {noun: Customer Profiles domain, key: [domain_name], holds: data}
  aws_datazone_domain: {noun: DataZone domain, key: [name], holds: data}
  aws_db_cluster_snapshot: {noun: cluster snapshot, key: [db_cluster_snapshot_identifier], holds: data}
  aws_docdb_cluster_snapshot: {noun: cluster snapshot, key: [db_cluster_snapshot_identifier], holds: data}
  aws_neptune_cluster_snapshot: {noun: cluster snapshot, key: [db_cluster_snapshot_identifier], holds: data}
  aws_db_snapshot: {noun: RDS snapshot, key: [db_snapshot_identifier], holds: data}
  aws_db_snapshot_copy: {noun: RDS snapshot, key: [target_db_snapshot_identifier], holds: data}
  aws_directory_service_directory: {noun: directory, key: [name], again: another, holds: data}
  aws_docdbelastic_cluster: {noun: DocumentDB elastic cluster, key: [name], holds: data}
  aws_dsql_cluster: {noun: DSQL cluster, again: another, holds: data}
  aws_ebs_snapshot: {noun: EBS snapshot, again: another, holds: data}
  aws_ebs_snapshot_copy: {noun: EBS snapshot, again: another, holds: data}
  aws_ebs_snapshot_import: {noun: EBS snapshot, again: another, holds: data}
  aws_ebs_volume_copy: {noun: EBS volume, again: another, holds: data}
  aws_ecr_repository: {noun: ECR repository, key: [name], again: fails, import: '', holds: data}
  aws_ecrpublic_repository: {noun: public ECR repository, key: [repository_name], again: fails, import: '', holds: data}
  aws_eks_cluster:
    noun: EKS cluster
    key: [name]
    again: fails
    import: ''
    holds: data
    # From botocore's documentation of CreateCluster.
    defaults:
      access_config: [{authentication_mode: CONFIG_MAP, bootstrap_cluster_creator_admin_permissions: true}]
      kubernetes_network_config: [{ip_family: ipv4}]
  aws_elasticache_serverless_cache: {noun: ElastiCache cache, key: [name], again: fails, import: '', holds: data}
  aws_finspace_kx_database: {noun: FinSpace store, key: [environment_id, name], holds: data}
  aws_finspace_kx_volume: {noun: FinSpace store, key: [environment_id, name], holds: data}
  aws_fsx_backup: {noun: FSx backup, again: another, holds: data}
  aws_fsx_openzfs_snapshot: {noun: FSx backup, again: another, holds: data}
  aws_fsx_ontap_storage_virtual_machine: {noun: FSx volume, key: [name], holds: data}
  aws_fsx_ontap_volume: {noun: FSx volume, key: [name], holds: data}
  aws_fsx_openzfs_volume: {noun: FSx volume, key: [name], holds: data}
  aws_glacier_vault: {noun: Glacier vault, key: [name], again: overwrites, import: '', holds: data}
  aws_glue_catalog_database: {noun: Glue database, key: [name], holds: data}
  aws_glue_registry: {noun: Glue schema registry, key: [registry_name], holds: data}
  aws_grafana_workspace: {noun: Grafana workspace, key: [name], again: another, holds: data}
  aws_kendra_index: {noun: Kendra index, key: [name], again: another, holds: data}
  aws_keyspaces_keyspace: {noun: keyspace, key: [name], again: fails, import: '', holds: data}
  aws_keyspaces_table:
    noun: Keyspaces table
    key: [keyspace_name, table_name]
    again: fails
    import: '/'
    holds: data
    within: {keyspace_name: aws_keyspaces_keyspace}
  aws_kinesis_video_stream: {noun: Kinesis video stream, key: [name], holds: data}
  aws_lightsail_bucket: {noun: Lightsail storage, key: [name], holds: data}
  aws_lightsail_disk: {noun: Lightsail storage, key: [name], holds: data}
  aws_lightsail_instance: {noun: Lightsail storage, key: [name], holds: data}
  aws_lightsail_database: {noun: Lightsail database, key: [relational_database_name], holds: data}
  aws_location_geofence_collection: {noun: geofence collection, key: [collection_name], holds: data}
  aws_media_store_container: {noun: MediaStore container, key: [name], holds: data}
  aws_memorydb_cluster: {noun: MemoryDB cluster, key: [name], again: fails, import: '', holds: data}
  aws_memorydb_snapshot: {noun: MemoryDB snapshot, key: [name], holds: data}
  aws_mq_broker: {noun: MQ broker, key: [broker_name], again: fails, holds: data}
  aws_msk_cluster: {noun: MSK cluster, key: [cluster_name], again: fails, holds: data}
  aws_msk_serverless_cluster: {noun: MSK cluster, key: [cluster_name], again: fails, holds: data}
  aws_msk_topic: {noun: Kafka topic, key: [cluster_arn, name], holds: data, within: {cluster_arn: aws_msk_cluster}}
  aws_mwaa_environment: {noun: Airflow environment, key: [name], again: fails, import: '', holds: data}
  aws_neptunegraph_graph: {noun: Neptune graph, key: [graph_name], holds: data}
  aws_odb_cloud_autonomous_vm_cluster: {noun: Oracle database cluster, key: [display_name], holds: data}
  aws_odb_cloud_vm_cluster: {noun: Oracle database cluster, key: [display_name], holds: data}
  aws_opensearchserverless_collection: {noun: OpenSearch collection, key: [name], again: fails, holds: data}
  aws_prometheus_workspace: {noun: Prometheus workspace, again: another, holds: data, names: [alias]}
  aws_rds_cluster_snapshot_copy: {noun: cluster snapshot, key: [target_db_cluster_snapshot_identifier], holds: data}
  aws_redshift_cluster_snapshot: {noun: Redshift snapshot, key: [snapshot_identifier], holds: data}
  aws_redshiftserverless_namespace:
    noun: Redshift namespace
    key: [namespace_name]
    again: fails
    import: ''
    holds: data
  aws_redshiftserverless_snapshot: {noun: Redshift snapshot, key: [snapshot_name], holds: data}
  aws_rekognition_collection: {noun: Rekognition collection, key: [collection_id], holds: data}
  aws_s3_directory_bucket: {noun: S3 directory bucket, key: [bucket], again: fails, import: '', holds: data}
  aws_s3control_bucket: {noun: Outposts bucket, key: [outpost_id, bucket], holds: data}
  aws_s3tables_table: {noun: S3 table, key: [table_bucket_arn, namespace, name], holds: data}
  aws_s3tables_table_bucket: {noun: S3 table bucket, key: [name], holds: data}
  aws_s3vectors_index: {noun: vector index, key: [vector_bucket_name, index_name], holds: data}
  aws_s3vectors_vector_bucket: {noun: vector bucket, key: [vector_bucket_name], holds: data}
  aws_sagemaker_domain: {noun: SageMaker domain, key: [domain_name], holds: data}
  aws_sagemaker_feature_group: {noun: SageMaker feature group, key: [feature_group_name], holds: data}
  aws_sagemaker_mlflow_tracking_server: {noun: MLflow server, key: [tracking_server_name], holds: data}
  aws_sagemaker_notebook_instance: {noun: notebook instance, key: [name], again: fails, import: '', holds: data}
  aws_sagemaker_space: {noun: SageMaker space, key: [domain_id, space_name], holds: data}
  aws_securitylake_data_lake: {noun: Security Lake, holds: data}
  aws_sesv2_contact_list: {noun: SES contact list, key: [contact_list_name], holds: data}
  aws_storagegateway_cached_iscsi_volume: {noun: Storage Gateway volume, key: [gateway_arn, target_name], holds: data}
  aws_storagegateway_stored_iscsi_volume: {noun: Storage Gateway volume, key: [gateway_arn, target_name], holds: data}
  aws_timestreaminfluxdb_db_cluster: {noun: InfluxDB database, key: [name], holds: data}
  aws_timestreaminfluxdb_db_instance: {noun: InfluxDB database, key: [name], holds: data}
  aws_timestreamwrite_database: {noun: Timestream database, key: [database_name], again: fails, import: '', holds: data}
  aws_timestreamwrite_table: {noun: Timestream table, key: [database_name, table_name], again: fails, holds: data}
  aws_verifiedpermissions_policy_store: {noun: policy store, again: another, holds: data}
  aws_workmail_organization: {noun: WorkMail organization, key: [organization_alias], holds: data}
  aws_workmail_user: {noun: mailbox, key: [organization_id, name], holds: data}
  aws_workspaces_workspace: {noun: WorkSpace, key: [directory_id, user_name], holds: data}

  # AWS picks the address, the id or the key of these, and others come to rely on it.
  aws_acmpca_certificate_authority: {noun: certificate authority, again: another, holds: identity}
  aws_cognito_identity_pool: {noun: Cognito identity pool, key: [identity_pool_name], again: another, holds: identity}
  aws_connect_phone_number: {noun: phone number, again: another, holds: identity}
  aws_pinpointsmsvoicev2_phone_number: {noun: phone number, again: another, holds: identity}
  aws_cognito_user_pool_client: {noun: Cognito client, again: another, holds: identity, key: [user_pool_id, name]}
  aws_identitystore_user: {noun: Identity Center user, key: [user_name], holds: identity}
  aws_lightsail_domain: {noun: DNS zone, key: [domain_name], holds: identity}
  aws_quicksight_account_subscription: {noun: QuickSight account, key: [account_name], holds: data}
  aws_sagemaker_user_profile: {noun: SageMaker user profile, key: [domain_id, user_profile_name], holds: identity}
  aws_service_discovery_public_dns_namespace: {noun: DNS namespace, key: [name], holds: identity}
  aws_transfer_server: {noun: Transfer server, again: another, holds: identity}
  aws_eip: {noun: Elastic IP address, again: another, holds: identity}
  aws_globalaccelerator_accelerator: {noun: accelerator, key: [name], again: another, holds: identity}
  aws_globalaccelerator_custom_routing_accelerator: {noun: accelerator, key: [name], again: another, holds: identity}
  aws_kms_external_key: {noun: KMS key, again: another, holds: identity}
  aws_lightsail_static_ip: {noun: static IP address, key: [name], holds: identity}
  aws_organizations_organization: {noun: organization, holds: identity}
  aws_paymentcryptography_key: {noun: payment key, again: another, holds: identity}
  aws_route53_delegation_set: {noun: delegation set, again: another, holds: identity, names: [reference_name]}
  aws_route53_zone: {noun: hosted zone, key: [name], again: another, holds: identity}
  aws_route53domains_domain: {noun: registered domain, key: [domain_name], holds: identity}

  # Grants.
  aws_eks_access_entry:
    noun: EKS access entry
    key: [cluster_name, principal_arn]
    again: fails
    import: ':'
    serves: grant
  aws_eks_access_policy_association:
    noun: EKS access policy association
    key: [cluster_name, principal_arn, policy_arn]
    again: overwrites
    import: '#'
    serves: grant
  aws_eks_pod_identity_association:
    noun: pod identity association
    key: [cluster_name, namespace, service_account]
    again: fails
    serves: grant
  aws_iam_role: {noun: IAM role, key: [name], again: fails, import: '', serves: grant, longest_prefix: 38}
  aws_iam_policy: {noun: IAM policy, key: [name], again: fails}
  aws_iam_role_policy: {noun: IAM role policy, key: [role, name], again: overwrites, import: ':', serves: grant}
  aws_iam_user_policy: {noun: IAM user policy, key: [user, name], again: overwrites, import: ':', serves: grant}
  aws_iam_group_policy: {noun: IAM group policy, key: [group, name], again: overwrites, import: ':', serves: grant}
  aws_iam_role_policy_attachment:
    noun: IAM role policy attachment
    key: [role, policy_arn]
    again: overwrites
    import: '/'
    serves: grant
  aws_iam_user_policy_attachment:
    noun: IAM user policy attachment
    key: [user, policy_arn]
    again: overwrites
    import: '/'
    serves: grant
  aws_iam_group_policy_attachment:
    noun: IAM group policy attachment
    key: [group, policy_arn]
    again: overwrites
    import: '/'
    serves: grant
  aws_iam_policy_attachment: {noun: IAM policy attachment, key: [policy_arn], serves: grant}
  aws_iam_group_membership: {noun: IAM group membership, key: [group], serves: grant}
  aws_iam_user_group_membership: {noun: IAM group membership, key: [user], serves: grant}
  aws_iam_openid_connect_provider: {noun: OIDC provider, key: [url], serves: grant}
  aws_iam_saml_provider: {noun: SAML provider, key: [name], again: fails, serves: grant}
  aws_cloudwatch_log_resource_policy:
    noun: log resource policy
    key: [policy_name]
    again: overwrites
    import: ''
    serves: grant
  aws_cloudwatch_event_bus_policy: {noun: event bus policy, qualifiers: [event_bus_name], serves: grant}
  aws_ecr_repository_policy:
    noun: ECR repository policy
    key: [repository]
    again: overwrites
    import: ''
    serves: grant
  aws_efs_file_system_policy: {noun: EFS policy, key: [file_system_id], again: overwrites, import: '', serves: grant}
  aws_elasticsearch_domain_policy:
    noun: OpenSearch domain policy
    key: [domain_name]
    again: overwrites
    serves: grant
  aws_opensearch_domain_policy: {noun: OpenSearch domain policy, key: [domain_name], again: overwrites, serves: grant}
  aws_identitystore_group_membership: {noun: group membership, key: [group_id, member_id], again: fails, serves: grant}
  aws_kms_grant: {noun: KMS grant, key: [key_id, grantee_principal], again: another, serves: grant}
  aws_kms_key_policy: {noun: KMS key policy, key: [key_id], serves: grant}
  aws_lambda_permission:
    noun: Lambda permission
    key: [function_name, principal, action]
    qualifiers: [source_arn, qualifier]
    serves: grant
    names: [statement_id, statement_id_prefix]
  aws_s3_bucket_policy: {noun: S3 bucket policy, key: [bucket], again: overwrites, import: '', serves: grant}
  aws_secretsmanager_secret_policy:
    noun: secret policy
    key: [secret_arn]
    again: overwrites
    import: ''
    serves: grant
  aws_sns_topic_policy: {noun: SNS topic policy, key: [arn], again: overwrites, import: '', serves: grant}
  aws_sqs_queue_policy: {noun: SQS queue policy, key: [queue_url], again: overwrites, import: '', serves: grant}
  aws_ssoadmin_account_assignment:
    noun: account assignment
    key: [permission_set_arn, principal_id, target_id]
    again: fails
    serves: grant
  aws_ssoadmin_managed_policy_attachment:
    noun: permission set policy
    key: [permission_set_arn, managed_policy_arn]
    again: fails
    serves: grant
  aws_ssoadmin_permission_set_inline_policy:
    noun: permission set inline policy
    key: [permission_set_arn]
    again: overwrites
    serves: grant

  # Rules.
  aws_alb_listener_rule: {noun: listener rule, key: [listener_arn], qualifiers: [priority], serves: rule}
  aws_lb_listener_rule: {noun: listener rule, key: [listener_arn], qualifiers: [priority], serves: rule}
  aws_cloudwatch_event_rule: {noun: event rule, key: [name], qualifiers: [event_bus_name], serves: rule}
  aws_cloudwatch_event_target:
    noun: event target
    key: [rule, arn]
    qualifiers: [event_bus_name]
    serves: rule
    names: [target_id]
  aws_network_acl_rule: {noun: network ACL rule, key: [network_acl_id, rule_number], qualifiers: [egress], serves: rule}
  aws_organizations_policy_attachment:
    noun: organization policy attachment
    key: [policy_id, target_id]
    again: fails
    serves: rule
  aws_s3_bucket_public_access_block:
    noun: public access block
    key: [bucket]
    again: overwrites
    import: ''
    serves: rule
  aws_security_group_rule:
    noun: security group rule
    key: [security_group_id, type, protocol, from_port, to_port]
    qualifiers: [source_security_group_id]
    serves: rule
  aws_vpc_security_group_egress_rule:
    noun: egress rule
    key: [security_group_id, ip_protocol]
    qualifiers: [from_port, to_port, cidr_ipv4, cidr_ipv6, prefix_list_id, referenced_security_group_id]
    serves: rule
  aws_vpc_security_group_ingress_rule:
    noun: ingress rule
    key: [security_group_id, ip_protocol]
    qualifiers: [from_port, to_port, cidr_ipv4, cidr_ipv6, prefix_list_id, referenced_security_group_id]
    serves: rule
  aws_wafv2_web_acl_association: {noun: web ACL association, key: [resource_arn], again: overwrites, serves: rule}

  # Routes.
  aws_alb: {noun: load balancer, key: [name], again: fails, serves: route, longest_prefix: 6}
  aws_lb: {noun: load balancer, key: [name], again: fails, serves: route, longest_prefix: 6}
  aws_alb_listener: {noun: listener, key: [load_balancer_arn], qualifiers: [port], serves: route}
  aws_lb_listener: {noun: listener, key: [load_balancer_arn], qualifiers: [port], serves: route}
  aws_alb_target_group_attachment: {noun: target, key: [target_group_arn, target_id], qualifiers: [port], serves: route}
  aws_lb_target_group_attachment: {noun: target, key: [target_group_arn, target_id], qualifiers: [port], serves: route}
  aws_api_gateway_base_path_mapping:
    noun: base path mapping
    key: [domain_name]
    qualifiers: [base_path]
    serves: route
  aws_api_gateway_stage: {noun: API stage, key: [rest_api_id, stage_name], again: fails, import: '/', serves: route}
  aws_apigatewayv2_api_mapping: {noun: API mapping, key: [domain_name], qualifiers: [api_mapping_key], serves: route}
  aws_apigatewayv2_route: {noun: API route, key: [api_id, route_key], again: fails, serves: route}
  aws_apigatewayv2_stage: {noun: API stage, key: [api_id, name], again: fails, import: '/', serves: route}
  aws_cloudfront_distribution: {noun: CloudFront distribution, serves: route}
  aws_ec2_transit_gateway_route:
    noun: transit gateway route
    key: [transit_gateway_route_table_id, destination_cidr_block]
    again: fails
    serves: route
  aws_elb: {noun: classic load balancer, key: [name], again: fails, import: '', serves: route, longest_prefix: 6}
  aws_lambda_event_source_mapping:
    noun: event source mapping
    key: [function_name]
    qualifiers: [event_source_arn]
    serves: route
  aws_nat_gateway: {noun: NAT gateway, qualifiers: [subnet_id], again: another, serves: route}
  aws_route:
    noun: route
    key: [route_table_id]
    qualifiers: [destination_cidr_block, destination_ipv6_cidr_block, destination_prefix_list_id]
    serves: route
  aws_route_table_association: {noun: route table association, qualifiers: [subnet_id, gateway_id], serves: route}
  aws_s3_bucket_notification: {noun: bucket notification, key: [bucket], again: overwrites, import: '', serves: route}
  aws_sns_topic_subscription:
    noun: SNS subscription
    key: [topic_arn, protocol, endpoint]
    again: overwrites
    serves: route
  aws_vpc_endpoint: {noun: VPC endpoint, key: [vpc_id], qualifiers: [service_name], serves: route}

  # Records. A name may be written with its zone or without, so two records are never known to be one by their keys.
  aws_route53_record:
    noun: DNS record
    key: [zone_id, name]
    qualifiers: [set_identifier]
    again: another
    serves: record

  # Workloads.
  aws_apprunner_service: {noun: App Runner service, key: [service_name], again: fails, serves: workload}
  aws_autoscaling_group: {noun: Auto Scaling group, key: [name], again: fails, import: '', serves: workload}
  aws_ecs_service: {noun: ECS service, key: [name], qualifiers: [cluster], serves: workload}
  aws_eks_addon:
    noun: EKS add-on
    key: [cluster_name, addon_name]
    again: fails
    import: ':'
    serves: workload
    spared: [preserve]
  aws_eks_fargate_profile:
    noun: EKS Fargate profile
    key: [cluster_name, fargate_profile_name]
    again: fails
    import: ':'
    serves: workload
  aws_eks_node_group:
    noun: EKS node group
    key: [cluster_name, node_group_name]
    again: fails
    import: ':'
    serves: workload
  aws_elastic_beanstalk_environment: {noun: Beanstalk environment, key: [name], serves: workload}
  aws_instance: {noun: EC2 instance, again: another, serves: workload, disks: [ebs_block_device]}
  aws_lambda_function:
    noun: Lambda function
    key: [function_name]
    again: fails
    import: ''
    serves: workload
    spared: [skip_destroy]
  aws_sagemaker_endpoint: {noun: SageMaker endpoint, key: [name], again: fails, import: '', serves: workload}

  # These hold nothing and serve nothing, and their keys are known.
  aws_alb_target_group: {noun: target group, key: [name], again: fails, longest_prefix: 6}
  aws_lb_target_group: {noun: target group, key: [name], again: fails, longest_prefix: 6}
  aws_athena_workgroup: {noun: Athena workgroup, key: [name], again: fails, import: ''}
  aws_cloudtrail: {noun: trail, key: [name], again: fails}
  aws_cloudwatch_dashboard: {noun: dashboard, key: [dashboard_name], again: overwrites, import: ''}
  aws_cloudwatch_event_bus: {noun: event bus, key: [name], again: fails, import: ''}
  aws_cloudwatch_log_metric_filter: {noun: metric filter, key: [log_group_name, name], again: overwrites, import: ':'}
  aws_cloudwatch_log_subscription_filter:
    noun: subscription filter
    key: [log_group_name, name]
    again: overwrites
    import: '|'
  aws_cloudwatch_metric_alarm: {noun: alarm, key: [alarm_name], again: overwrites, import: ''}
  aws_codebuild_project: {noun: CodeBuild project, key: [name], again: fails, import: ''}
  aws_db_parameter_group: {noun: RDS parameter group, key: [name], again: fails, import: ''}
  aws_db_subnet_group: {noun: RDS subnet group, key: [name], again: fails, import: ''}
  aws_ecr_lifecycle_policy: {noun: ECR lifecycle policy, key: [repository], again: overwrites, import: ''}
  aws_ecs_cluster: {noun: ECS cluster, key: [name], again: overwrites, import: ''}
  aws_elasticache_parameter_group: {noun: ElastiCache parameter group, key: [name], again: fails, import: ''}
  aws_elasticache_subnet_group: {noun: ElastiCache subnet group, key: [name], again: fails, import: ''}
  aws_iam_group: {noun: IAM group, key: [name], again: fails, import: ''}
  aws_iam_instance_profile: {noun: instance profile, key: [name], again: fails, import: ''}
  aws_iam_user: {noun: IAM user, key: [name], again: fails, import: ''}
  aws_key_pair: {noun: key pair, key: [key_name], again: fails, import: ''}
  aws_kms_alias: {noun: KMS alias, key: [name], again: fails, import: ''}
  aws_launch_configuration: {noun: launch configuration, key: [name], again: fails, import: ''}
  aws_launch_template: {noun: launch template, key: [name], again: fails}
  aws_rds_cluster_parameter_group: {noun: RDS cluster parameter group, key: [name], again: fails, import: ''}
  aws_s3_bucket_acl: {noun: bucket ACL, key: [bucket], again: overwrites}
  aws_s3_bucket_cors_configuration: {noun: bucket CORS configuration, key: [bucket], again: overwrites, import: ''}
  aws_s3_bucket_lifecycle_configuration:
    noun: bucket lifecycle configuration
    key: [bucket]
    again: overwrites
    import: ''
  aws_s3_bucket_logging: {noun: bucket logging, key: [bucket], again: overwrites, import: ''}
  aws_s3_bucket_ownership_controls: {noun: bucket ownership controls, key: [bucket], again: overwrites, import: ''}
  aws_s3_bucket_replication_configuration: {noun: bucket replication, key: [bucket], again: overwrites, import: ''}
  aws_s3_bucket_server_side_encryption_configuration:
    noun: bucket encryption
    key: [bucket]
    again: overwrites
    import: ''
  aws_s3_bucket_versioning: {noun: bucket versioning, key: [bucket], again: overwrites, import: ''}
  aws_s3_bucket_website_configuration: {noun: bucket website, key: [bucket], again: overwrites, import: ''}
  aws_s3_bucket_object: {noun: S3 object, key: [bucket, key], again: overwrites, import: '/'}
  aws_s3_object: {noun: S3 object, key: [bucket, key], again: overwrites, import: '/'}
  aws_security_group: {noun: security group, key: [name], qualifiers: [vpc_id]}
  aws_sfn_state_machine: {noun: state machine, key: [name], again: fails}
  aws_sns_topic: {noun: SNS topic, key: [name], again: overwrites}
  aws_ssm_parameter: {noun: SSM parameter, key: [name], again: fails, import: ''}

  # Each create of these makes another object, whatever its settings.
  aws_acm_certificate: {noun: certificate, again: another}
  aws_api_gateway_api_key: {noun: API key, again: another}
  aws_api_gateway_deployment: {noun: API deployment, again: another}
  aws_apigatewayv2_deployment: {noun: API deployment, again: another}
  aws_api_gateway_rest_api: {noun: API, again: another}
  aws_apigatewayv2_api: {noun: API, again: another}
  aws_api_gateway_usage_plan: {noun: usage plan, again: another}
  aws_apigatewayv2_integration: {noun: API integration, again: another}
  aws_cloudfront_origin_access_identity: {noun: origin access identity, again: another}
  aws_ec2_transit_gateway: {noun: transit gateway, again: another}
  aws_efs_access_point: {noun: EFS access point, again: another}
  aws_iam_access_key: {noun: access key, again: another}
  aws_network_acl: {noun: network ACL, again: another}
  aws_route53_health_check: {noun: health check, again: another}
  aws_route_table: {noun: route table, again: another}
  aws_secretsmanager_secret_version: {noun: secret version, again: another}
  aws_vpc: {noun: VPC, again: another}
  aws_ecs_task_definition: {noun: task definition, key: [family], again: revision}
  aws_lambda_layer_version: {noun: Lambda layer version, key: [layer_name], again: revision}

# The rest of version 6.46.0, less the types that `endings` in others.yaml covers, and those that can make any object,
# such as aws_cloudcontrolapi_resource.
plain: [
  aws_accessanalyzer_analyzer, aws_account_alternate_contact, aws_account_primary_contact, aws_account_region,
  aws_acm_certificate_validation, aws_acmpca_certificate, aws_acmpca_certificate_authority_certificate,
  aws_alb_listener_certificate, aws_amplify_app, aws_amplify_backend_environment, aws_amplify_branch,
  aws_amplify_webhook, aws_api_gateway_account, aws_api_gateway_authorizer, aws_api_gateway_client_certificate,
  aws_api_gateway_documentation_part, aws_api_gateway_documentation_version, aws_api_gateway_domain_name,
  aws_api_gateway_gateway_response, aws_api_gateway_integration, aws_api_gateway_integration_response,
  aws_api_gateway_method, aws_api_gateway_method_response, aws_api_gateway_model, aws_api_gateway_request_validator,
  aws_api_gateway_resource, aws_api_gateway_rest_api_put, aws_api_gateway_usage_plan_key, aws_api_gateway_vpc_link,
  aws_apigatewayv2_authorizer, aws_apigatewayv2_domain_name, aws_apigatewayv2_integration_response,
  aws_apigatewayv2_model, aws_apigatewayv2_route_response, aws_apigatewayv2_vpc_link,
  aws_appautoscaling_scheduled_action, aws_appautoscaling_target, aws_appconfig_application,
  aws_appconfig_configuration_profile, aws_appconfig_deployment, aws_appconfig_deployment_strategy,
  aws_appconfig_environment, aws_appconfig_extension, aws_appconfig_hosted_configuration_version,
  aws_appfabric_app_authorization, aws_appfabric_app_authorization_connection, aws_appfabric_app_bundle,
  aws_appfabric_ingestion, aws_appfabric_ingestion_destination, aws_appflow_connector_profile, aws_appflow_flow,
  aws_appintegrations_data_integration, aws_appintegrations_event_integration, aws_applicationinsights_application,
  aws_appmesh_gateway_route, aws_appmesh_mesh, aws_appmesh_route, aws_appmesh_virtual_gateway,
  aws_appmesh_virtual_node, aws_appmesh_virtual_router, aws_appmesh_virtual_service,
  aws_apprunner_auto_scaling_configuration_version, aws_apprunner_connection,
  aws_apprunner_default_auto_scaling_configuration_version, aws_apprunner_deployment, aws_apprunner_vpc_connector,
  aws_apprunner_vpc_ingress_connection, aws_appstream_fleet, aws_appstream_image_builder, aws_appstream_stack,
  aws_appstream_user, aws_appsync_api, aws_appsync_api_cache, aws_appsync_api_key, aws_appsync_channel_namespace,
  aws_appsync_datasource, aws_appsync_domain_name, aws_appsync_function, aws_appsync_graphql_api,
  aws_appsync_resolver, aws_appsync_type, aws_arcregionswitch_plan,
  aws_arczonalshift_autoshift_observer_notification_status, aws_athena_capacity_reservation, aws_athena_data_catalog,
  aws_athena_named_query, aws_athena_prepared_statement, aws_auditmanager_account_registration,
  aws_auditmanager_assessment, aws_auditmanager_assessment_delegation, aws_auditmanager_assessment_report,
  aws_auditmanager_control, aws_auditmanager_framework, aws_auditmanager_framework_share,
  aws_auditmanager_organization_admin_account_registration, aws_autoscaling_lifecycle_hook,
  aws_autoscaling_notification, aws_autoscaling_schedule, aws_autoscalingplans_scaling_plan, aws_backup_framework,
  aws_backup_plan, aws_backup_report_plan, aws_backup_restore_testing_plan, aws_backup_restore_testing_selection,
  aws_backup_selection, aws_backup_vault_notifications, aws_batch_compute_environment, aws_batch_job_definition,
  aws_batch_job_queue, aws_bcmdataexports_export, aws_bedrock_custom_model, aws_bedrock_guardrail,
  aws_bedrock_guardrail_version, aws_bedrock_inference_profile, aws_bedrock_provisioned_model_throughput,
  aws_bedrockagent_agent, aws_bedrockagent_agent_action_group, aws_bedrockagent_agent_alias,
  aws_bedrockagent_agent_collaborator, aws_bedrockagent_data_source, aws_bedrockagent_flow,
  aws_bedrockagent_knowledge_base, aws_bedrockagent_prompt, aws_bedrockagentcore_agent_runtime,
  aws_bedrockagentcore_agent_runtime_endpoint, aws_bedrockagentcore_api_key_credential_provider,
  aws_bedrockagentcore_browser, aws_bedrockagentcore_code_interpreter, aws_bedrockagentcore_gateway,
  aws_bedrockagentcore_gateway_target, aws_bedrockagentcore_harness, aws_bedrockagentcore_memory_strategy,
  aws_bedrockagentcore_oauth2_credential_provider, aws_bedrockagentcore_token_vault_cmk,
  aws_bedrockagentcore_workload_identity, aws_billing_view, aws_budgets_budget, aws_budgets_budget_action,
  aws_ce_anomaly_monitor, aws_ce_cost_category, aws_chime_voice_connector, aws_chime_voice_connector_group,
  aws_chime_voice_connector_logging, aws_chime_voice_connector_origination, aws_chime_voice_connector_streaming,
  aws_chime_voice_connector_termination, aws_chime_voice_connector_termination_credentials,
  aws_chimesdkvoice_sip_media_application, aws_chimesdkvoice_voice_profile_domain, aws_cleanrooms_collaboration,
  aws_cleanrooms_configured_table, aws_cloud9_environment_ec2, aws_cloudformation_stack_set, aws_cloudformation_type,
  aws_cloudfront_anycast_ip_list, aws_cloudfront_connection_function, aws_cloudfront_connection_group,
  aws_cloudfront_distribution_tenant, aws_cloudfront_field_level_encryption_profile, aws_cloudfront_function,
  aws_cloudfront_key_group, aws_cloudfront_multitenant_distribution, aws_cloudfront_origin_access_control,
  aws_cloudfront_public_key, aws_cloudfront_trust_store, aws_cloudfront_vpc_origin, aws_cloudfrontkeyvaluestore_key,
  aws_cloudhsm_v2_hsm, aws_cloudwatch_composite_alarm, aws_cloudwatch_event_api_destination,
  aws_cloudwatch_event_connection, aws_cloudwatch_event_endpoint, aws_cloudwatch_log_anomaly_detector,
  aws_cloudwatch_log_delivery, aws_cloudwatch_log_delivery_destination, aws_cloudwatch_log_delivery_source,
  aws_cloudwatch_log_destination, aws_cloudwatch_log_transformer, aws_cloudwatch_metric_stream,
  aws_cloudwatch_otel_enrichment, aws_cloudwatch_query_definition, aws_codebuild_fleet, aws_codebuild_report_group,
  aws_codebuild_source_credential, aws_codebuild_webhook, aws_codecatalyst_dev_environment, aws_codecatalyst_project,
  aws_codecommit_trigger, aws_codeconnections_connection, aws_codeconnections_host, aws_codedeploy_app,
  aws_codedeploy_deployment_group, aws_codeguruprofiler_profiling_group, aws_codepipeline,
  aws_codepipeline_custom_action_type, aws_codepipeline_webhook, aws_codestarconnections_connection,
  aws_codestarconnections_host, aws_cognito_identity_provider, aws_cognito_managed_login_branding,
  aws_cognito_managed_user_pool_client, aws_cognito_resource_server, aws_cognito_user_group,
  aws_cognito_user_in_group, aws_cognito_user_pool_domain, aws_cognito_user_pool_ui_customization,
  aws_comprehend_document_classifier, aws_comprehend_entity_recognizer, aws_computeoptimizer_enrollment_status,
  aws_computeoptimizer_recommendation_preferences, aws_config_aggregate_authorization,
  aws_config_configuration_aggregator, aws_config_configuration_recorder, aws_config_configuration_recorder_status,
  aws_config_conformance_pack, aws_config_delivery_channel, aws_config_organization_conformance_pack,
  aws_connect_contact_flow, aws_connect_contact_flow_module, aws_connect_hours_of_operation, aws_connect_queue,
  aws_connect_quick_connect, aws_connect_routing_profile, aws_connect_security_profile, aws_connect_user,
  aws_connect_user_hierarchy_group, aws_connect_user_hierarchy_structure, aws_connect_vocabulary,
  aws_controltower_baseline, aws_controltower_control, aws_costoptimizationhub_enrollment_status,
  aws_costoptimizationhub_preferences, aws_cur_report_definition, aws_customer_gateway, aws_customerprofiles_profile,
  aws_dataexchange_data_set, aws_dataexchange_event_action, aws_dataexchange_revision,
  aws_dataexchange_revision_assets, aws_datapipeline_pipeline, aws_datapipeline_pipeline_definition,
  aws_datasync_agent, aws_datasync_location_azure_blob, aws_datasync_location_efs,
  aws_datasync_location_fsx_lustre_file_system, aws_datasync_location_fsx_ontap_file_system,
  aws_datasync_location_fsx_openzfs_file_system, aws_datasync_location_fsx_windows_file_system,
  aws_datasync_location_hdfs, aws_datasync_location_nfs, aws_datasync_location_object_storage,
  aws_datasync_location_s3, aws_datasync_location_smb, aws_datasync_task, aws_datazone_asset_type,
  aws_datazone_environment, aws_datazone_environment_profile, aws_datazone_form_type, aws_datazone_glossary,
  aws_datazone_glossary_term, aws_datazone_project, aws_datazone_user_profile, aws_dax_cluster,
  aws_db_instance_automated_backups_replication, aws_db_option_group, aws_db_proxy, aws_db_proxy_default_target_group,
  aws_db_proxy_endpoint, aws_db_proxy_target, aws_default_network_acl, aws_default_route_table,
  aws_default_security_group, aws_default_subnet, aws_default_vpc, aws_default_vpc_dhcp_options, aws_detective_graph,
  aws_detective_member, aws_devicefarm_device_pool, aws_devicefarm_instance_profile, aws_devicefarm_network_profile,
  aws_devicefarm_project, aws_devicefarm_test_grid_project, aws_devicefarm_upload,
  aws_devopsguru_notification_channel, aws_devopsguru_resource_collection, aws_devopsguru_service_integration,
  aws_directory_service_conditional_forwarder, aws_directory_service_region, aws_directory_service_shared_directory,
  aws_directory_service_trust, aws_dms_certificate, aws_dms_endpoint, aws_dms_replication_instance,
  aws_dms_replication_task, aws_dms_s3_endpoint, aws_docdb_cluster_instance, aws_docdb_global_cluster,
  aws_dsql_cluster_peering, aws_dx_bgp_peer, aws_dx_connection, aws_dx_connection_confirmation, aws_dx_gateway,
  aws_dx_gateway_association_proposal, aws_dx_hosted_connection, aws_dx_hosted_private_virtual_interface,
  aws_dx_hosted_public_virtual_interface, aws_dx_hosted_transit_virtual_interface, aws_dx_lag,
  aws_dx_private_virtual_interface, aws_dx_public_virtual_interface, aws_dx_transit_virtual_interface,
  aws_dynamodb_contributor_insights, aws_dynamodb_global_secondary_index, aws_dynamodb_kinesis_streaming_destination,
  aws_dynamodb_table_export, aws_dynamodb_table_item, aws_dynamodb_table_replica, aws_ebs_default_kms_key,
  aws_ebs_encryption_by_default, aws_ebs_fast_snapshot_restore, aws_ebs_snapshot_block_public_access,
  aws_ec2_availability_zone_group, aws_ec2_capacity_block_reservation, aws_ec2_capacity_reservation,
  aws_ec2_carrier_gateway, aws_ec2_client_vpn_endpoint, aws_ec2_client_vpn_route,
  aws_ec2_default_credit_specification, aws_ec2_fleet, aws_ec2_host, aws_ec2_image_block_public_access,
  aws_ec2_instance_connect_endpoint, aws_ec2_instance_metadata_defaults, aws_ec2_instance_state,
  aws_ec2_local_gateway_route, aws_ec2_managed_prefix_list, aws_ec2_managed_prefix_list_entry,
  aws_ec2_network_insights_access_scope, aws_ec2_network_insights_analysis, aws_ec2_network_insights_path,
  aws_ec2_secondary_network, aws_ec2_secondary_subnet, aws_ec2_serial_console_access, aws_ec2_subnet_cidr_reservation,
  aws_ec2_traffic_mirror_filter, aws_ec2_traffic_mirror_session, aws_ec2_traffic_mirror_target,
  aws_ec2_transit_gateway_connect, aws_ec2_transit_gateway_connect_peer,
  aws_ec2_transit_gateway_default_route_table_propagation, aws_ec2_transit_gateway_metering_policy_entry,
  aws_ec2_transit_gateway_multicast_domain, aws_ec2_transit_gateway_multicast_group_member,
  aws_ec2_transit_gateway_multicast_group_source, aws_ec2_transit_gateway_policy_table,
  aws_ec2_transit_gateway_prefix_list_reference, aws_ec2_transit_gateway_route_table,
  aws_ec2_transit_gateway_route_table_propagation, aws_ecr_account_setting, aws_ecr_pull_time_update_exclusion,
  aws_ecs_account_setting_default, aws_ecs_capacity_provider, aws_ecs_cluster_capacity_providers,
  aws_ecs_express_gateway_service, aws_ecs_task_set, aws_efs_mount_target, aws_egress_only_internet_gateway,
  aws_eip_domain_name, aws_eks_capability, aws_elastic_beanstalk_application,
  aws_elastic_beanstalk_application_version, aws_elasticache_global_replication_group,
  aws_elasticache_reserved_cache_node, aws_elasticache_user, aws_elasticache_user_group,
  aws_elasticsearch_domain_saml_options, aws_elasticsearch_vpc_endpoint, aws_elastictranscoder_pipeline,
  aws_elastictranscoder_preset, aws_emr_instance_fleet, aws_emr_instance_group, aws_emr_studio,
  aws_emr_studio_session_mapping, aws_emrcontainers_virtual_cluster, aws_emrserverless_application,
  aws_evidently_feature, aws_evidently_launch, aws_evidently_project, aws_evidently_segment, aws_finspace_kx_cluster,
  aws_finspace_kx_dataview, aws_finspace_kx_environment, aws_finspace_kx_scaling_group, aws_finspace_kx_user,
  aws_flow_log, aws_fms_resource_set, aws_fsx_file_cache, aws_gamelift_alias, aws_gamelift_build, aws_gamelift_fleet,
  aws_gamelift_game_server_group, aws_gamelift_game_session_queue, aws_gamelift_script, aws_glacier_vault_lock,
  aws_globalaccelerator_custom_routing_endpoint_group, aws_globalaccelerator_custom_routing_listener,
  aws_globalaccelerator_endpoint_group, aws_globalaccelerator_listener, aws_glue_catalog, aws_glue_catalog_table,
  aws_glue_catalog_table_optimizer, aws_glue_classifier, aws_glue_connection, aws_glue_crawler,
  aws_glue_data_quality_ruleset, aws_glue_dev_endpoint, aws_glue_job, aws_glue_ml_transform, aws_glue_partition,
  aws_glue_partition_index, aws_glue_schema, aws_glue_trigger, aws_glue_user_defined_function, aws_glue_workflow,
  aws_grafana_workspace_api_key, aws_grafana_workspace_service_account, aws_grafana_workspace_service_account_token,
  aws_guardduty_detector, aws_guardduty_detector_feature, aws_guardduty_filter, aws_guardduty_ipset,
  aws_guardduty_malware_protection_plan, aws_guardduty_member, aws_guardduty_member_detector_feature,
  aws_guardduty_organization_configuration_feature, aws_guardduty_publishing_destination,
  aws_guardduty_threatintelset, aws_iam_account_alias, aws_iam_organizations_features,
  aws_iam_outbound_web_identity_federation, aws_iam_security_token_service_preferences, aws_iam_server_certificate,
  aws_iam_service_linked_role, aws_iam_service_specific_credential, aws_iam_signing_certificate,
  aws_iam_user_login_profile, aws_iam_user_ssh_key, aws_iam_virtual_mfa_device, aws_identitystore_group,
  aws_imagebuilder_component, aws_imagebuilder_container_recipe, aws_imagebuilder_image,
  aws_imagebuilder_image_pipeline, aws_imagebuilder_image_recipe, aws_imagebuilder_workflow, aws_inspector2_enabler,
  aws_inspector2_filter, aws_inspector_assessment_target, aws_inspector_resource_group, aws_internet_gateway,
  aws_internetmonitor_monitor, aws_invoicing_invoice_unit, aws_iot_authorizer, aws_iot_billing_group,
  aws_iot_ca_certificate, aws_iot_certificate, aws_iot_event_configurations, aws_iot_logging_options,
  aws_iot_role_alias, aws_iot_thing, aws_iot_thing_group, aws_iot_thing_type, aws_iot_topic_rule_destination,
  aws_ivs_channel, aws_ivs_playback_key_pair, aws_ivschat_room, aws_kendra_data_source, aws_kendra_experience,
  aws_kendra_faq, aws_kendra_query_suggestions_block_list, aws_kendra_thesaurus, aws_kinesis_analytics_application,
  aws_kinesis_firehose_delivery_stream, aws_kinesis_stream_consumer, aws_kinesisanalyticsv2_application,
  aws_kinesisanalyticsv2_application_snapshot, aws_kms_ciphertext, aws_kms_custom_key_store,
  aws_kms_replica_external_key, aws_kms_replica_key, aws_lakeformation_data_cells_filter,
  aws_lakeformation_lf_tag_expression, aws_lakeformation_opt_in, aws_lakeformation_permissions,
  aws_lakeformation_resource, aws_lakeformation_resource_lf_tags, aws_lambda_alias, aws_lambda_capacity_provider,
  aws_lambda_function_url, aws_lambda_invocation, aws_lb_listener_certificate, aws_lb_trust_store,
  aws_lb_trust_store_revocation, aws_lex_bot, aws_lex_bot_alias, aws_lex_intent, aws_lex_slot_type,
  aws_lexv2models_bot, aws_lexv2models_bot_locale, aws_lexv2models_bot_version, aws_lexv2models_intent,
  aws_lexv2models_slot, aws_lexv2models_slot_type, aws_licensemanager_grant, aws_lightsail_bucket_access_key,
  aws_lightsail_bucket_resource_access, aws_lightsail_certificate, aws_lightsail_container_service,
  aws_lightsail_container_service_deployment_version, aws_lightsail_distribution,
  aws_lightsail_domain_entry, aws_lightsail_instance_public_ports, aws_lightsail_key_pair, aws_lightsail_lb,
  aws_lightsail_lb_certificate, aws_location_map, aws_location_place_index, aws_location_route_calculator,
  aws_location_tracker, aws_m2_application, aws_m2_deployment, aws_m2_environment, aws_macie2_account,
  aws_macie2_classification_job, aws_macie2_custom_data_identifier, aws_macie2_findings_filter, aws_macie2_member,
  aws_media_convert_queue, aws_media_package_channel, aws_media_packagev2_channel_group, aws_medialive_channel,
  aws_medialive_input, aws_medialive_input_security_group, aws_medialive_multiplex, aws_medialive_multiplex_program,
  aws_memorydb_acl, aws_memorydb_multi_region_cluster, aws_memorydb_user, aws_msk_replicator, aws_msk_vpc_connection,
  aws_mskconnect_connector, aws_mskconnect_custom_plugin, aws_neptune_cluster_endpoint, aws_neptune_cluster_instance,
  aws_neptune_global_cluster, aws_network_interface, aws_networkfirewall_firewall, aws_networkfirewall_rule_group,
  aws_networkflowmonitor_monitor, aws_networkflowmonitor_scope, aws_networkmanager_attachment_routing_policy_label,
  aws_networkmanager_connect_peer, aws_networkmanager_connection, aws_networkmanager_core_network,
  aws_networkmanager_device, aws_networkmanager_global_network, aws_networkmanager_link, aws_networkmanager_site,
  aws_networkmanager_transit_gateway_peering, aws_networkmanager_transit_gateway_registration,
  aws_networkmonitor_monitor, aws_networkmonitor_probe, aws_notifications_notification_hub,
  aws_notifications_organizations_access, aws_notificationscontacts_email_contact, aws_oam_link, aws_oam_sink,
  aws_observabilityadmin_centralization_rule_for_organization, aws_observabilityadmin_telemetry_enrichment,
  aws_observabilityadmin_telemetry_evaluation, aws_observabilityadmin_telemetry_evaluation_for_organization,
  aws_observabilityadmin_telemetry_pipeline, aws_observabilityadmin_telemetry_rule_for_organization,
  aws_odb_cloud_exadata_infrastructure, aws_odb_network, aws_odb_network_peering_connection,
  aws_opensearch_application, aws_opensearch_authorize_vpc_endpoint_access, aws_opensearch_domain_saml_options,
  aws_opensearch_outbound_connection, aws_opensearch_package, aws_opensearch_vpc_endpoint,
  aws_opensearchserverless_collection_group, aws_opensearchserverless_vpc_endpoint,
  aws_organizations_aws_service_access, aws_organizations_delegated_administrator,
  aws_organizations_organizational_unit, aws_osis_pipeline, aws_outposts_capacity_task,
  aws_paymentcryptography_key_alias, aws_pinpoint_adm_channel, aws_pinpoint_apns_channel,
  aws_pinpoint_apns_sandbox_channel, aws_pinpoint_apns_voip_channel, aws_pinpoint_apns_voip_sandbox_channel,
  aws_pinpoint_app, aws_pinpoint_baidu_channel, aws_pinpoint_email_channel, aws_pinpoint_event_stream,
  aws_pinpoint_gcm_channel, aws_pinpoint_sms_channel, aws_pinpointsmsvoicev2_configuration_set,
  aws_pinpointsmsvoicev2_opt_out_list, aws_pipes_pipe, aws_placement_group, aws_prometheus_alert_manager_definition,
  aws_prometheus_rule_group_namespace, aws_prometheus_scraper, aws_qbusiness_application, aws_qldb_stream,
  aws_quicksight_analysis, aws_quicksight_custom_permissions, aws_quicksight_dashboard, aws_quicksight_data_set,
  aws_quicksight_data_source, aws_quicksight_folder, aws_quicksight_group, aws_quicksight_ingestion,
  aws_quicksight_ip_restriction, aws_quicksight_key_registration, aws_quicksight_namespace,
  aws_quicksight_refresh_schedule, aws_quicksight_template_alias, aws_quicksight_theme, aws_quicksight_user,
  aws_quicksight_vpc_connection, aws_ram_resource_share, aws_ram_sharing_with_organization, aws_rds_certificate,
  aws_rds_cluster_activity_stream, aws_rds_cluster_endpoint, aws_rds_cluster_instance,
  aws_rds_custom_db_engine_version, aws_rds_export_task, aws_rds_global_cluster, aws_rds_instance_state,
  aws_rds_integration, aws_rds_reserved_instance, aws_rds_shard_group, aws_redshift_authentication_profile,
  aws_redshift_cluster_iam_roles, aws_redshift_data_share_authorization, aws_redshift_endpoint_access,
  aws_redshift_endpoint_authorization, aws_redshift_hsm_client_certificate, aws_redshift_idc_application,
  aws_redshift_integration, aws_redshift_logging, aws_redshift_namespace_registration, aws_redshift_partner,
  aws_redshift_scheduled_action, aws_redshift_snapshot_copy, aws_redshift_snapshot_copy_grant,
  aws_redshift_snapshot_schedule, aws_redshift_usage_limit, aws_redshiftdata_statement,
  aws_redshiftserverless_endpoint_access, aws_redshiftserverless_usage_limit, aws_redshiftserverless_workgroup,
  aws_rekognition_project, aws_rekognition_stream_processor, aws_resourceexplorer2_index, aws_resourceexplorer2_view,
  aws_resourcegroups_group, aws_resourcegroups_resource, aws_rolesanywhere_profile, aws_rolesanywhere_trust_anchor,
  aws_route53_cidr_collection, aws_route53_cidr_location, aws_route53_hosted_zone_dnssec, aws_route53_key_signing_key,
  aws_route53_query_log, aws_route53_resolver_endpoint, aws_route53_resolver_firewall_domain_list,
  aws_route53_resolver_firewall_rule_group, aws_route53_traffic_policy_instance,
  aws_route53_vpc_association_authorization, aws_route53domains_delegation_signer_record,
  aws_route53domains_registered_domain, aws_route53profiles_profile, aws_route53recoverycontrolconfig_cluster,
  aws_route53recoverycontrolconfig_control_panel, aws_route53recoverycontrolconfig_routing_control,
  aws_route53recoveryreadiness_cell, aws_route53recoveryreadiness_readiness_check,
  aws_route53recoveryreadiness_recovery_group, aws_route53recoveryreadiness_resource_set, aws_rum_app_monitor,
  aws_rum_metrics_destination, aws_s3_access_point, aws_s3_account_public_access_block, aws_s3_bucket_abac,
  aws_s3_bucket_inventory, aws_s3_bucket_metric, aws_s3_object_copy, aws_s3control_access_grant,
  aws_s3control_access_grants_instance, aws_s3control_access_grants_location,
  aws_s3control_directory_bucket_access_point_scope, aws_s3control_multi_region_access_point,
  aws_s3control_object_lambda_access_point, aws_s3files_access_point, aws_s3files_file_system,
  aws_s3files_mount_target, aws_s3outposts_endpoint, aws_s3tables_namespace, aws_s3tables_table_bucket_replication,
  aws_s3tables_table_replication, aws_sagemaker_algorithm, aws_sagemaker_app, aws_sagemaker_code_repository,
  aws_sagemaker_data_quality_job_definition, aws_sagemaker_device, aws_sagemaker_device_fleet,
  aws_sagemaker_flow_definition, aws_sagemaker_hub, aws_sagemaker_human_task_ui,
  aws_sagemaker_hyper_parameter_tuning_job, aws_sagemaker_image, aws_sagemaker_image_version,
  aws_sagemaker_labeling_job, aws_sagemaker_mlflow_app, aws_sagemaker_model, aws_sagemaker_model_card,
  aws_sagemaker_model_card_export_job, aws_sagemaker_model_package_group, aws_sagemaker_monitoring_schedule,
  aws_sagemaker_pipeline, aws_sagemaker_project, aws_sagemaker_servicecatalog_portfolio_status,
  aws_sagemaker_training_job, aws_sagemaker_workforce, aws_sagemaker_workteam,
  aws_savingsplans_savings_plan, aws_scheduler_schedule, aws_scheduler_schedule_group, aws_schemas_discoverer,
  aws_schemas_registry, aws_schemas_schema, aws_secretsmanager_secret_rotation, aws_securityhub_account,
  aws_securityhub_account_v2, aws_securityhub_action_target, aws_securityhub_aggregator_v2,
  aws_securityhub_automation_rule_v2, aws_securityhub_connector_v2, aws_securityhub_finding_aggregator,
  aws_securityhub_insight, aws_securityhub_member, aws_securityhub_standards_control, aws_securitylake_aws_log_source,
  aws_securitylake_custom_log_source, aws_securitylake_subscriber, aws_securitylake_subscriber_notification,
  aws_service_discovery_http_namespace, aws_service_discovery_instance, aws_service_discovery_private_dns_namespace,
  aws_service_discovery_service, aws_servicecatalog_constraint,
  aws_servicecatalog_organizations_access, aws_servicecatalog_portfolio, aws_servicecatalog_portfolio_share,
  aws_servicecatalog_product, aws_servicecatalog_provisioning_artifact, aws_servicecatalog_service_action,
  aws_servicecatalog_tag_option, aws_servicecatalogappregistry_application,
  aws_servicecatalogappregistry_attribute_group, aws_servicequotas_auto_management, aws_servicequotas_service_quota,
  aws_ses_active_receipt_rule_set, aws_ses_configuration_set, aws_ses_domain_dkim, aws_ses_domain_identity,
  aws_ses_domain_identity_verification, aws_ses_domain_mail_from, aws_ses_email_identity, aws_ses_event_destination,
  aws_ses_identity_notification_topic, aws_ses_receipt_filter, aws_ses_receipt_rule_set,
  aws_sesv2_account_suppression_attributes, aws_sesv2_account_vdm_attributes, aws_sesv2_configuration_set,
  aws_sesv2_configuration_set_event_destination, aws_sesv2_dedicated_ip_pool, aws_sesv2_email_identity,
  aws_sesv2_email_identity_feedback_attributes, aws_sesv2_email_identity_mail_from_attributes, aws_sesv2_tenant,
  aws_sfn_activity, aws_sfn_alias, aws_shield_application_layer_automatic_response, aws_shield_proactive_engagement,
  aws_shield_protection, aws_shield_protection_group, aws_signer_signing_job, aws_signer_signing_profile,
  aws_sns_platform_application, aws_sns_sms_preferences, aws_spot_fleet_request, aws_spot_instance_request,
  aws_ssm_activation, aws_ssm_default_patch_baseline, aws_ssm_document, aws_ssm_maintenance_window,
  aws_ssm_maintenance_window_target, aws_ssm_maintenance_window_task, aws_ssm_patch_baseline, aws_ssm_patch_group,
  aws_ssm_resource_data_sync, aws_ssm_service_setting, aws_ssmcontacts_contact, aws_ssmcontacts_contact_channel,
  aws_ssmcontacts_plan, aws_ssmcontacts_rotation, aws_ssmincidents_replication_set, aws_ssmincidents_response_plan,
  aws_ssmquicksetup_configuration_manager, aws_ssoadmin_application, aws_ssoadmin_application_access_scope,
  aws_ssoadmin_instance_access_control_attributes, aws_ssoadmin_permission_set, aws_ssoadmin_trusted_token_issuer,
  aws_storagegateway_cache, aws_storagegateway_gateway, aws_storagegateway_nfs_file_share,
  aws_storagegateway_smb_file_share, aws_storagegateway_tape_pool, aws_storagegateway_upload_buffer,
  aws_storagegateway_working_storage, aws_subnet, aws_swf_domain, aws_synthetics_canary, aws_synthetics_group,
  aws_timestreamquery_scheduled_query, aws_transcribe_language_model, aws_transcribe_medical_vocabulary,
  aws_transcribe_vocabulary, aws_transcribe_vocabulary_filter, aws_transfer_access, aws_transfer_agreement,
  aws_transfer_certificate, aws_transfer_connector, aws_transfer_host_key, aws_transfer_profile,
  aws_transfer_ssh_key, aws_transfer_user, aws_transfer_web_app, aws_transfer_web_app_customization,
  aws_transfer_workflow, aws_uxc_account_customizations, aws_verifiedaccess_endpoint, aws_verifiedaccess_group,
  aws_verifiedaccess_instance, aws_verifiedaccess_trust_provider, aws_verifiedpermissions_identity_source,
  aws_verifiedpermissions_schema, aws_vpc_block_public_access_exclusion, aws_vpc_block_public_access_options,
  aws_vpc_dhcp_options, aws_vpc_encryption_control, aws_vpc_endpoint_connection_notification,
  aws_vpc_endpoint_private_dns, aws_vpc_endpoint_service, aws_vpc_endpoint_service_allowed_principal,
  aws_vpc_endpoint_service_private_dns_verification, aws_vpc_ipam, aws_vpc_ipam_pool, aws_vpc_ipam_pool_cidr,
  aws_vpc_ipam_pool_cidr_allocation, aws_vpc_ipam_preview_next_cidr, aws_vpc_ipam_resource_discovery,
  aws_vpc_ipam_scope, aws_vpc_peering_connection, aws_vpc_peering_connection_options, aws_vpc_route_server,
  aws_vpc_route_server_endpoint, aws_vpc_route_server_peer, aws_vpc_route_server_propagation,
  aws_vpclattice_domain_verification, aws_vpclattice_listener, aws_vpclattice_resource_gateway,
  aws_vpclattice_service, aws_vpclattice_service_network, aws_vpclattice_target_group, aws_vpn_concentrator,
  aws_vpn_connection, aws_vpn_connection_route, aws_vpn_gateway, aws_vpn_gateway_route_propagation,
  aws_waf_byte_match_set, aws_waf_geo_match_set, aws_waf_ipset, aws_waf_regex_match_set, aws_waf_regex_pattern_set,
  aws_waf_rule_group, aws_waf_size_constraint_set, aws_waf_sql_injection_match_set, aws_waf_web_acl,
  aws_waf_xss_match_set, aws_wafregional_byte_match_set, aws_wafregional_geo_match_set, aws_wafregional_ipset,
  aws_wafregional_regex_match_set, aws_wafregional_regex_pattern_set, aws_wafregional_rule_group,
  aws_wafregional_size_constraint_set, aws_wafregional_sql_injection_match_set, aws_wafregional_web_acl,
  aws_wafregional_xss_match_set, aws_wafv2_api_key, aws_wafv2_ip_set, aws_wafv2_regex_pattern_set,
  aws_wafv2_rule_group, aws_wafv2_web_acl, aws_workmail_default_domain, aws_workmail_domain, aws_workmail_group,
  aws_workspaces_connection_alias, aws_workspaces_directory, aws_workspaces_ip_group,
  aws_workspacesweb_identity_provider, aws_workspacesweb_portal, aws_workspacesweb_session_logger,
  aws_workspacesweb_trust_store, aws_xray_group, aws_xray_trace_segment_destination
  ]
