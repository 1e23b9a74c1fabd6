//! What is known of single types of resources and data sources. Each list comes from the providers' documentation.

use std::path::Path;

use serde_json::Value;

use crate::providers::{self, ProviderRole};

/// The data sources of remote providers that look nothing up in an account or a cluster.
const COMPUTING: [&str; 24] = [
    "aws_arn",
    "aws_billing_service_account",
    "aws_caller_identity",
    "aws_cloudtrail_service_account",
    "aws_cloudwatch_log_data_protection_policy_document",
    "aws_default_tags",
    "aws_eks_cluster_auth",
    "aws_elb_hosted_zone_id",
    "aws_elb_service_account",
    "aws_iam_policy_document",
    "aws_iam_session_context",
    "aws_lb_hosted_zone_id",
    "aws_partition",
    "aws_region",
    "aws_route53_traffic_policy_document",
    "aws_sagemaker_prebuilt_ecr_image",
    "aws_service",
    "aws_service_principal",
    "google_iam_policy",
    "google_netblock_ip_ranges",
    "helm_template",
    "kubectl_file_documents",
    "kubectl_filename_list",
    "kubectl_path_documents",
];

/// The types that run a program, or write a file wherever they are told to.
const COMMANDS: [&str; 3] = ["external", "kubectl_kustomize_documents", "local_command"];
const FILES: [&str; 3] = ["local_file", "local_sensitive_file", "template_dir"];

/// The types whose plan asks a cluster or a chart's repository.
const PLANNED_REMOTELY: [&str; 2] = ["kubernetes_manifest", "helm_release"];

/// The types whose arguments name the kind of their object.
const OF_ANY_KIND: [&str; 6] = [
    "kubectl_manifest",
    "kubernetes_annotations",
    "kubernetes_labels",
    "kubernetes_manifest",
    "kubernetes_resource",
    "kubernetes_resources",
];

/// The other types that ask the API server which kinds there are, before their first request.
const BEGIN_WITH_DISCOVERY: [&str; 2] = ["helm_release", "kubernetes_env"];

/// The data source that connects to its `url`, if it has one.
pub const CERTIFICATE: &str = "tls_certificate";

/// The argument in which the archive provider's types say where to write.
pub const ARCHIVE_OUTPUT: (&str, &str) = ("archive_file", "output_path");

/// Whether a data source works its result out from its arguments and this machine's files.
pub fn only_computes(data_source: &str) -> bool {
    let is_local = matches!(providers::role_of(data_source), Some(ProviderRole::Generator | ProviderRole::Local));
    COMPUTING.contains(&data_source) || is_local && !is_a_command(data_source, Mode::Data) && data_source != CERTIFICATE
}

/// This data source asks no server, but the account that it gives is made up unless a real plan has it.
pub const CALLER_IDENTITY: &str = "aws_caller_identity";

/// Whether a block is a resource or only reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Mode {
    /// A `resource` block.
    Managed,
    /// A `data` block.
    Data,
    /// An `ephemeral` block.
    Ephemeral,
}

/// Whether it needs `--allow-exec`.
pub fn is_a_command(resource_type: &str, mode: Mode) -> bool {
    COMMANDS.contains(&resource_type) || mode == Mode::Managed && FILES.contains(&resource_type)
}

/// The argument with the path, if all that a resource of this type does is write one file.
pub fn path_argument(resource_type: &str) -> Option<&'static str> {
    FILES[..2].contains(&resource_type).then_some("filename")
}

/// Whether its provider cannot plan it with no server.
pub fn is_planned_remotely(resource_type: &str) -> bool {
    PLANNED_REMOTELY.contains(&resource_type)
}

/// The arguments that may hold the name which its object is given, the likeliest first.
pub fn naming_arguments(resource_type: &str) -> Vec<String> {
    let words: Vec<&str> = words(resource_type).collect();
    let mut arguments = vec!["name".to_owned()];
    // `aws_elasticache_replication_group` has `replication_group_id`, and `aws_lambda_function` has `function_name`.
    for ending in ["_name", "_id", "_identifier"] {
        arguments.extend((0..words.len()).map(|start| words[start..].join("_") + ending));
    }
    if words.last() == Some(&"bucket") {
        arguments.push("bucket".to_owned());
    }
    arguments.extend(["identifier", "family", "key", "path", "title", "display_name"].map(str::to_owned));
    arguments
}

/// The words of a type, less its provider and its version: `config` and `map` for `kubernetes_config_map_v1`.
pub fn words(resource_type: &str) -> impl Iterator<Item = &str> {
    let is_a_version = |word: &str| word.strip_prefix('v').is_some_and(|rest| rest.starts_with(char::is_numeric));
    resource_type.split('_').skip(1).filter(move |word| !is_a_version(word))
}

/// Whether a resource's attributes say that deleting it is refused.
pub fn is_protected(attributes: &Value) -> bool {
    const GUARDS: [&str; 4] =
        ["deletion_protection", "delete_protection", "termination_protection", "disable_api_termination"];
    crate::json::entries(attributes)
        .any(|(name, value)| GUARDS.iter().any(|guard| name.contains(guard)) && (*value == true || *value == "ACTIVE"))
}

/// The arguments with which a Helm release runs a program, or downloads into its chart's folder.
pub const RELEASE_COMMANDS: [&str; 2] = ["postrender", "dependency_update"];

/// Whether a release in the root at `dir` takes its chart from a repository.
pub fn is_a_remote_chart(repository: &str, chart: &str, dir: &Path) -> bool {
    let named = Path::new(repository).join(chart);
    // Only REPOSITORY/CHART could be in one of the repositories that Helm has been told of.
    let may_be_an_alias =
        named.is_relative() && !named.starts_with(".") && !named.starts_with("..") && named.iter().count() == 2;
    let is_a_url = |text: &str| text.contains("://") && !text.starts_with("file://");
    is_a_url(repository) || is_a_url(chart) || may_be_an_alias && !dir.join(named).exists()
}

/// Whether the type's arguments name the kind of its object, as a manifest does.
pub fn is_of_any_kind(resource_type: &str) -> bool {
    OF_ANY_KIND.contains(&resource_type)
}

/// Whether an operation of the type asks the API server which kinds there are, before its first request.
pub fn begins_with_discovery(resource_type: &str) -> bool {
    is_of_any_kind(resource_type) || BEGIN_WITH_DISCOVERY.contains(&resource_type)
}

/// The kubernetes provider's types for a namespace.
pub const NAMESPACE_TYPES: [&str; 2] = ["kubernetes_namespace", "kubernetes_namespace_v1"];
