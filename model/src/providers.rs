//! The providers that applyrace runs, and what each talks to. Any other provider is a stub.

/// What a provider talks to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Kubernetes. It finds the cluster through `KUBE_CONFIG_PATH`.
    Cluster,
    /// AWS, which is the emulator.
    Cloud,
    /// Nothing. Creating one of its resources only makes values up, such as a random name or a key.
    Generator,
    /// Nothing but this machine's files and programs.
    Local,
}

/// How one operation of a provider sends its requests.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Requests {
    /// It waits for each answer before it sends the next.
    OneByOne,
    /// It may have several open at once.
    SideBySide,
    /// It sends none.
    None,
}

/// One row of the table.
#[derive(Debug)]
pub struct Provider {
    /// The last part of its source address, and the first word of each of its types.
    pub name: &'static str,
    /// The namespaces in the public registries that publish the build which we pin.
    pub namespaces: &'static [&'static str],
    /// The namespaces of other builds with the same types. The pinned one stands in if those cannot be had.
    pub forks: &'static [&'static str],
    /// What it talks to.
    pub role: Role,
    /// How it does that.
    pub requests: Requests,
}

const OFFICIAL: &[&str] = &["hashicorp", "opentofu"];

const fn official(name: &'static str, role: Role, requests: Requests) -> Provider {
    Provider { name, namespaces: OFFICIAL, forks: &[], role, requests }
}

/// Each row comes from the provider's own source. To add one, pin its program too.
pub const ALL: [Provider; 13] = [
    official("kubernetes", Role::Cluster, Requests::OneByOne),
    official("helm", Role::Cluster, Requests::SideBySide),
    Provider {
        name: "kubectl",
        namespaces: &["alekc", "hashicorp"],
        forks: &["gavinbunney"],
        role: Role::Cluster,
        requests: Requests::SideBySide,
    },
    official("aws", Role::Cloud, Requests::OneByOne),
    official("random", Role::Generator, Requests::None),
    official("tls", Role::Generator, Requests::None),
    official("null", Role::Generator, Requests::None),
    official("time", Role::Generator, Requests::None),
    official("archive", Role::Local, Requests::None),
    official("cloudinit", Role::Local, Requests::None),
    official("external", Role::Local, Requests::None),
    official("local", Role::Local, Requests::None),
    official("template", Role::Local, Requests::None),
];

/// The provider with this name, such as `helm`.
pub fn named(name: &str) -> Option<&'static Provider> {
    ALL.iter().find(|provider| provider.name == name)
}

/// The provider with this source address, which may leave out its host.
pub fn at(address: &str) -> Option<&'static Provider> {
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
pub fn of_type(resource_type: &str) -> Option<&'static Provider> {
    named(name_in(resource_type))
}

/// What the provider of a type talks to. A provider's own name will do for a type.
pub fn role_of(resource_type: &str) -> Option<Role> {
    of_type(resource_type).map(|provider| provider.role)
}

/// Whether the type's objects are in a cluster.
pub fn is_in_cluster(resource_type: &str) -> bool {
    role_of(resource_type) == Some(Role::Cluster)
}

/// Whether the type's objects are in AWS.
pub fn is_in_aws(resource_type: &str) -> bool {
    role_of(resource_type) == Some(Role::Cloud)
}

/// Whether the type has no object outside the state and this machine. That holds for the tool's own types too.
pub fn stays_here(resource_type: &str) -> bool {
    resource_type == "terraform_data" || matches!(role_of(resource_type), Some(Role::Generator | Role::Local))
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
