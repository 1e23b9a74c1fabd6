# The types of the Google Cloud provider, hashicorp/google 7.33. `TypeRow` in mod.rs explains the fields.
#
# The rows are model-written from the provider's schema, documentation and source, and nothing was compared with a real
# cloud. A reference is left out where it is not known what deleting the other object does.
#
# Nearly every type has a `deletion_policy`. With ABANDON a destroy leaves the object alone, and with PREVENT it fails.
types:
  # Projects, folders and identities.
  google_project:
    noun: project
    key: [project_id]
    again: fails
    stays_reserved: true
    holds: data
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    keeps: {folder_id: [google_folder]}
  # A name is unique under one parent. Both arguments can be changed in place.
  google_folder:
    noun: folder
    key: [parent, display_name]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_protection, deletion_policy=PREVENT]
    keeps: {parent: [google_folder]}
  google_project_service:
    noun: enabled API
    key: [service]
    qualifiers: [project]
    again: overwrites
    spared: ["!disable_on_destroy", deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
  # With `create_ignore_already_exists`, a create adopts the account instead.
  google_service_account:
    noun: service account
    key: [account_id]
    qualifiers: [project]
    again: fails
    holds: identity
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    computed:
      email: "{account_id}@{project}.iam.gserviceaccount.com"
      member: "serviceAccount:{account_id}@{project}.iam.gserviceaccount.com"
      name: "projects/{project}/serviceAccounts/{account_id}@{project}.iam.gserviceaccount.com"
  google_service_account_key:
    noun: service account key
    again: another
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    within: {service_account_id: google_service_account}
  google_project_iam_custom_role:
    noun: custom role of a project
    key: [role_id]
    qualifiers: [project]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    computed: {name: "projects/{project}/roles/{role_id}"}
  google_organization_iam_custom_role:
    noun: custom role of an organization
    key: [org_id, role_id]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    computed: {name: "organizations/{org_id}/roles/{role_id}"}
  google_project_iam_audit_config: {noun: audit log setting, key: [project, service], again: overwrites}
  # The id of a deleted pool or provider stays taken for 30 days.
  google_iam_workload_identity_pool:
    noun: workload identity pool
    key: [workload_identity_pool_id]
    qualifiers: [project]
    again: fails
    stays_reserved: true
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
  google_iam_workload_identity_pool_provider:
    noun: workload identity provider
    key: [workload_identity_pool_id, workload_identity_pool_provider_id]
    qualifiers: [project]
    again: fails
    stays_reserved: true
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    within: {workload_identity_pool_id: google_iam_workload_identity_pool}
  google_org_policy_policy:
    noun: organization policy
    key: [parent, name]
    again: fails
    serves: rule
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    needs: {parent: [google_folder, google_project]}
  google_billing_budget:
    noun: budget
    again: another
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    needs:
      all_updates_rule.pubsub_topic: [google_pubsub_topic]
      all_updates_rule.monitoring_notification_channels: [google_monitoring_notification_channel]
  google_tags_tag_key:
    noun: tag key
    key: [parent, short_name]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
  google_tags_tag_value:
    noun: tag value
    key: [parent, short_name]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    keeps: {parent: [google_tags_tag_key]}
  google_tags_tag_binding:
    noun: tag binding
    key: [parent, tag_value]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    keeps: {tag_value: [google_tags_tag_value]}

  # Networks.
  google_compute_network:
    noun: VPC network
    key: [name]
    qualifiers: [project]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
  google_compute_subnetwork:
    noun: subnetwork
    refused_values: &zone_as_region
      - of: region
        matches: &zone '(?i)^[a-z]+-[a-z]+[0-9]+-[a-z]$'
        rule: The `region` of this type cannot be a zone, such as us-central1-c. Give its region, such as us-central1.
    key: [name]
    qualifiers: [project, region]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    keeps: {network: [google_compute_network]}
    unique: [{what: address range, value: ip_cidr_range, among: [network, project]}]
  google_compute_firewall:
    noun: firewall rule
    key: [name]
    qualifiers: [project]
    again: fails
    serves: rule
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    keeps: {network: [google_compute_network]}
    mentions: {source_service_accounts: [google_service_account], target_service_accounts: [google_service_account]}
  google_compute_network_firewall_policy:
    noun: network firewall policy
    key: [name]
    qualifiers: [project]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
  google_compute_network_firewall_policy_rule:
    noun: network firewall policy rule
    key: [firewall_policy, priority]
    qualifiers: [project]
    again: fails
    serves: rule
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    within: {firewall_policy: google_compute_network_firewall_policy}
  google_compute_network_firewall_policy_association:
    noun: network firewall policy association
    key: [firewall_policy, name]
    qualifiers: [project]
    again: fails
    serves: rule
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    keeps: {firewall_policy: [google_compute_network_firewall_policy]}
  google_compute_route:
    noun: route
    key: [name]
    qualifiers: [project]
    again: fails
    serves: route
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    keeps: {network: [google_compute_network]}
    needs: {next_hop_instance: [google_compute_instance], next_hop_vpn_tunnel: [google_compute_vpn_tunnel]}
  google_compute_address:
    noun: regional IP address
    refused_values: *zone_as_region
    key: [name]
    qualifiers: [project, region]
    again: fails
    holds: identity
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    keeps: {network: [google_compute_network], subnetwork: [google_compute_subnetwork]}
  google_compute_global_address:
    noun: global IP address
    key: [name]
    qualifiers: [project]
    again: fails
    holds: identity
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    keeps: {network: [google_compute_network]}
  google_compute_router:
    noun: Cloud Router
    refused_values: *zone_as_region
    key: [name]
    qualifiers: [project, region]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    keeps: {network: [google_compute_network]}
  google_compute_router_nat:
    noun: NAT gateway
    key: [router, name]
    qualifiers: [project, region]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    within: {router: google_compute_router}
    keeps: {nat_ips: [google_compute_address], subnetwork.name: [google_compute_subnetwork]}
  google_compute_router_interface:
    noun: router interface
    key: [router, name]
    qualifiers: [project, region]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    within: {router: google_compute_router}
    needs: {vpn_tunnel: [google_compute_vpn_tunnel], interconnect_attachment: [google_compute_interconnect_attachment]}
  google_compute_router_peer:
    noun: BGP peer
    key: [router, name]
    qualifiers: [project, region]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    within: {router: google_compute_router}
    needs: {interface: [google_compute_router_interface]}
  google_compute_network_peering:
    noun: network peering
    key: [network, name]
    again: fails
    serves: route
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    needs: {peer_network: [google_compute_network]}
    unique: [{what: peer, value: peer_network, among: [network]}]
  # A destroy leaves the peering's settings as they are.
  google_compute_network_peering_routes_config:
    noun: route setting of a peering
    key: [network, peering]
    qualifiers: [project]
    again: overwrites
    spared: [peering]
    needs:
      network: [google_compute_network]
      peering: [google_compute_network_peering, google_service_networking_connection]
  # A second create fails if its ranges differ from those of the first. With the same ranges it may succeed.
  google_service_networking_connection:
    noun: private services connection
    key: [network, service]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    needs: {network: [google_compute_network], reserved_peering_ranges: [google_compute_global_address]}
  google_compute_shared_vpc_host_project:
    noun: Shared VPC host
    key: [project]
    again: overwrites
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
  google_compute_shared_vpc_service_project:
    noun: Shared VPC attachment
    key: [host_project, service_project]
    again: overwrites
    spared: [deletion_policy=ABANDON]
    keeps: {host_project: [google_compute_shared_vpc_host_project]}
    needs: {service_project: [google_project]}
  google_vpc_access_connector:
    noun: VPC Access connector
    key: [name]
    qualifiers: [project, region]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    keeps: {network: [google_compute_network], subnet.name: [google_compute_subnetwork]}
  google_compute_vpn_gateway:
    noun: Classic VPN gateway
    key: [name]
    qualifiers: [project, region]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    keeps: {network: [google_compute_network]}
  google_compute_ha_vpn_gateway:
    noun: HA VPN gateway
    key: [name]
    qualifiers: [project, region]
    again: fails
    holds: identity
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    keeps:
      network: [google_compute_network]
      vpn_interfaces.interconnect_attachment: [google_compute_interconnect_attachment]
  google_compute_external_vpn_gateway:
    noun: external VPN gateway
    key: [name]
    qualifiers: [project]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
  google_compute_vpn_tunnel:
    noun: VPN tunnel
    key: [name]
    qualifiers: [project, region]
    again: fails
    serves: route
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    keeps:
      vpn_gateway: [google_compute_ha_vpn_gateway]
      target_vpn_gateway: [google_compute_vpn_gateway]
      peer_external_gateway: [google_compute_external_vpn_gateway]
      router: [google_compute_router]
  google_compute_interconnect_attachment:
    noun: VLAN attachment
    key: [name]
    qualifiers: [project, region]
    again: fails
    serves: route
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    keeps: {router: [google_compute_router]}
  google_compute_service_attachment:
    noun: service attachment
    key: [name]
    qualifiers: [project, region]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    keeps: {target_service: [google_compute_forwarding_rule], nat_subnets: [google_compute_subnetwork]}
  google_network_management_connectivity_test:
    noun: connectivity test
    key: [name]
    qualifiers: [project]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    mentions:
      source.instance: [google_compute_instance]
      source.network: [google_compute_network]
      destination.instance: [google_compute_instance]
      destination.network: [google_compute_network]
  google_network_management_vpc_flow_logs_config:
    noun: flow log setting
    key: [vpc_flow_logs_config_id]
    qualifiers: [project, location]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    needs: {interconnect_attachment: [google_compute_interconnect_attachment], vpn_tunnel: [google_compute_vpn_tunnel]}

  # Load balancers.
  google_compute_global_forwarding_rule:
    noun: global forwarding rule
    key: [name]
    qualifiers: [project]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    keeps:
      target:
        - google_compute_target_http_proxy
        - google_compute_target_https_proxy
        - google_compute_target_ssl_proxy
        - google_compute_target_tcp_proxy
        - google_compute_target_grpc_proxy
      ip_address: [google_compute_global_address]
      network: [google_compute_network]
      subnetwork: [google_compute_subnetwork]
    serves: route
    unique: [{what: port of an address, value: port_range, among: [ip_address, ip_protocol]}]
  google_compute_forwarding_rule:
    noun: regional forwarding rule
    key: [name]
    qualifiers: [project, region]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    keeps:
      target:
        - google_compute_region_target_http_proxy
        - google_compute_region_target_https_proxy
        - google_compute_region_target_tcp_proxy
        - google_compute_target_pool
        - google_compute_vpn_gateway
      backend_service: [google_compute_region_backend_service]
      ip_address: [google_compute_address]
      network: [google_compute_network]
      subnetwork: [google_compute_subnetwork]
    needs: {target: [google_compute_service_attachment]}
    serves: route
    unique: [{what: port of an address, value: port_range, among: [ip_address, ip_protocol, network]}]
  google_compute_target_http_proxy:
    noun: global HTTP proxy
    key: [name]
    qualifiers: [project]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    keeps: {url_map: [google_compute_url_map]}
  google_compute_target_https_proxy:
    noun: global HTTPS proxy
    key: [name]
    qualifiers: [project]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    keeps:
      url_map: [google_compute_url_map]
      ssl_certificates: [google_compute_ssl_certificate, google_compute_managed_ssl_certificate]
      ssl_policy: [google_compute_ssl_policy]
      certificate_map: [google_certificate_manager_certificate_map]
      certificate_manager_certificates: [google_certificate_manager_certificate]
  google_compute_target_ssl_proxy:
    noun: SSL proxy
    key: [name]
    qualifiers: [project]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    keeps:
      backend_service: [google_compute_backend_service]
      ssl_certificates: [google_compute_ssl_certificate, google_compute_managed_ssl_certificate]
      ssl_policy: [google_compute_ssl_policy]
      certificate_map: [google_certificate_manager_certificate_map]
  google_compute_target_tcp_proxy:
    noun: global TCP proxy
    key: [name]
    qualifiers: [project]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    keeps: {backend_service: [google_compute_backend_service]}
  google_compute_target_grpc_proxy:
    noun: gRPC proxy
    key: [name]
    qualifiers: [project]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    keeps: {url_map: [google_compute_url_map]}
  google_compute_region_target_http_proxy:
    noun: regional HTTP proxy
    key: [name]
    qualifiers: [project, region]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    keeps: {url_map: [google_compute_region_url_map]}
  google_compute_region_target_https_proxy:
    noun: regional HTTPS proxy
    key: [name]
    qualifiers: [project, region]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    keeps:
      url_map: [google_compute_region_url_map]
      ssl_certificates: [google_compute_region_ssl_certificate]
      ssl_policy: [google_compute_region_ssl_policy]
      certificate_manager_certificates: [google_certificate_manager_certificate]
  google_compute_region_target_tcp_proxy:
    noun: regional TCP proxy
    key: [name]
    qualifiers: [project, region]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    keeps: {backend_service: [google_compute_region_backend_service]}
  google_compute_url_map:
    noun: global URL map
    key: [name]
    qualifiers: [project]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    keeps:
      default_service: [google_compute_backend_service, google_compute_backend_bucket]
      default_route_action.weighted_backend_services.backend_service: [google_compute_backend_service]
      path_matcher.default_service: [google_compute_backend_service, google_compute_backend_bucket]
      path_matcher.default_route_action.weighted_backend_services.backend_service: [google_compute_backend_service]
      path_matcher.path_rule.service: [google_compute_backend_service, google_compute_backend_bucket]
      path_matcher.path_rule.route_action.request_mirror_policy.backend_service: [google_compute_backend_service]
      path_matcher.path_rule.route_action.weighted_backend_services.backend_service: [google_compute_backend_service]
      path_matcher.route_rules.service: [google_compute_backend_service, google_compute_backend_bucket]
      path_matcher.route_rules.route_action.weighted_backend_services.backend_service: [google_compute_backend_service]
      test.service: [google_compute_backend_service, google_compute_backend_bucket]
  google_compute_region_url_map:
    noun: regional URL map
    key: [name]
    qualifiers: [project, region]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    keeps:
      default_service: [google_compute_region_backend_service]
      default_route_action.weighted_backend_services.backend_service: [google_compute_region_backend_service]
      path_matcher.default_service: [google_compute_region_backend_service]
      path_matcher.path_rule.service: [google_compute_region_backend_service]
      path_matcher.path_rule.route_action.weighted_backend_services.backend_service:
        - google_compute_region_backend_service
      path_matcher.route_rules.service: [google_compute_region_backend_service]
      path_matcher.route_rules.route_action.weighted_backend_services.backend_service:
        - google_compute_region_backend_service
      test.service: [google_compute_region_backend_service]
  google_compute_backend_service:
    noun: global backend service
    key: [name]
    qualifiers: [project]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    keeps:
      backend.group:
        - google_compute_instance_group
        - google_compute_instance_group_manager
        - google_compute_region_instance_group_manager
        - google_compute_network_endpoint_group
        - google_compute_region_network_endpoint_group
        - google_compute_global_network_endpoint_group
      health_checks: [google_compute_health_check, google_compute_http_health_check, google_compute_https_health_check]
      security_policy: [google_compute_security_policy]
      edge_security_policy: [google_compute_security_policy]
  google_compute_region_backend_service:
    noun: regional backend service
    key: [name]
    qualifiers: [project, region]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    keeps:
      backend.group:
        - google_compute_instance_group
        - google_compute_instance_group_manager
        - google_compute_region_instance_group_manager
        - google_compute_network_endpoint_group
        - google_compute_region_network_endpoint_group
      health_checks: [google_compute_health_check, google_compute_region_health_check]
      network: [google_compute_network]
  google_compute_backend_bucket:
    noun: backend bucket
    key: [name]
    qualifiers: [project]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    keeps: {edge_security_policy: [google_compute_security_policy]}
    needs: {bucket_name: [google_storage_bucket]}
  google_compute_target_pool:
    noun: target pool
    key: [name]
    qualifiers: [project, region]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    keeps: {health_checks: [google_compute_http_health_check]}
    mentions: {instances: [google_compute_instance]}
  google_compute_health_check:
    noun: global health check
    key: [name]
    qualifiers: [project]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
  google_compute_region_health_check:
    noun: regional health check
    key: [name]
    qualifiers: [project, region]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
  google_compute_http_health_check:
    noun: legacy HTTP health check
    key: [name]
    qualifiers: [project]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
  google_compute_https_health_check:
    noun: legacy HTTPS health check
    key: [name]
    qualifiers: [project]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
  google_compute_network_endpoint_group:
    noun: zonal endpoint group
    key: [name]
    qualifiers: [project, zone]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    keeps: {network: [google_compute_network], subnetwork: [google_compute_subnetwork]}
  google_compute_region_network_endpoint_group:
    noun: regional endpoint group
    key: [name]
    qualifiers: [project, region]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    keeps: {network: [google_compute_network], subnetwork: [google_compute_subnetwork]}
    mentions:
      cloud_run.service: [google_cloud_run_service, google_cloud_run_v2_service]
      cloud_function.function: [google_cloudfunctions_function, google_cloudfunctions2_function]
  google_compute_global_network_endpoint_group:
    noun: global endpoint group
    key: [name]
    qualifiers: [project]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
  google_compute_ssl_certificate:
    noun: global SSL certificate
    key: [name]
    qualifiers: [project]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
  google_compute_managed_ssl_certificate:
    noun: global SSL certificate
    key: [name]
    qualifiers: [project]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    # A new one serves nothing until it has been issued, long after its create has returned.
    holds: identity
  google_compute_region_ssl_certificate:
    noun: regional SSL certificate
    key: [name]
    qualifiers: [project, region]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
  google_compute_ssl_policy:
    noun: global SSL policy
    key: [name]
    qualifiers: [project]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
  google_compute_region_ssl_policy:
    noun: regional SSL policy
    key: [name]
    qualifiers: [project, region]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
  google_compute_security_policy:
    noun: Cloud Armor policy
    key: [name]
    qualifiers: [project]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
  google_network_services_edge_cache_origin:
    noun: Media CDN origin
    key: [name]
    qualifiers: [project]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
  google_network_services_edge_cache_service:
    noun: Media CDN service
    key: [name]
    qualifiers: [project]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    keeps: {routing.path_matcher.route_rule.origin: [google_network_services_edge_cache_origin]}

  # Virtual machines and disks.
  google_compute_instance:
    noun: VM instance
    key: [name]
    qualifiers: [project, zone]
    again: fails
    serves: workload
    spared: [deletion_policy=ABANDON]
    guards: [deletion_protection, deletion_policy=PREVENT]
    keeps:
      network_interface.network: [google_compute_network]
      network_interface.subnetwork: [google_compute_subnetwork]
      boot_disk.source: [google_compute_disk, google_compute_region_disk]
      attached_disk.source: [google_compute_disk, google_compute_region_disk]
      network_interface.access_config.nat_ip: [google_compute_address]
      resource_policies: [google_compute_resource_policy]
    needs:
      service_account.email: [google_service_account]
      boot_disk.initialize_params.image: [google_compute_image]
      boot_disk.kms_key_self_link: [google_kms_crypto_key]
  google_compute_instance_template:
    noun: global instance template
    key: [name]
    qualifiers: [project]
    again: fails
    needs:
      network_interface.network: [google_compute_network]
      network_interface.subnetwork: [google_compute_subnetwork]
      disk.source_image: [google_compute_image]
    mentions: {service_account.email: [google_service_account]}
  google_compute_region_instance_template:
    noun: regional instance template
    key: [name]
    qualifiers: [project, region]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    needs:
      network_interface.network: [google_compute_network]
      network_interface.subnetwork: [google_compute_subnetwork]
      disk.source_image: [google_compute_image]
    mentions: {service_account.email: [google_service_account]}
  google_compute_instance_group:
    noun: unmanaged instance group
    key: [name]
    qualifiers: [project, zone]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    needs: {instances: [google_compute_instance]}
  google_compute_instance_group_manager:
    noun: zonal managed instance group
    key: [name]
    qualifiers: [project, zone]
    again: fails
    serves: workload
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    keeps:
      version.instance_template: [google_compute_instance_template, google_compute_region_instance_template]
      auto_healing_policies.health_check:
        - google_compute_health_check
        - google_compute_region_health_check
        - google_compute_http_health_check
        - google_compute_https_health_check
      target_pools: [google_compute_target_pool]
    computed:
      instance_group: "https://www.googleapis.com/compute/v1/projects/{project}/zones/{zone}/instanceGroups/{name}"
  google_compute_region_instance_group_manager:
    noun: regional managed instance group
    key: [name]
    qualifiers: [project, region]
    again: fails
    serves: workload
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    keeps:
      version.instance_template: [google_compute_instance_template, google_compute_region_instance_template]
      auto_healing_policies.health_check:
        - google_compute_health_check
        - google_compute_region_health_check
        - google_compute_http_health_check
        - google_compute_https_health_check
      target_pools: [google_compute_target_pool]
    computed:
      instance_group: "https://www.googleapis.com/compute/v1/projects/{project}/regions/{region}/instanceGroups/{name}"
  google_compute_per_instance_config:
    noun: per-instance setting
    key: [instance_group_manager, name]
    qualifiers: [project, zone]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    within: {instance_group_manager: google_compute_instance_group_manager}
  google_compute_autoscaler:
    noun: zonal autoscaler
    key: [name]
    qualifiers: [project, zone]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    keeps: {target: [google_compute_instance_group_manager]}
  google_compute_region_autoscaler:
    noun: regional autoscaler
    key: [name]
    qualifiers: [project, region]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    keeps: {target: [google_compute_region_instance_group_manager]}
  google_compute_disk:
    noun: zonal persistent disk
    key: [name]
    qualifiers: [project, zone]
    again: fails
    holds: data
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    needs:
      image: [google_compute_image]
      snapshot: [google_compute_snapshot]
      disk_encryption_key.kms_key_self_link: [google_kms_crypto_key]
  google_compute_region_disk:
    noun: regional persistent disk
    key: [name]
    qualifiers: [project, region]
    again: fails
    holds: data
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    needs: {snapshot: [google_compute_snapshot], disk_encryption_key.kms_key_name: [google_kms_crypto_key]}
  google_compute_attached_disk:
    noun: disk attachment
    key: [instance, disk]
    qualifiers: [project, zone]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    within: {instance: google_compute_instance}
    keeps: {disk: [google_compute_disk, google_compute_region_disk]}
  google_compute_image:
    noun: disk image
    key: [name]
    qualifiers: [project]
    again: fails
    holds: data
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    needs:
      source_disk: [google_compute_disk]
      source_image: [google_compute_image]
      source_snapshot: [google_compute_snapshot]
  google_compute_snapshot:
    noun: disk snapshot
    key: [name]
    qualifiers: [project]
    again: fails
    holds: data
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    needs: {source_disk: [google_compute_disk]}
  google_compute_resource_policy:
    noun: resource policy
    key: [name]
    qualifiers: [project, region]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
  google_compute_disk_resource_policy_attachment:
    noun: resource policy of a disk
    key: [disk, name]
    qualifiers: [project, zone]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    within: {disk: google_compute_disk}
    keeps: {name: [google_compute_resource_policy]}
  google_compute_reservation:
    noun: capacity reservation
    key: [name]
    qualifiers: [project, zone]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
  google_compute_project_metadata:
    noun: metadata of a project
    key: [project]
    again: overwrites
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
  google_compute_project_metadata_item:
    noun: project metadata item
    key: [key]
    qualifiers: [project]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]

  # Kubernetes Engine.
  google_container_cluster:
    noun: GKE cluster
    key: [name]
    qualifiers: [project, location]
    again: fails
    holds: data
    spared: [deletion_policy=ABANDON]
    guards: [deletion_protection, deletion_policy=PREVENT]
    is_cluster: true
    keeps: {network: [google_compute_network], subnetwork: [google_compute_subnetwork]}
    needs:
      node_config.service_account: [google_service_account]
      node_pool.node_config.service_account: [google_service_account]
      cluster_autoscaling.auto_provisioning_defaults.service_account: [google_service_account]
      database_encryption.key_name: [google_kms_crypto_key]
      node_config.boot_disk_kms_key: [google_kms_crypto_key]
      notification_config.pubsub.topic: [google_pubsub_topic]
  google_container_node_pool:
    noun: GKE node pool
    key: [cluster, name]
    qualifiers: [project, location]
    again: fails
    serves: workload
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    within: {cluster: google_container_cluster}
    needs:
      node_config.service_account: [google_service_account]
      node_config.boot_disk_kms_key: [google_kms_crypto_key]
  google_gke_hub_membership:
    noun: fleet membership
    key: [membership_id]
    qualifiers: [project, location]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    needs: {endpoint.gke_cluster.resource_link: [google_container_cluster]}
  google_gke_hub_feature:
    noun: fleet feature
    key: [name]
    qualifiers: [project, location]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
  google_gke_hub_feature_membership:
    noun: fleet feature of a member
    key: [feature, membership]
    qualifiers: [project, location, membership_location]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    needs: {feature: [google_gke_hub_feature], membership: [google_gke_hub_membership]}

  # Databases.
  google_sql_database_instance:
    noun: Cloud SQL instance
    refused_values: *zone_as_region
    key: [name]
    qualifiers: [project]
    again: fails
    holds: data
    spared: [deletion_policy=ABANDON]
    copies: [master_instance_name]
    guards: [deletion_protection, settings.deletion_protection_enabled, deletion_policy=PREVENT]
    keeps: {master_instance_name: [google_sql_database_instance]}
    needs:
      settings.ip_configuration.private_network: [google_compute_network]
      settings.ip_configuration.allocated_ip_range: [google_compute_global_address]
      encryption_key_name: [google_kms_crypto_key]
      clone.source_instance_name: [google_sql_database_instance]
    computed: {connection_name: "{project}:{region}:{name}"}
  google_sql_database:
    noun: Cloud SQL database
    key: [instance, name]
    qualifiers: [project]
    again: fails
    holds: data
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    within: {instance: google_sql_database_instance}
  google_sql_user:
    noun: Cloud SQL user
    key: [instance, name]
    qualifiers: [project, host]
    again: overwrites
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    within: {instance: google_sql_database_instance}
    mentions: {name: [google_service_account]}
  google_sql_ssl_cert:
    noun: Cloud SQL client certificate
    key: [instance, common_name]
    qualifiers: [project]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    within: {instance: google_sql_database_instance}
  google_alloydb_cluster:
    noun: AlloyDB cluster
    key: [cluster_id]
    qualifiers: [project, location]
    again: fails
    holds: data
    spared: [deletion_policy=ABANDON]
    guards: [deletion_protection, deletion_policy=PREVENT]
    needs: {network_config.network: [google_compute_network], encryption_config.kms_key_name: [google_kms_crypto_key]}
  # The cluster's destroy is refused while it has instances, unless its `deletion_policy` is FORCE.
  google_alloydb_instance:
    noun: AlloyDB instance
    key: [cluster, instance_id]
    again: fails
    serves: workload
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    keeps: {cluster: [google_alloydb_cluster]}
  google_spanner_instance:
    noun: Spanner instance
    key: [name]
    qualifiers: [project]
    again: fails
    holds: data
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
  google_spanner_database:
    noun: Spanner database
    key: [instance, name]
    qualifiers: [project]
    again: fails
    holds: data
    spared: [deletion_policy=ABANDON]
    guards: [deletion_protection, enable_drop_protection, deletion_policy=PREVENT]
    within: {instance: google_spanner_instance}
    needs: {encryption_config.kms_key_name: [google_kms_crypto_key]}
  google_bigtable_instance:
    noun: Bigtable instance
    key: [name]
    qualifiers: [project]
    again: fails
    holds: data
    spared: [deletion_policy=ABANDON]
    guards: [deletion_protection, deletion_policy=PREVENT]
    needs: {cluster.kms_key_name: [google_kms_crypto_key]}
  google_bigtable_table:
    noun: Bigtable table
    key: [instance_name, name]
    qualifiers: [project]
    again: fails
    holds: data
    spared: [deletion_policy=ABANDON]
    guards: [deletion_protection=PROTECTED, deletion_policy=PREVENT]
    within: {instance_name: google_bigtable_instance}
  google_firestore_database:
    noun: Firestore database
    key: [name]
    qualifiers: [project]
    again: fails
    holds: data
    spared: [deletion_policy=ABANDON]
    guards: [delete_protection_state=DELETE_PROTECTION_ENABLED, deletion_policy=PREVENT]
    needs: {cmek_config.kms_key_name: [google_kms_crypto_key]}
  google_redis_instance:
    noun: Redis instance
    refused_values: *zone_as_region
    key: [name]
    qualifiers: [project, region]
    again: fails
    holds: data
    spared: [deletion_policy=ABANDON]
    guards: [deletion_protection, deletion_policy=PREVENT]
    needs: {authorized_network: [google_compute_network], customer_managed_key: [google_kms_crypto_key]}
  google_redis_cluster:
    noun: Redis cluster
    key: [name]
    qualifiers: [project, region]
    again: fails
    holds: data
    spared: [deletion_policy=ABANDON]
    guards: [deletion_protection_enabled, deletion_policy=PREVENT]
    needs: {psc_configs.network: [google_compute_network], kms_key: [google_kms_crypto_key]}

  # Storage.
  google_storage_bucket:
    noun: storage bucket
    refused_values: &zone_as_location
      - of: location
        matches: *zone
        rule: The `location` of this type cannot be a zone, such as us-central1-c. Give its region, such as us-central1.
    key: [name]
    again: fails
    holds: data
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    needs: {encryption.default_kms_key_name: [google_kms_crypto_key]}
    mentions: {logging.log_bucket: [google_storage_bucket]}
    computed: {url: "gs://{name}"}
  # The bucket takes its objects along if it has `force_destroy`. Without that, its destroy is refused.
  google_storage_bucket_object:
    noun: storage object
    key: [bucket, name]
    again: overwrites
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    within: {bucket: google_storage_bucket}
    needs: {kms_key_name: [google_kms_crypto_key]}
  google_storage_bucket_access_control:
    noun: bucket ACL entry
    key: [bucket, entity]
    again: overwrites
    serves: grant
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    within: {bucket: google_storage_bucket}
  google_storage_notification:
    noun: bucket notification
    again: another
    serves: route
    within: {bucket: google_storage_bucket}
    needs: {topic: [google_pubsub_topic]}
  google_storage_hmac_key:
    noun: HMAC key
    again: another
    holds: identity
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    needs: {service_account_email: [google_service_account]}
  google_filestore_instance:
    noun: Filestore instance
    key: [name]
    qualifiers: [project, location, zone]
    again: fails
    holds: data
    spared: [deletion_policy=ABANDON]
    guards: [deletion_protection_enabled, deletion_policy=PREVENT]
    needs: {networks.network: [google_compute_network], kms_key_name: [google_kms_crypto_key]}
  google_artifact_registry_repository:
    noun: Artifact Registry repository
    refused_values: *zone_as_location
    key: [repository_id]
    qualifiers: [project, location]
    again: fails
    holds: data
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    needs: {kms_key_name: [google_kms_crypto_key]}
  google_sourcerepo_repository:
    noun: source repository
    key: [name]
    qualifiers: [project]
    again: fails
    holds: data
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    needs: {pubsub_configs.topic: [google_pubsub_topic], pubsub_configs.service_account_email: [google_service_account]}
  google_backup_dr_backup_vault:
    noun: backup vault
    key: [backup_vault_id]
    qualifiers: [project, location]
    again: fails
    holds: data
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
  # The vault's destroy is refused while a plan refers to it, unless it has `ignore_backup_plan_references`.
  google_backup_dr_backup_plan:
    noun: backup plan
    key: [backup_plan_id]
    qualifiers: [project, location]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    keeps: {backup_vault: [google_backup_dr_backup_vault]}
  google_healthcare_dataset:
    noun: Healthcare dataset
    key: [name]
    qualifiers: [project, location]
    again: fails
    holds: data
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]

  # BigQuery and analytics.
  google_bigquery_dataset:
    noun: BigQuery dataset
    refused_values: *zone_as_location
    key: [dataset_id]
    qualifiers: [project]
    again: fails
    holds: data
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    needs:
      default_encryption_configuration.kms_key_name: [google_kms_crypto_key]
      access.user_by_email: [google_service_account]
    lists:
      access:
        of: google_bigquery_dataset_access
        also: [google_bigquery_dataset_iam_member, google_bigquery_dataset_iam_binding]
        shared: {dataset_id: dataset_id, project: project}
        each:
          role: role
          user_by_email: user_by_email
          group_by_email: group_by_email
          domain: domain
          special_group: special_group
          iam_member: iam_member
          view: view
          dataset: dataset
          routine: routine
  google_bigquery_dataset_access:
    noun: BigQuery access entry
    key: [dataset_id]
    qualifiers:
      - project
      - role
      - user_by_email
      - group_by_email
      - domain
      - special_group
      - iam_member
      - view
      - dataset
      - routine
    again: fails
    serves: grant
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    within: {dataset_id: google_bigquery_dataset}
    needs:
      user_by_email: [google_service_account]
      view.table_id: [google_bigquery_table]
      view.dataset_id: [google_bigquery_dataset]
  # The dataset takes its tables along if it has `delete_contents_on_destroy`. Without that, its destroy is refused.
  google_bigquery_table:
    noun: BigQuery table
    key: [dataset_id, table_id]
    qualifiers: [project]
    again: fails
    holds: data
    spared: [deletion_policy=ABANDON]
    copies: [view, materialized_view, external_data_configuration]
    guards: [deletion_protection, deletion_policy=PREVENT]
    within: {dataset_id: google_bigquery_dataset}
    needs:
      encryption_configuration.kms_key_name: [google_kms_crypto_key]
      external_data_configuration.connection_id: [google_bigquery_connection]
  google_bigquery_routine:
    noun: BigQuery routine
    key: [dataset_id, routine_id]
    qualifiers: [project]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    within: {dataset_id: google_bigquery_dataset}
    needs: {remote_function_options.connection: [google_bigquery_connection]}
  google_bigquery_connection:
    noun: BigQuery connection
    key: [connection_id]
    qualifiers: [project, location]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    needs: {kms_key_name: [google_kms_crypto_key]}
  # A job cannot be deleted, so its id stays taken.
  google_bigquery_job:
    noun: BigQuery job
    key: [job_id]
    qualifiers: [project, location]
    again: fails
    spared: [job_id]
  google_bigquery_reservation:
    noun: BigQuery reservation
    key: [name]
    qualifiers: [project, location]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
  google_bigquery_reservation_assignment:
    noun: BigQuery reservation assignment
    key: [reservation, assignee, job_type]
    qualifiers: [project, location]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    keeps: {reservation: [google_bigquery_reservation]}
  google_bigquery_data_transfer_config:
    noun: BigQuery transfer
    again: another
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    needs: {destination_dataset_id: [google_bigquery_dataset], service_account_name: [google_service_account]}
  google_composer_environment:
    noun: Composer environment
    key: [name]
    qualifiers: [project, region]
    again: fails
    holds: data
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    needs:
      config.node_config.service_account: [google_service_account]
      config.encryption_config.kms_key_name: [google_kms_crypto_key]
  google_looker_instance:
    noun: Looker instance
    key: [name]
    qualifiers: [project, region]
    again: fails
    holds: data
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    needs:
      consumer_network: [google_compute_network]
      reserved_range: [google_compute_global_address]
      encryption_config.kms_key_name: [google_kms_crypto_key]
  google_workbench_instance:
    noun: Workbench instance
    key: [name]
    qualifiers: [project, location]
    again: fails
    holds: data
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    keeps:
      gce_setup.network_interfaces.network: [google_compute_network]
      gce_setup.network_interfaces.subnet: [google_compute_subnetwork]
    needs: {gce_setup.service_accounts.email: [google_service_account]}
  google_vertex_ai_index:
    noun: vector index
    again: another
    holds: data
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    needs: {encryption_spec.kms_key_name: [google_kms_crypto_key]}
  google_vertex_ai_index_endpoint:
    noun: vector index endpoint
    again: another
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    needs: {network: [google_compute_network]}
  google_vertex_ai_index_endpoint_deployed_index:
    noun: deployed vector index
    key: [index_endpoint, deployed_index_id]
    qualifiers: [region]
    again: fails
    serves: workload
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    keeps: {index: [google_vertex_ai_index], index_endpoint: [google_vertex_ai_index_endpoint]}

  # Messages and events.
  google_pubsub_topic:
    noun: Pub/Sub topic
    key: [name]
    qualifiers: [project]
    again: fails
    holds: data
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    needs: {kms_key_name: [google_kms_crypto_key], schema_settings.schema: [google_pubsub_schema]}
  # A subscription outlives its topic, and a new topic of the same name does not feed it.
  google_pubsub_subscription:
    noun: Pub/Sub subscription
    key: [name]
    qualifiers: [project]
    again: fails
    holds: data
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    # It outlives its topic, but gets nothing from a new one of that name, and the next plan replaces it.
    within: {topic: google_pubsub_topic}
    needs:
      dead_letter_policy.dead_letter_topic: [google_pubsub_topic]
      push_config.oidc_token.service_account_email: [google_service_account]
      bigquery_config.table: [google_bigquery_table]
      cloud_storage_config.bucket: [google_storage_bucket]
    mentions: {push_config.push_endpoint: [google_cloud_run_service, google_cloud_run_v2_service]}
  google_pubsub_schema:
    noun: Pub/Sub schema
    key: [name]
    qualifiers: [project]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
  google_managed_kafka_cluster:
    noun: Kafka cluster
    key: [cluster_id]
    qualifiers: [project, location]
    again: fails
    holds: data
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    needs: {gcp_config.kms_key: [google_kms_crypto_key]}
  google_managed_kafka_topic:
    noun: Kafka topic
    key: [cluster, topic_id]
    qualifiers: [project, location]
    again: fails
    holds: data
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    within: {cluster: google_managed_kafka_cluster}
  google_managed_kafka_connect_cluster:
    noun: Kafka Connect cluster
    key: [connect_cluster_id]
    qualifiers: [project, location]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
  google_managed_kafka_connector:
    noun: Kafka connector
    key: [connect_cluster, connector_id]
    qualifiers: [project, location]
    again: fails
    serves: workload
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    within: {connect_cluster: google_managed_kafka_connect_cluster}
  google_eventarc_trigger:
    noun: Eventarc trigger
    key: [name]
    qualifiers: [project, location]
    again: fails
    serves: route
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    needs:
      service_account: [google_service_account]
      destination.cloud_run_service.service: [google_cloud_run_service, google_cloud_run_v2_service]
      destination.workflow: [google_workflows_workflow]
      transport.pubsub.topic: [google_pubsub_topic]
      matching_criteria.value: [google_storage_bucket]
  google_cloud_scheduler_job:
    noun: Scheduler job
    key: [name]
    qualifiers: [project, region]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    needs:
      http_target.oauth_token.service_account_email: [google_service_account]
      http_target.oidc_token.service_account_email: [google_service_account]
    mentions:
      pubsub_target.topic_name: [google_pubsub_topic]
      http_target.uri:
        - google_cloud_run_service
        - google_cloud_run_v2_service
        - google_cloud_run_v2_job
        - google_cloudfunctions_function
        - google_cloudfunctions2_function
        - google_workflows_workflow
  google_cloud_tasks_queue:
    noun: task queue
    key: [name]
    qualifiers: [project, location]
    again: fails
    stays_reserved: true
    holds: data
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
  google_workflows_workflow:
    noun: workflow
    key: [name]
    qualifiers: [project, region]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_protection, deletion_policy=PREVENT]
    needs: {service_account: [google_service_account], crypto_key_name: [google_kms_crypto_key]}

  # Cloud Run, functions and builds.
  google_cloud_run_service:
    noun: Cloud Run service
    key: [name]
    qualifiers: [project, location]
    again: fails
    serves: workload
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    needs:
      template.spec.service_account_name: [google_service_account]
      template.spec.containers.env.value_from.secret_key_ref.name: [google_secret_manager_secret]
      template.spec.volumes.secret.secret_name: [google_secret_manager_secret]
  google_cloud_run_v2_service:
    noun: Cloud Run service
    refused_values: *zone_as_location
    key: [name]
    qualifiers: [project, location]
    again: fails
    serves: workload
    spared: [deletion_policy=ABANDON]
    guards: [deletion_protection, deletion_policy=PREVENT]
    keeps: {template.vpc_access.network_interfaces.subnetwork: [google_compute_subnetwork]}
    needs:
      template.service_account: [google_service_account]
      template.encryption_key: [google_kms_crypto_key]
      template.vpc_access.connector: [google_vpc_access_connector]
      template.vpc_access.network_interfaces.network: [google_compute_network]
      template.containers.env.value_source.secret_key_ref.secret: [google_secret_manager_secret]
      template.volumes.secret.secret: [google_secret_manager_secret]
      template.volumes.gcs.bucket: [google_storage_bucket]
    mentions:
      template.volumes.cloud_sql_instance.instances: [google_sql_database_instance]
      template.containers.env.value:
        - google_sql_database_instance
        - google_storage_bucket
        - google_pubsub_topic
        - google_cloud_run_v2_service
  google_cloud_run_v2_job:
    noun: Cloud Run job
    key: [name]
    qualifiers: [project, location]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_protection, deletion_policy=PREVENT]
    keeps: {template.template.vpc_access.network_interfaces.subnetwork: [google_compute_subnetwork]}
    needs:
      template.template.service_account: [google_service_account]
      template.template.encryption_key: [google_kms_crypto_key]
      template.template.vpc_access.connector: [google_vpc_access_connector]
      template.template.vpc_access.network_interfaces.network: [google_compute_network]
      template.template.containers.env.value_source.secret_key_ref.secret: [google_secret_manager_secret]
      template.template.volumes.secret.secret: [google_secret_manager_secret]
      template.template.volumes.gcs.bucket: [google_storage_bucket]
    mentions:
      template.template.volumes.cloud_sql_instance.instances: [google_sql_database_instance]
      template.template.containers.env.value:
        - google_sql_database_instance
        - google_storage_bucket
        - google_pubsub_topic
        - google_cloud_run_v2_service
  google_cloud_run_domain_mapping:
    noun: Cloud Run domain mapping
    key: [name]
    qualifiers: [project, location]
    again: fails
    serves: route
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    needs: {spec.route_name: [google_cloud_run_service, google_cloud_run_v2_service]}
  google_cloudfunctions_function:
    noun: first-generation function
    key: [name]
    qualifiers: [project, region]
    again: fails
    serves: workload
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    needs:
      source_archive_bucket: [google_storage_bucket]
      source_archive_object: [google_storage_bucket_object]
      service_account_email: [google_service_account]
      vpc_connector: [google_vpc_access_connector]
      event_trigger.resource: [google_pubsub_topic, google_storage_bucket]
      secret_environment_variables.secret: [google_secret_manager_secret]
      secret_volumes.secret: [google_secret_manager_secret]
  google_cloudfunctions2_function:
    noun: second-generation function
    refused_values: *zone_as_location
    key: [name]
    qualifiers: [project, location]
    again: fails
    serves: workload
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    needs:
      build_config.source.storage_source.bucket: [google_storage_bucket]
      build_config.source.storage_source.object: [google_storage_bucket_object]
      build_config.service_account: [google_service_account]
      service_config.service_account_email: [google_service_account]
      service_config.vpc_connector: [google_vpc_access_connector]
      service_config.secret_environment_variables.secret: [google_secret_manager_secret]
      service_config.secret_volumes.secret: [google_secret_manager_secret]
      event_trigger.pubsub_topic: [google_pubsub_topic]
      event_trigger.service_account_email: [google_service_account]
      event_trigger.event_filters.value: [google_storage_bucket]

  # Keys, secrets and certificates.
  # The provider never deletes a key ring, so a later create with its name fails.
  google_kms_key_ring: {noun: KMS key ring, key: [name], qualifiers: [project, location], again: fails, spared: [name]}
  # A destroy schedules the destruction of every version.
  google_kms_crypto_key:
    noun: KMS key
    key: [key_ring, name]
    again: fails
    stays_reserved: true
    holds: identity
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    needs: {key_ring: [google_kms_key_ring]}
  google_secret_manager_secret:
    noun: secret
    key: [secret_id]
    qualifiers: [project]
    again: fails
    holds: data
    spared: [deletion_policy=ABANDON]
    guards: [deletion_protection, deletion_policy=PREVENT]
    needs:
      topics.name: [google_pubsub_topic]
      replication.auto.customer_managed_encryption.kms_key_name: [google_kms_crypto_key]
      replication.user_managed.replicas.customer_managed_encryption.kms_key_name: [google_kms_crypto_key]
  google_secret_manager_secret_version:
    noun: secret version
    again: another
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    within: {secret: google_secret_manager_secret}
  google_secret_manager_regional_secret:
    noun: regional secret
    key: [secret_id]
    qualifiers: [project, location]
    again: fails
    holds: data
    spared: [deletion_policy=ABANDON]
    guards: [deletion_protection, deletion_policy=PREVENT]
    needs: {topics.name: [google_pubsub_topic], customer_managed_encryption.kms_key_name: [google_kms_crypto_key]}
  google_secret_manager_regional_secret_version:
    noun: regional secret version
    again: another
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    within: {secret: google_secret_manager_regional_secret}
  google_privateca_ca_pool:
    noun: CA pool
    key: [name]
    qualifiers: [project, location]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
  google_privateca_certificate_authority:
    noun: certificate authority
    key: [pool, certificate_authority_id]
    qualifiers: [project, location]
    again: fails
    holds: identity
    spared: [deletion_policy=ABANDON]
    guards: [deletion_protection, deletion_policy=PREVENT]
    keeps: {pool: [google_privateca_ca_pool]}
  google_privateca_certificate:
    noun: private certificate
    key: [pool, name]
    qualifiers: [project, location]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    needs: {pool: [google_privateca_ca_pool], certificate_template: [google_privateca_certificate_template]}
  google_privateca_certificate_template:
    noun: certificate template
    key: [name]
    qualifiers: [project, location]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
  google_certificate_manager_certificate:
    noun: Certificate Manager certificate
    key: [name]
    qualifiers: [project, location]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    keeps: {managed.dns_authorizations: [google_certificate_manager_dns_authorization]}
  google_certificate_manager_dns_authorization:
    noun: DNS authorization
    key: [name]
    qualifiers: [project, location]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
  google_certificate_manager_certificate_map:
    noun: certificate map
    key: [name]
    qualifiers: [project]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
  google_certificate_manager_certificate_map_entry:
    noun: certificate map entry
    key: [map, name]
    qualifiers: [project]
    again: fails
    serves: route
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    keeps: {map: [google_certificate_manager_certificate_map], certificates: [google_certificate_manager_certificate]}

  # DNS.
  google_dns_managed_zone:
    noun: DNS zone
    key: [name]
    qualifiers: [project]
    again: fails
    holds: identity
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    needs:
      private_visibility_config.networks.network_url: [google_compute_network]
      peering_config.target_network.network_url: [google_compute_network]
  # A create replaces the records of the same name and type. The `type` is a part of the identity, though it can be
  # changed in place. The zone's destroy is refused while it has records, unless it has `force_destroy`.
  google_dns_record_set:
    noun: DNS record
    key: [managed_zone, name]
    qualifiers: [project, type]
    again: overwrites
    serves: record
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    keeps: {managed_zone: [google_dns_managed_zone]}
    mentions:
      rrdatas:
        - google_compute_address
        - google_compute_global_address
        - google_compute_instance
        - google_compute_forwarding_rule
        - google_compute_global_forwarding_rule
        - google_dns_managed_zone
        - google_certificate_manager_dns_authorization
    unique:
      - {what: DNS name, value: name, among: [managed_zone, project], is_shared: true}
      - {what: DNS name, value: name, among: [managed_zone, project], when: [type=CNAME]}
  google_dns_policy:
    noun: DNS policy
    key: [name]
    qualifiers: [project]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    needs: {networks.network_url: [google_compute_network]}
  google_dns_response_policy:
    noun: DNS response policy
    key: [response_policy_name]
    qualifiers: [project]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    needs: {networks.network_url: [google_compute_network]}

  # Logging and monitoring.
  google_logging_project_sink:
    noun: log sink of a project
    key: [name]
    qualifiers: [project]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    mentions:
      destination:
        - google_storage_bucket
        - google_bigquery_dataset
        - google_pubsub_topic
        - google_logging_project_bucket_config
  google_logging_folder_sink:
    noun: log sink of a folder
    key: [folder, name]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    within: {folder: google_folder}
    mentions:
      destination:
        - google_storage_bucket
        - google_bigquery_dataset
        - google_pubsub_topic
        - google_logging_project_bucket_config
  google_logging_organization_sink:
    noun: log sink of an organization
    key: [org_id, name]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    mentions:
      destination:
        - google_storage_bucket
        - google_bigquery_dataset
        - google_pubsub_topic
        - google_logging_project_bucket_config
  # A create adopts a bucket that exists, and the two built-in buckets are never deleted.
  google_logging_project_bucket_config:
    noun: log bucket
    key: [bucket_id]
    qualifiers: [project, location]
    again: overwrites
    holds: data
    spared: [bucket_id=_Default, bucket_id=_Required, deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    needs: {cmek_settings.kms_key_name: [google_kms_crypto_key]}
  google_logging_metric:
    noun: log-based metric
    key: [name]
    qualifiers: [project]
    again: fails
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
  google_monitoring_notification_channel:
    noun: notification channel
    again: another
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
  # A channel's destroy is refused while a policy refers to it, unless the channel has `force_delete`.
  google_monitoring_alert_policy:
    noun: alerting policy
    again: another
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
    keeps: {notification_channels: [google_monitoring_notification_channel]}
  google_monitoring_uptime_check_config:
    noun: uptime check
    again: another
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]
  google_monitoring_dashboard:
    noun: dashboard
    again: another
    spared: [deletion_policy=ABANDON]
    guards: [deletion_policy=PREVENT]

