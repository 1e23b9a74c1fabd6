//! The providers that applyrace pins, and what each talks to. Any other provider is modelled.

use std::time::Duration;

/// What a provider talks to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProviderRole {
    /// The provider talks to Kubernetes, and finds the cluster through `KUBE_CONFIG_PATH`.
    Cluster,
    /// The provider talks to AWS, which here is the emulator.
    Aws,
    /// The provider talks to a service that nothing here stands in for. It only plans, and the store does the rest.
    Modelled,
    /// The provider talks to nothing. Creating one of its resources only makes values up, such as a random name or a key.
    Generator,
    /// The provider uses only this machine's files and programs.
    Local,
}

/// How one operation of a provider sends its requests.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RequestStyle {
    /// The operation waits for each answer before it sends the next.
    OneByOne,
    /// The operation may have several requests open at once.
    SideBySide,
    /// The operation sends no request.
    None,
}

/// One row of the table.
#[derive(Debug)]
pub struct KnownProvider {
    /// The last part of its source address, and the first word of each of its types.
    pub name: &'static str,
    /// The namespaces in the public registries that publish the build which we pin. The first is the usual one.
    pub namespaces: &'static [&'static str],
    /// The namespaces of other builds with the same types. The pinned one stands in if those cannot be had.
    pub forks: &'static [&'static str],
    /// What it talks to.
    pub role: ProviderRole,
    /// How the provider sends its requests.
    pub requests: RequestStyle,
    /// The block in which the provider nests its connection to the cluster, if those settings are not at the top.
    pub connection_block: Option<&'static str>,
    /// How long an operation may sleep before its first request, if that is longer than between two polls.
    pub longest_first_pause: Option<Duration>,
}

impl KnownProvider {
    /// Returns the source address of the build that we pin, with no host, such as `alekc/kubectl`.
    pub fn source(&self) -> String {
        format!("{}/{}", self.namespaces[0], self.name)
    }
}

/// The data source that gives a provider a short-lived token for an EKS cluster.
pub const EKS_TOKEN_SOURCE: &str = "aws_eks_cluster_auth";

/// The names of providers that write to a cluster, and that are modelled because they have no row in the table.
pub const STUBBED_CLUSTER_PROVIDERS: [&str; 6] = ["k8s", "kustomization", "flux", "helmfile", "argocd", "carvel"];

/// The settings of a pinned modelled provider that its resources inherit, such as where they are. Its block keeps only
/// these and [`DEFAULT_LABELS`].
pub const INHERITED_SETTINGS: [&str; 5] = ["project", "region", "zone", "subscription_id", "deletion_policy"];

/// The setting whose entries become a part of each resource's labels.
pub const DEFAULT_LABELS: &str = "default_labels";

/// The settings that lead a cluster provider to a managed cluster. Some providers nest them in a block.
pub const LOGIN_SETTINGS: [&str; 8] =
    ["host", "cluster_ca_certificate", "token", "exec", "client_certificate", "client_key", "username", "password"];

const OFFICIAL: &[&str] = &["hashicorp", "opentofu"];

const fn official(name: &'static str, role: ProviderRole, requests: RequestStyle) -> KnownProvider {
    KnownProvider {
        name,
        namespaces: OFFICIAL,
        forks: &[],
        role,
        requests,
        connection_block: None,
        longest_first_pause: None,
    }
}

/// Each row comes from the provider's own source. To add one, pin its program too.
///
/// The order of the cluster providers matters: a slice lists them in it, and `check` takes the first for the default.
pub const ALL: [KnownProvider; 18] = [
    official("kubernetes", ProviderRole::Cluster, RequestStyle::OneByOne),
    KnownProvider {
        name: "kubectl",
        namespaces: &["alekc", "hashicorp"],
        forks: &["gavinbunney"],
        role: ProviderRole::Cluster,
        requests: RequestStyle::SideBySide,
        connection_block: None,
        longest_first_pause: None,
    },
    KnownProvider {
        connection_block: Some("kubernetes"),
        ..official("helm", ProviderRole::Cluster, RequestStyle::SideBySide)
    },
    KnownProvider {
        // Before some operations' first call, it sleeps for a random time of up to a minute.
        longest_first_pause: Some(Duration::from_secs(75)),
        ..official("aws", ProviderRole::Aws, RequestStyle::OneByOne)
    },
    official("google", ProviderRole::Modelled, RequestStyle::OneByOne),
    official("google-beta", ProviderRole::Modelled, RequestStyle::OneByOne),
    official("azurerm", ProviderRole::Modelled, RequestStyle::OneByOne),
    official("azuread", ProviderRole::Modelled, RequestStyle::OneByOne),
    official("http", ProviderRole::Modelled, RequestStyle::OneByOne),
    official("random", ProviderRole::Generator, RequestStyle::None),
    official("tls", ProviderRole::Generator, RequestStyle::None),
    official("null", ProviderRole::Generator, RequestStyle::None),
    official("time", ProviderRole::Generator, RequestStyle::None),
    official("archive", ProviderRole::Local, RequestStyle::None),
    official("cloudinit", ProviderRole::Local, RequestStyle::None),
    official("external", ProviderRole::Local, RequestStyle::None),
    official("local", ProviderRole::Local, RequestStyle::None),
    official("template", ProviderRole::Local, RequestStyle::None),
];

