# The types of the providers that are stubs, and of tls. `TypeRow` in mod.rs explains the fields.
#
# The rows are model-written from the providers' documentation, and were compared with no provider and no cloud.
types:
  # Google Cloud.
  google_alloydb_cluster: {noun: AlloyDB cluster, key: [cluster_id], holds: data}
  google_artifact_registry_repository:
    noun: Artifact Registry repository
    key: [repository_id]
    qualifiers: [location]
    holds: data
  google_bigquery_dataset: {noun: BigQuery dataset, key: [dataset_id], holds: data}
  google_bigquery_table:
    noun: BigQuery table
    key: [dataset_id, table_id]
    holds: data
    copies: [view, materialized_view, external_data_configuration]
    within: {dataset_id: google_bigquery_dataset}
  google_bigtable_instance: {noun: Bigtable instance, key: [name], holds: data}
  google_bigtable_table:
    noun: Bigtable table
    key: [instance_name, name]
    holds: data
    within: {instance_name: google_bigtable_instance}
  google_compute_disk: {noun: persistent disk, key: [name], holds: data}
  google_compute_region_disk: {noun: persistent disk, key: [name], holds: data}
  google_compute_image: {noun: disk image, key: [name], holds: data}
  google_compute_snapshot: {noun: disk image, key: [name], holds: data}
  google_container_cluster: {noun: GKE cluster, key: [name], qualifiers: [location], holds: data}
  google_filestore_instance: {noun: Filestore instance, key: [name], holds: data}
  google_firestore_database: {noun: Firestore database, key: [name], holds: data, spared: [deletion_policy=ABANDON]}
  google_healthcare_dataset: {noun: Healthcare dataset, key: [name], holds: data}
  google_logging_project_bucket_config: {noun: log bucket, key: [bucket_id], holds: data}
  google_pubsub_subscription: {noun: Pub/Sub subscription, key: [name], holds: data}
  google_pubsub_topic: {noun: Pub/Sub topic, key: [name], holds: data}
  google_redis_cluster: {noun: Memorystore instance, key: [name], holds: data}
  google_redis_instance: {noun: Memorystore instance, key: [name], holds: data}
  google_secret_manager_regional_secret: {noun: secret, key: [secret_id], holds: data}
  google_secret_manager_secret: {noun: secret, key: [secret_id], holds: data}
  google_sourcerepo_repository: {noun: source repository, key: [name], holds: data}
  google_spanner_database:
    noun: Spanner database
    key: [instance, name]
    holds: data
    within: {instance: google_spanner_instance}
  google_spanner_instance: {noun: Spanner instance, qualifiers: [name], holds: data}
  google_sql_database:
    noun: Cloud SQL database
    key: [instance, name]
    holds: data
    spared: [deletion_policy=ABANDON]
    within: {instance: google_sql_database_instance}
  google_sql_database_instance: {noun: Cloud SQL instance, key: [name], holds: data, copies: [master_instance_name]}
  google_storage_bucket: {noun: storage bucket, key: [name], holds: data}
  google_compute_address: {noun: static IP address, key: [name], holds: identity}
  google_compute_global_address: {noun: static IP address, key: [name], holds: identity}
  google_dns_managed_zone: {noun: DNS zone, key: [name], holds: identity}
  google_kms_crypto_key: {noun: KMS key, key: [key_ring, name], holds: identity}
  google_privateca_certificate_authority:
    noun: certificate authority
    key: [certificate_authority_id]
    holds: identity
  google_project: {noun: project, key: [project_id], holds: data, spared: [deletion_policy=ABANDON]}
  google_service_account: {noun: service account, key: [account_id], holds: identity}
  google_compute_firewall: {noun: firewall rule, key: [name], serves: rule}
  google_compute_route: {noun: route, key: [name], serves: route}
  google_dns_record_set: {noun: DNS record, key: [managed_zone, name], serves: record}
  google_cloud_run_service: {noun: workload, key: [name], serves: workload}
  google_cloud_run_v2_service: {noun: workload, key: [name], serves: workload}
  google_cloudfunctions_function: {noun: workload, key: [name], serves: workload}
  google_cloudfunctions2_function: {noun: workload, key: [name], serves: workload}
  google_compute_instance: {noun: workload, key: [name], serves: workload}
  google_container_node_pool: {noun: workload, key: [name], serves: workload}

  # Azure.
  azurerm_container_registry: {noun: container registry, key: [name], holds: data}
  azurerm_cosmosdb_account: {noun: Cosmos DB account, key: [name], holds: data}
  azurerm_cosmosdb_mongo_collection:
    noun: Cosmos DB container
    key: [account_name, database_name, name]
    holds: data
    within: {account_name: azurerm_cosmosdb_account}
  azurerm_cosmosdb_sql_container:
    noun: Cosmos DB container
    key: [account_name, database_name, name]
    holds: data
    within: {account_name: azurerm_cosmosdb_account}
  azurerm_cosmosdb_mongo_database:
    noun: Cosmos DB database
    key: [account_name, name]
    holds: data
    within: {account_name: azurerm_cosmosdb_account}
  azurerm_cosmosdb_sql_database:
    noun: Cosmos DB database
    key: [account_name, name]
    holds: data
    within: {account_name: azurerm_cosmosdb_account}
  azurerm_eventhub: {noun: event hub, key: [name], holds: data}
  azurerm_eventhub_namespace: {noun: event hub, key: [name], holds: data}
  azurerm_kubernetes_cluster: {noun: AKS cluster, key: [name], holds: data}
  azurerm_kusto_cluster: {noun: Data Explorer store, key: [name], holds: data}
  azurerm_kusto_database: {noun: Data Explorer store, key: [name], holds: data}
  azurerm_log_analytics_workspace: {noun: Log Analytics workspace, key: [name], holds: data}
  azurerm_managed_disk: {noun: managed disk, key: [name], holds: data}
  azurerm_snapshot: {noun: managed disk, key: [name], holds: data}
  azurerm_mariadb_server: {noun: database server, key: [name], holds: data, copies: [create_mode=Replica]}
  azurerm_mssql_managed_instance: {noun: database server, key: [name], holds: data, copies: [create_mode=Replica]}
  azurerm_mssql_server: {noun: database server, key: [name], holds: data, copies: [create_mode=Replica]}
  azurerm_mysql_flexible_server: {noun: database server, key: [name], holds: data, copies: [create_mode=Replica]}
  azurerm_mysql_server: {noun: database server, key: [name], holds: data, copies: [create_mode=Replica]}
  azurerm_postgresql_flexible_server: {noun: database server, key: [name], holds: data, copies: [create_mode=Replica]}
  azurerm_postgresql_server: {noun: database server, key: [name], holds: data, copies: [create_mode=Replica]}
  azurerm_sql_server: {noun: database server, key: [name], holds: data, copies: [create_mode=Replica]}
  azurerm_mssql_database:
    noun: SQL database
    key: [server_id, name]
    holds: data
    within: {server_id: azurerm_mssql_server}
  azurerm_mysql_flexible_database:
    noun: MySQL database
    key: [server_name, name]
    holds: data
    within: {server_name: azurerm_mysql_flexible_server}
  azurerm_postgresql_database:
    noun: PostgreSQL database
    key: [server_name, name]
    holds: data
    within: {server_name: azurerm_postgresql_server}
  azurerm_postgresql_flexible_server_database:
    noun: PostgreSQL database
    key: [server_id, name]
    holds: data
    within: {server_id: azurerm_postgresql_flexible_server}
  azurerm_netapp_volume: {noun: NetApp volume, key: [name], holds: data}
  azurerm_data_protection_backup_vault: {noun: backup vault, key: [name], holds: data}
  azurerm_recovery_services_vault: {noun: backup vault, key: [name], holds: data}
  azurerm_redis_cache: {noun: Redis cache, key: [name], holds: data}
  azurerm_search_service: {noun: search service, key: [name], holds: data}
  azurerm_servicebus_namespace: {noun: Service Bus entity, key: [name], holds: data}
  azurerm_servicebus_queue: {noun: Service Bus entity, key: [name], holds: data}
  azurerm_servicebus_subscription: {noun: Service Bus entity, key: [name], holds: data}
  azurerm_servicebus_topic: {noun: Service Bus entity, key: [name], holds: data}
  azurerm_storage_account: {noun: storage account, key: [name], holds: data}
  azurerm_storage_container:
    noun: storage container
    key: [name]
    qualifiers: [storage_account_name, storage_account_id]
    holds: data
    within: {storage_account_name: azurerm_storage_account, storage_account_id: azurerm_storage_account}
  azurerm_storage_data_lake_gen2_filesystem:
    noun: storage container
    key: [name]
    qualifiers: [storage_account_name, storage_account_id]
    holds: data
    within: {storage_account_name: azurerm_storage_account, storage_account_id: azurerm_storage_account}
  azurerm_storage_queue:
    noun: storage container
    key: [name]
    qualifiers: [storage_account_name, storage_account_id]
    holds: data
    within: {storage_account_name: azurerm_storage_account, storage_account_id: azurerm_storage_account}
  azurerm_storage_share:
    noun: storage container
    key: [name]
    qualifiers: [storage_account_name, storage_account_id]
    holds: data
    within: {storage_account_name: azurerm_storage_account, storage_account_id: azurerm_storage_account}
  azurerm_storage_table:
    noun: storage container
    key: [name]
    qualifiers: [storage_account_name, storage_account_id]
    holds: data
    within: {storage_account_name: azurerm_storage_account, storage_account_id: azurerm_storage_account}
  azurerm_subscription: {noun: subscription, holds: data, names: [subscription_name]}
  azurerm_synapse_workspace: {noun: Synapse workspace, key: [name], holds: data}
  azurerm_dns_zone: {noun: DNS zone, key: [name], holds: identity}
  azurerm_key_vault: {noun: key vault, key: [name], holds: identity}
  azurerm_key_vault_key:
    noun: key
    key: [key_vault_id, name]
    holds: identity
    within: {key_vault_id: azurerm_key_vault}
  azurerm_public_ip: {noun: public IP address, key: [name], holds: identity}
  azurerm_user_assigned_identity: {noun: managed identity, key: [name], holds: identity}
  azuread_application: {noun: application, key: [display_name], again: another, holds: identity}
  azuread_user: {noun: user, key: [user_principal_name], holds: identity}
  azurerm_resource_group: {noun: resource group, key: [name]}
  azurerm_role_assignment:
    noun: role assignment
    key: [scope, principal_id]
    qualifiers: [role_definition_name, role_definition_id]
    serves: grant
  azurerm_network_security_rule: {noun: security rule, key: [network_security_group_name, name], serves: rule}
  azurerm_route: {noun: route, key: [route_table_name, name], serves: route}
  azurerm_dns_a_record: {noun: DNS record, key: [zone_name, name], serves: record}
  azurerm_dns_aaaa_record: {noun: DNS record, key: [zone_name, name], serves: record}
  azurerm_dns_cname_record: {noun: DNS record, key: [zone_name, name], serves: record}
  azurerm_dns_mx_record: {noun: DNS record, key: [zone_name, name], serves: record}
  azurerm_dns_txt_record: {noun: DNS record, key: [zone_name, name], serves: record}

  # Other providers.
  alicloud_db_instance: {noun: Alibaba Cloud store, holds: data, names: [bucket, instance_name]}
  alicloud_oss_bucket: {noun: Alibaba Cloud store, holds: data, names: [bucket, instance_name]}
  auth0_client: {noun: OAuth client, again: another, holds: identity, names: [label]}
  okta_app_oauth: {noun: OAuth client, again: another, holds: identity, names: [label]}
  cloudflare_d1_database: {noun: Cloudflare store, key: [name], holds: data}
  cloudflare_r2_bucket: {noun: Cloudflare store, key: [name], holds: data}
  cloudflare_workers_kv_namespace: {noun: KV namespace, key: [title], holds: data}
  cloudflare_zone: {noun: DNS zone, qualifiers: [zone, name], holds: identity}
  cloudflare_dns_record: {noun: DNS record, key: [zone_id, name], again: another, serves: record}
  cloudflare_record: {noun: DNS record, key: [zone_id, name], again: another, serves: record}
  confluent_kafka_topic: {noun: Kafka topic, key: [topic_name], holds: data}
  kafka_topic: {noun: Kafka topic, key: [name], holds: data}
  databricks_catalog: {noun: Databricks store, key: [name], qualifiers: [catalog_name, schema_name], holds: data}
  databricks_schema: {noun: Databricks store, key: [name], qualifiers: [catalog_name, schema_name], holds: data}
  databricks_volume: {noun: Databricks store, key: [name], qualifiers: [catalog_name, schema_name], holds: data}
  digitalocean_database_cluster: {noun: DigitalOcean store, key: [name], holds: data}
  digitalocean_spaces_bucket: {noun: DigitalOcean store, key: [name], holds: data}
  digitalocean_volume: {noun: DigitalOcean store, key: [name], holds: data}
  docker_volume: {noun: Docker volume, key: [name], holds: data}
  ec_deployment: {noun: Elastic deployment, key: [name], again: another, holds: data}
  elasticstack_elasticsearch_index: {noun: search index, key: [name], holds: data}
  opensearch_index: {noun: search index, key: [name], holds: data}
  github_repository: {noun: repository, key: [name], holds: data, spared: [archive_on_destroy]}
  gitlab_project:
    noun: project
    key: [name]
    qualifiers: [namespace_id, path]
    holds: data
    spared: [archive_on_destroy]
  hcloud_volume: {noun: volume, key: [name], holds: data}
  ibm_cos_bucket: {noun: storage bucket, key: [bucket_name], holds: data}
  ibm_database: {noun: database, key: [name], holds: data}
  ibm_kms_key: {noun: KMS key, key: [key_name], holds: identity}
  linode_object_storage_bucket: {noun: Linode store, key: [label], holds: data}
  linode_volume: {noun: Linode store, key: [label], holds: data}
  minio_s3_bucket: {noun: bucket, key: [bucket], holds: data}
  mongodbatlas_advanced_cluster: {noun: Atlas cluster, key: [project_id, name], holds: data}
  mongodbatlas_cluster: {noun: Atlas cluster, key: [project_id, name], holds: data}
  mysql_database: {noun: database, key: [name], holds: data}
  postgresql_database: {noun: database, key: [name], holds: data}
  oci_core_volume: {noun: Oracle Cloud store, again: another, holds: data}
  oci_database_autonomous_database: {noun: Oracle Cloud store, again: another, holds: data}
  oci_objectstorage_bucket: {noun: storage bucket, key: [name], holds: data}
  openstack_blockstorage_volume_v3: {noun: OpenStack store, key: [name], holds: data}
  openstack_objectstorage_container_v1: {noun: OpenStack store, key: [name], holds: data}
  postgresql_schema:
    noun: schema
    key: [name]
    qualifiers: [database]
    holds: data
    within: {database: postgresql_database}
  rabbitmq_queue: {noun: queue, key: [name], qualifiers: [vhost], holds: data}
  scaleway_object_bucket: {noun: Scaleway store, key: [name], holds: data}
  scaleway_rdb_instance: {noun: Scaleway store, key: [name], holds: data}
  snowflake_database: {noun: database, key: [name], holds: data}
  snowflake_schema:
    noun: Snowflake store
    key: [database, name]
    qualifiers: [schema]
    holds: data
    within: {database: snowflake_database}
  snowflake_table:
    noun: Snowflake store
    key: [database, name]
    qualifiers: [schema]
    holds: data
    within: {database: snowflake_database}
  rediscloud_subscription: {noun: Redis Cloud subscription, key: [name], holds: data}
  tfe_workspace: {noun: workspace, key: [name], holds: data}
  tls_private_key: {noun: private key, again: another, holds: identity}
  vault_mount: {noun: secrets engine, key: [path], holds: data}
  vault_transit_secret_backend_key: {noun: transit key, key: [backend, name], holds: identity}