prerequisites:
  - rule: A Cloud SQL instance with a private address needs the private services connection of its network.
    source: hashicorp/terraform-provider-google#3245
    of: [google_sql_database_instance]
    when: [settings.ip_configuration.private_network]
    during: [create]
    error: "Failed to create the instance: the network has no private services connection"
    by:
      - type: google_service_networking_connection
        same: {network: settings.ip_configuration.private_network}
  - rule: A bucket notification needs a grant that lets the Cloud Storage service agent publish to its topic.
    source: GoogleCloudPlatform/k8s-config-connector#433
    of: [google_storage_notification]
    during: [create]
    error: "403 Forbidden: the service account does not have permission to publish messages to the topic"
    by:
      - type: google_pubsub_topic_iam_member
        same: {topic: topic}
        with: {role: [roles/pubsub.publisher, roles/pubsub.editor, roles/pubsub.admin]}
  - rule: A bucket with a customer-managed key needs a grant that lets the service agent use that key.
    source: terraform-google-modules/terraform-google-kms#39
    of: [google_storage_bucket]
    when: [encryption.default_kms_key_name]
    during: [create]
    error: "403 Forbidden: permission denied on the Cloud KMS key"
    by:
      - type: google_kms_crypto_key_iam_member
        same: {crypto_key_id: encryption.default_kms_key_name}
        with: {role: [roles/cloudkms.cryptoKeyEncrypterDecrypter]}
      - type: google_project_iam_member
        same: {project: project}
        with: {role: [roles/cloudkms.cryptoKeyEncrypterDecrypter]}
  - rule: A disk with a customer-managed key needs a grant that lets the service agent use that key.
    source: hashicorp/terraform-provider-google#5103
    of: [google_compute_disk]
    when: [disk_encryption_key.kms_key_self_link]
    during: [create]
    error: "400 Bad Request: permission cloudkms.cryptoKeyVersions.useToEncrypt denied on the key"
    by:
      - type: google_kms_crypto_key_iam_member
        same: {crypto_key_id: disk_encryption_key.kms_key_self_link}
        with: {role: [roles/cloudkms.cryptoKeyEncrypterDecrypter]}
      - type: google_project_iam_member
        same: {project: project}
        with: {role: [roles/cloudkms.cryptoKeyEncrypterDecrypter]}
  - rule: A VM instance with a customer-managed key needs a grant that lets the service agent use that key.
    source: hashicorp/terraform-provider-google#15415
    of: [google_compute_instance]
    when: [boot_disk.kms_key_self_link]
    during: [create]
    error: "400 Bad Request: permission cloudkms.cryptoKeyVersions.useToEncrypt denied on the key"
    by:
      - type: google_kms_crypto_key_iam_member
        same: {crypto_key_id: boot_disk.kms_key_self_link}
        with: {role: [roles/cloudkms.cryptoKeyEncrypterDecrypter]}
      - type: google_project_iam_member
        same: {project: project}
        with: {role: [roles/cloudkms.cryptoKeyEncrypterDecrypter]}
  - rule: The forwarding rule of a regional internal proxy load balancer needs a proxy-only subnet in its network and
      region.
    source: https://cloud.google.com/load-balancing/docs/l7-internal/proxy-only-subnets
    of: [google_compute_forwarding_rule]
    when: [load_balancing_scheme=INTERNAL_MANAGED]
    during: [create]
    error: "400 Bad Request: an active proxy-only subnetwork is required in the same region and VPC"
    by:
      - type: google_compute_subnetwork
        same: {network: network, region: region}
        with: {purpose: [REGIONAL_MANAGED_PROXY, INTERNAL_HTTPS_LOAD_BALANCER]}
  - rule: The forwarding rule of a regional external proxy load balancer needs a proxy-only subnet in its network and
      region.
    source: https://cloud.google.com/load-balancing/docs/l7-internal/proxy-only-subnets
    of: [google_compute_forwarding_rule]
    when: [load_balancing_scheme=EXTERNAL_MANAGED]
    during: [create]
    error: "400 Bad Request: an active proxy-only subnetwork is required in the same region and VPC"
    by:
      - type: google_compute_subnetwork
        same: {network: network, region: region}
        with: {purpose: [REGIONAL_MANAGED_PROXY, INTERNAL_HTTPS_LOAD_BALANCER]}
  - rule: A Cloud Run service that reads a secret needs a grant that lets its service account access that secret.
    source: terraform-google-modules/terraform-docs-samples#168
    of: [google_cloud_run_v2_service]
    when: [template.containers.env.value_source.secret_key_ref.secret]
    during: [create, update]
    error: "Permission denied on the secret for the service account of the revision"
    by:
      - type: google_secret_manager_secret_iam_member
        same:
          member: template.service_account
          secret_id: template.containers.env.value_source.secret_key_ref.secret
        with: {role: [roles/secretmanager.secretAccessor, roles/secretmanager.admin]}
      - type: google_project_iam_member
        same: {member: template.service_account, project: project}
        with: {role: [roles/secretmanager.secretAccessor, roles/secretmanager.admin]}
  - rule: A Cloud Run job that reads a secret needs a grant that lets its service account access that secret.
    source: hashicorp/terraform-provider-google#13786
    of: [google_cloud_run_v2_job]
    when: [template.template.containers.env.value_source.secret_key_ref.secret]
    during: [create, update]
    error: "Permission denied on the secret for the service account of the revision"
    by:
      - type: google_secret_manager_secret_iam_member
        same:
          member: template.template.service_account
          secret_id: template.template.containers.env.value_source.secret_key_ref.secret
        with: {role: [roles/secretmanager.secretAccessor, roles/secretmanager.admin]}
      - type: google_project_iam_member
        same: {member: template.template.service_account, project: project}
        with: {role: [roles/secretmanager.secretAccessor, roles/secretmanager.admin]}
  - rule: A Cloud Run service that reads a secret in a variable needs a version of that secret.
    source: https://cloud.google.com/run/docs/configuring/services/secrets
    of: [google_cloud_run_v2_service]
    when: [template.containers.env.value_source.secret_key_ref.secret]
    during: [create]
    error: "Secret version was not found"
    by:
      - type: google_secret_manager_secret_version
        same: {secret: template.containers.env.value_source.secret_key_ref.secret}
  - rule: A Cloud Run service that reads a secret from a volume needs a version of that secret.
    source: https://cloud.google.com/run/docs/configuring/services/secrets
    of: [google_cloud_run_v2_service]
    when: [template.volumes.secret.secret]
    during: [create]
    error: "Secret version was not found"
    by:
      - type: google_secret_manager_secret_version
        same: {secret: template.volumes.secret.secret}
  - rule: A Cloud Run job that reads a secret in a variable needs a version of that secret.
    source: https://cloud.google.com/run/docs/configuring/jobs/secrets
    of: [google_cloud_run_v2_job]
    when: [template.template.containers.env.value_source.secret_key_ref.secret]
    during: [create]
    error: "Secret version was not found"
    by:
      - type: google_secret_manager_secret_version
        same: {secret: template.template.containers.env.value_source.secret_key_ref.secret}
  - rule: A Cloud Run job that reads a secret from a volume needs a version of that secret.
    source: https://cloud.google.com/run/docs/configuring/jobs/secrets
    of: [google_cloud_run_v2_job]
    when: [template.template.volumes.secret.secret]
    during: [create]
    error: "Secret version was not found"
    by:
      - type: google_secret_manager_secret_version
        same: {secret: template.template.volumes.secret.secret}
  - rule: A project can be attached only to a project that is already a Shared VPC host.
    source: terraform-google-modules/terraform-google-network#150
    of: [google_compute_shared_vpc_service_project]
    during: [create]
    error: "400 Bad Request: the project is not a shared VPC host project"
    by:
      - type: google_compute_shared_vpc_host_project
        same: {project: host_project}