/// Returns the providers that have this role, in the order of the table.
pub fn with_role(role: ProviderRole) -> impl Iterator<Item = &'static KnownProvider> {
    ALL.iter().filter(move |provider| provider.role == role)
}

/// Returns the name of each block in which some provider nests its connection to the cluster.
pub fn connection_blocks() -> impl Iterator<Item = &'static str> {
    ALL.iter().filter_map(|provider| provider.connection_block)
}

/// Whether a source address, as a plan gives it, is that of an AWS provider from any namespace.
pub fn is_aws_at(address: &str) -> bool {
    let provider = address.rsplit_once('/').and_then(|(_, name)| named(name));
    provider.is_some_and(|provider| provider.role == ProviderRole::Aws)
}

/// The provider with this name, such as `helm`.
pub fn named(name: &str) -> Option<&'static KnownProvider> {
    ALL.iter().find(|provider| provider.name == name)
}

/// The provider with this source address, which may leave out its host.
pub fn at(address: &str) -> Option<&'static KnownProvider> {
    let mut parts = address.rsplit('/');
    let (provider, namespace) = (named(parts.next()?)?, parts.next()?);
    let is_public = parts.next().is_none_or(|host| ["registry.terraform.io", "registry.opentofu.org"].contains(&host));
    (is_public && (provider.namespaces.contains(&namespace) || provider.forks.contains(&namespace))).then_some(provider)
}

/// The name of the provider that a type belongs to unless its block says otherwise, such as `aws`.
pub fn name_in(resource_type: &str) -> &str {
    resource_type.split('_').next().unwrap_or_default()
}

/// The provider of a type of resource or data source.
pub fn of_type(resource_type: &str) -> Option<&'static KnownProvider> {
    named(name_in(resource_type))
}

/// What the provider of a type talks to. A provider's own name will do for a type.
pub fn role_of(resource_type: &str) -> Option<ProviderRole> {
    of_type(resource_type).map(|provider| provider.role)
}

/// Whether the type's objects are in a cluster.
pub fn is_in_cluster(resource_type: &str) -> bool {
    role_of(resource_type) == Some(ProviderRole::Cluster)
}

/// Whether the type's objects are in AWS.
pub fn is_in_aws(resource_type: &str) -> bool {
    role_of(resource_type) == Some(ProviderRole::Aws)
}

/// Whether the type has no object outside the state and this machine. That holds for the tool's own types too.
pub fn stays_here(resource_type: &str) -> bool {
    resource_type == "terraform_data"
        || matches!(role_of(resource_type), Some(ProviderRole::Generator | ProviderRole::Local))
}

/// Whether no server here can ever take the type's objects, so that it is raced on the store.
pub fn is_modelled(resource_type: &str) -> bool {
    !stays_here(resource_type) && matches!(role_of(resource_type), Some(ProviderRole::Modelled) | None)
}

/// Whether the provider with this source address only plans.
pub fn is_modelled_at(address: &str) -> bool {
    at(address).is_none_or(|provider| provider.role == ProviderRole::Modelled)
}

/// Whether a `name` in a nested block of this type only labels that block. In azurerm's schema, an argument that refers
/// to another object ends in `_id` or `_name`.
pub fn labels_nested_blocks(resource_type: &str) -> bool {
    name_in(resource_type) == "azurerm"
}

/// The partition that an AWS region is in, as botocore's `partitions.json` has it.
pub fn aws_partition(region: &str) -> &'static str {
    const PREFIXES: [(&str, &str); 7] = [
        ("cn-", "aws-cn"),
        ("us-gov-", "aws-us-gov"),
        ("us-iso-", "aws-iso"),
        ("us-isob-", "aws-iso-b"),
        ("us-isof-", "aws-iso-f"),
        ("eu-isoe-", "aws-iso-e"),
        ("eusc-", "aws-eusc"),
    ];
    PREFIXES.iter().find(|(prefix, _)| region.starts_with(prefix)).map_or("aws", |(_, partition)| partition)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_provider_is_known_by_its_host_its_namespace_and_its_name() {
        for known in ["hashicorp/aws", "registry.opentofu.org/opentofu/helm", "gavinbunney/kubectl"] {
            assert!(super::at(known).is_some(), "{known}");
        }
        for other in ["aws", "someone/aws", "example.com/hashicorp/aws", "hashicorp/awscc"] {
            assert!(super::at(other).is_none(), "{other}");
        }
    }
}