plain: [
  azurerm_key_vault_secret, azurerm_monitor_diagnostic_setting, azurerm_network_interface,
  azurerm_network_security_group, azurerm_private_dns_zone_virtual_network_link, azurerm_private_endpoint,
  azurerm_route_table, azurerm_subnet, azurerm_virtual_network, azurerm_virtual_network_peering, cloudflare_page_rule,
  cloudflare_ruleset, cloudflare_worker_route, cloudflare_worker_script, cloudflare_workers_route,
  cloudflare_workers_script, cloudflare_zone_setting, datadog_dashboard, datadog_dashboard_json, datadog_monitor,
  datadog_synthetics_test, fastly_service_compute, fastly_service_vcl, github_actions_environment_secret,
  github_actions_environment_variable, github_actions_organization_secret, github_actions_secret,
  github_actions_variable, github_branch_default, github_branch_protection, github_issue_label,
  github_repository_collaborator, github_repository_deploy_key, github_repository_environment, github_repository_file,
  github_repository_ruleset, github_repository_webhook, github_team, github_team_members, github_team_repository,
  gitlab_branch_protection, gitlab_project_variable, google_cloud_scheduler_job, google_compute_backend_service,
  google_compute_forwarding_rule, google_compute_global_forwarding_rule, google_compute_health_check,
  google_compute_network, google_compute_router, google_compute_router_nat, google_compute_subnetwork,
  google_compute_url_map, google_kms_key_ring, google_logging_metric, google_logging_project_sink,
  google_monitoring_notification_channel, google_project_iam_custom_role, google_project_service,
  google_secret_manager_secret_version, google_service_account_key, google_sql_user, google_storage_bucket_object,
  grafana_dashboard, grafana_data_source, pagerduty_service_integration, postgresql_grant, postgresql_role,
  tfe_team_access, tfe_variable, tfe_variable_set, tfe_workspace_variable_set, vault_auth_backend,
  vault_kubernetes_auth_backend_role
  ]

# A type of any provider that has no row, and whose name ends so, is a setting of another object and holds nothing.
endings: [
  _accepter, _admin_account, _assignment, _association, _attachment, _binding, _config, _configuration, _exclusive,
  _iam_member, _membership, _parameter_group, _permission, _policy, _rule, _settings, _subnet_group, _subscription,
  _tag, _template
  ]

# The keys of these providers' types cannot be changed in place, so a new key is a replacement even where no provider
# plans it.
fixed_keys: [azurerm, google]

# A type of this provider goes with the object that this argument names.
containers:
  azurerm: {resource_group_name: azurerm_resource_group}
  google: {project: google_project}
