//! The columns of the table that say whether an object can be deleted while it is in use, and how long it takes to make.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::Span;

const TEXT: &str = include_str!("uses.yaml");

/// A type whose deletion is refused while another object uses it.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct InUseRow {
    /// The cloud's rule, in one sentence.
    pub rule: String,
    /// Where the row comes from.
    pub source: String,
    /// The call that is refused, such as `acm DeleteCertificate`.
    pub call: String,
    /// The status, the code and the message of the refusal. `{id}` is the object, and `{user}` what uses it.
    pub error: (u16, String, String),
    /// The users that keep it, each as `TYPE.ARGUMENT`.
    pub by: Vec<String>,
    /// The types that may name it, and do not keep it.
    #[serde(default)]
    pub despite: Vec<String>,
}

/// What comes of deleting an object that another names.
#[derive(Clone, Copy, Debug)]
pub enum DeletionInUse {
    /// The user keeps it, if it names it in one of the row's arguments.
    Refused(&'static InUseRow),
    /// The deletion goes ahead, or else the emulated account refuses it by itself.
    LeftToTheAccount,
    /// The table does not say.
    Unknown,
}

/// The table, as `uses.yaml` has it.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct UsesTable {
    /// By the type of what is used.
    pub in_use: BTreeMap<String, InUseRow>,
    /// Each type that needs no such row, with the call that deletes it.
    pub left_to_the_account: BTreeMap<String, String>,
    /// How long a create of each slow type is taken to last.
    pub slow: BTreeMap<String, Span>,
    /// Each type that the emulator cannot serve, with what it lacks.
    pub modelled: BTreeMap<String, String>,
    /// Each type that can be restored from a backup, with the arguments that name one. Only a create reads them.
    pub restored_from: BTreeMap<String, Vec<String>>,
}

/// Returns the whole table. A test reads the file, so it never fails to parse here.
pub fn table() -> &'static UsesTable {
    static TABLE: LazyLock<UsesTable> = LazyLock::new(|| serde_saphyr::from_str(TEXT).unwrap_or_default());
    &TABLE
}

/// Returns the one name of a type that has two.
pub fn canonical(resource_type: &str) -> String {
    match resource_type.strip_prefix("aws_alb") {
        Some(rest) => format!("aws_lb{rest}"),
        None if resource_type == "aws_s3_bucket_object" => "aws_s3_object".to_owned(),
        None => resource_type.to_owned(),
    }
}

impl InUseRow {
    /// Returns the arguments in which a user of this type keeps the object.
    pub fn arguments_of<'r>(&'r self, user: &'r str) -> impl Iterator<Item = &'r str> {
        self.by.iter().filter_map(move |it| it.strip_prefix(user)?.strip_prefix('.'))
    }
}

/// Says what comes of deleting an object of the type `used`, while one of the type `user` names it.
pub fn deletion_in_use(used: &str, user: &str) -> DeletionInUse {
    match table().in_use.get(used) {
        Some(row) if row.arguments_of(user).next().is_some() => DeletionInUse::Refused(row),
        Some(row) if row.despite.iter().any(|it| it == user) => DeletionInUse::LeftToTheAccount,
        None if table().left_to_the_account.contains_key(used) => DeletionInUse::LeftToTheAccount,
        // These only take note of an object.
        _ if ["aws_ssm_parameter", "aws_cloudwatch_metric_alarm", "aws_ec2_tag"].contains(&user) => {
            DeletionInUse::LeftToTheAccount
        }
        _ => DeletionInUse::Unknown,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_file_parses_and_names_only_types_that_the_provider_has() {
        let table: UsesTable = serde_saphyr::from_str(TEXT).unwrap();
        let mut types: Vec<&str> = Vec::new();
        for (used, row) in &table.in_use {
            assert!(!table.left_to_the_account.contains_key(used), "{used}");
            types.push(used);
            types.extend(row.by.iter().map(|it| it.split_once('.').unwrap().0));
            types.extend(row.despite.iter().map(String::as_str));
        }
        types.extend(table.left_to_the_account.keys().chain(table.slow.keys()).map(String::as_str));
        for name in types {
            assert!(super::super::knows(name) && canonical(name) == name, "{name}");
        }
    }

    #[test]
    fn a_pair_that_no_row_has_is_unknown() {
        let of = |used, user| format!("{:?}", deletion_in_use(used, user));
        assert!(of("aws_security_group", "aws_instance").starts_with("Refused"));
        assert_eq!(of("aws_security_group", "aws_launch_template"), "LeftToTheAccount");
        assert_eq!(of("aws_security_group", "aws_workspaces_directory"), "Unknown");
        assert_eq!(of("aws_appmesh_mesh", "aws_instance"), "Unknown");
    }
}