# BigQuery, Cloud Storage, Logging and Monitoring are on in a new project. IAM, Resource Manager and the billing APIs
# are left out, because they must be on in the caller's project, which need not be the one that holds the object.
services:
  aiplatform.googleapis.com: [google_vertex_ai_*]
  alloydb.googleapis.com: [google_alloydb_*]
  apigee.googleapis.com: [google_apigee_*]
  artifactregistry.googleapis.com: [google_artifact_registry_*]
  backupdr.googleapis.com: [google_backup_dr_*]
  bigtableadmin.googleapis.com: [google_bigtable_*]
  binaryauthorization.googleapis.com: [google_binary_authorization_*]
  certificatemanager.googleapis.com: [google_certificate_manager_*]
  cloudbuild.googleapis.com: [google_cloudbuild_*, google_cloudbuildv2_*]
  clouddeploy.googleapis.com: [google_clouddeploy_*]
  cloudfunctions.googleapis.com: [google_cloudfunctions_*, google_cloudfunctions2_*]
  cloudkms.googleapis.com: [google_kms_*]
  cloudscheduler.googleapis.com: [google_cloud_scheduler_*]
  cloudtasks.googleapis.com: [google_cloud_tasks_*]
  composer.googleapis.com: [google_composer_*]
  compute.googleapis.com: [google_compute_*]
  container.googleapis.com: [google_container_cluster, google_container_node_pool]
  dataflow.googleapis.com: [google_dataflow_*]
  datastream.googleapis.com: [google_datastream_*]
  dns.googleapis.com: [google_dns_*]
  eventarc.googleapis.com: [google_eventarc_*]
  file.googleapis.com: [google_filestore_*]
  firestore.googleapis.com: [google_firestore_*]
  gkebackup.googleapis.com: [google_gke_backup_*]
  gkehub.googleapis.com: [google_gke_hub_*]
  healthcare.googleapis.com: [google_healthcare_*]
  looker.googleapis.com: [google_looker_*]
  managedkafka.googleapis.com: [google_managed_kafka_*]
  memcache.googleapis.com: [google_memcache_*]
  memorystore.googleapis.com: [google_memorystore_*]
  networkconnectivity.googleapis.com: [google_network_connectivity_*]
  networkmanagement.googleapis.com: [google_network_management_*]
  networkservices.googleapis.com: [google_network_services_*]
  notebooks.googleapis.com: [google_notebooks_*, google_workbench_*]
  privateca.googleapis.com: [google_privateca_*]
  pubsub.googleapis.com: [google_pubsub_schema, google_pubsub_subscription, google_pubsub_topic]
  redis.googleapis.com: [google_redis_*]
  run.googleapis.com: [google_cloud_run_*]
  secretmanager.googleapis.com: [google_secret_manager_*]
  servicedirectory.googleapis.com: [google_service_directory_*]
  servicenetworking.googleapis.com: [google_service_networking_*]
  sourcerepo.googleapis.com: [google_sourcerepo_*]
  spanner.googleapis.com: [google_spanner_*]
  sqladmin.googleapis.com: [google_sql_*]
  storagetransfer.googleapis.com: [google_storage_transfer_*]
  vpcaccess.googleapis.com: [google_vpc_access_*]
  workflows.googleapis.com: [google_workflows_*]
  workstations.googleapis.com: [google_workstations_*]
