//! How each resource type names its object. The rows of AWS come from the table of types in `applyrace_model`.

use applyrace_model::providers::is_in_aws;
use applyrace_model::type_table::{self, SecondCreate};

use super::kinds;
use crate::plan::OnExisting::{self, Fails, Overwrites};

#[derive(Clone, Copy)]
pub(crate) enum TypeShape {
    /// A whole object of one kind, named by a `metadata` block.
    Typed { group: &'static str, kind: &'static str, on_existing: OnExisting },
    /// `kubernetes_manifest`.
    Manifest,
    /// `kubectl_manifest`.
    Yaml,
    /// Some fields of an object named by a `metadata` block. With no `kind`, the attributes give it.
    Part { kind: Option<&'static str>, sections: &'static [FieldSection] },
    /// `helm_release`.
    Release,
    /// An object outside the cluster.
    Aws(AwsNaming),
    /// One such object for each entry of each of the [`ATTACHMENT_LISTS`].
    AwsLists,
    /// The type has no object that another resource could name.
    StateOnly,
}

/// An attribute whose entries are fields of the object.
pub(crate) struct FieldSection {
    pub(crate) attribute: &'static str,
    pub(crate) path: &'static str,
    /// For a list of blocks, the attributes that tell its entries apart.
    pub(crate) keys: &'static [&'static str],
}

#[derive(Clone, Copy)]
pub(crate) struct AwsNaming {
    pub(crate) kind: &'static str,
    /// The attributes that name it.
    pub(crate) keys: &'static [String],
    /// What stands between those in an import id, if they make one.
    pub(crate) import_separator: Option<&'static str>,
    pub(crate) on_existing: OnExisting,
}

pub(crate) const ACCESS_ENTRY: &str = "EKS access entry";
pub(crate) const ACCESS_POLICY: &str = "EKS access policy association";
pub(crate) const ADD_ON: &str = "EKS add-on";
pub(crate) const CLUSTER: &str = "EKS cluster";
pub(crate) const FARGATE_PROFILE: &str = "EKS Fargate profile";
pub(crate) const NODE_GROUP: &str = "EKS node group";
pub(crate) const ROLE: &str = "IAM role";
pub(crate) const ROLE_ATTACHMENT: &str = "IAM role policy attachment";
pub(crate) const ROLE_POLICY: &str = "IAM role policy";

/// The lists of `aws_iam_policy_attachment`, each with the type that attaches the policy to one entry.
pub(crate) const ATTACHMENT_LISTS: [(&str, &str); 3] = [
    ("roles", "aws_iam_role_policy_attachment"),
    ("users", "aws_iam_user_policy_attachment"),
    ("groups", "aws_iam_group_policy_attachment"),
];

/// The lists that the server keeps as one field, which only one manager can set.
pub(crate) const ATOMIC_LISTS: [&str; 1] = [TAINTS.path];

/// The types that hold a whole object, and have no importer.
pub(crate) const NOT_IMPORTABLE: [&str; 1] = ["kubernetes_endpoint_slice_v1"];

const DATA: FieldSection = FieldSection { attribute: "data", path: "data", keys: &[] };
const LABELS: FieldSection = FieldSection { attribute: "labels", path: "metadata.labels", keys: &[] };
const ANNOTATIONS: FieldSection = FieldSection { attribute: "annotations", path: "metadata.annotations", keys: &[] };
const POD_ANNOTATIONS: FieldSection =
    FieldSection { attribute: "template_annotations", path: "spec.template.metadata.annotations", keys: &[] };
const ENV: FieldSection = FieldSection { attribute: "env", path: "env", keys: &["name"] };
const TAINTS: FieldSection = FieldSection { attribute: "taint", path: "spec.taints", keys: &["key", "effect"] };

pub(crate) fn shape(resource_type: &str) -> Option<TypeShape> {
    Some(match resource_type {
        "kubernetes_manifest" => TypeShape::Manifest,
        "kubectl_manifest" => TypeShape::Yaml,
        "helm_release" => TypeShape::Release,
        "kubernetes_default_service_account" | "kubernetes_default_service_account_v1" => {
            TypeShape::Typed { group: "", kind: "ServiceAccount", on_existing: Overwrites }
        }

        "kubernetes_config_map_v1_data" => TypeShape::Part { kind: Some("ConfigMap"), sections: &[DATA] },
        "kubernetes_secret_v1_data" => TypeShape::Part { kind: Some("Secret"), sections: &[DATA] },
        "kubernetes_node_taint" => TypeShape::Part { kind: Some("Node"), sections: &[TAINTS] },
        "kubernetes_labels" => TypeShape::Part { kind: None, sections: &[LABELS] },
        "kubernetes_annotations" => TypeShape::Part { kind: None, sections: &[ANNOTATIONS, POD_ANNOTATIONS] },
        "kubernetes_env" => TypeShape::Part { kind: None, sections: &[ENV] },

        "aws_iam_policy_attachment" => TypeShape::AwsLists,
        _ if is_in_aws(resource_type) => TypeShape::Aws(aws_naming(resource_type)?),

        "terraform_data" | "null_resource" | "time_sleep" | "kubernetes_token_request_v1" => TypeShape::StateOnly,
        // The create deletes the request once it is signed, and the destroy sends nothing.
        "kubernetes_certificate_signing_request" | "kubernetes_certificate_signing_request_v1" => TypeShape::StateOnly,
        _ if resource_type.starts_with("random_") => TypeShape::StateOnly,
        _ => {
            let kind = kinds::of_type(resource_type)?;
            TypeShape::Typed { group: &kind.group, kind: &kind.name, on_existing: Fails }
        }
    })
}

/// Returns how an AWS type names its object, if two resources with one key are sure to clash.
pub(crate) fn aws_naming(resource_type: &str) -> Option<AwsNaming> {
    let row = type_table::row(resource_type)?;
    let on_existing = match row.again? {
        SecondCreate::Fails => Fails,
        SecondCreate::Overwrites => Overwrites,
        SecondCreate::Another | SecondCreate::Revision => return None,
    };
    Some(AwsNaming { kind: &row.noun, keys: &row.key, import_separator: row.import.as_deref(), on_existing })
}

/// The attributes whose entries are fields, for a type that holds only some.
pub(crate) fn sections(resource_type: &str) -> &'static [FieldSection] {
    match shape(resource_type) {
        Some(TypeShape::Part { sections, .. }) => sections,
        _ => &[],
    }
}

/// Whether an update sends all that the resource holds, and so puts back what was removed before it.
pub(crate) fn update_rewrites(resource_type: &str) -> bool {
    match shape(resource_type) {
        Some(TypeShape::Part { .. } | TypeShape::Manifest | TypeShape::Yaml) => true,
        Some(TypeShape::Aws(row)) => {
            let is_all_settings = type_table::row(resource_type).is_some_and(|row| row.holds.is_none());
            row.on_existing == Overwrites && row.kind != ROLE_ATTACHMENT && is_all_settings
        }
        _ => false,
    }
}
