//! Writes small Terraform changes.

use crate::common::Folder;

/// The command that races the two folders of a [`change`].
pub const FOLDERS: [&str; 5] = ["change", "--before", "before", "--after", "after"];

/// A resource of the kubernetes provider. `metadata` and `body` have one setting a line.
pub fn resource(address: &str, metadata: &str, body: &str) -> String {
    let (resource_type, name) = address.split_once('.').unwrap();
    format!("resource \"kubernetes_{resource_type}\" \"{name}\" {{\nmetadata {{\n{metadata}\n}}\n{body}\n}}\n")
}

/// The same, with only a name for metadata.
pub fn named(address: &str, name: &str, body: &str) -> String {
    resource(address, &format!("name = \"{name}\""), body)
}

/// A copy of one of `tests/cases`.
pub fn case(name: &str) -> Folder {
    Folder::copy_of(&format!("tests/cases/{name}"))
}

/// A folder for `Judge`. An empty text leaves its file out.
pub fn change(setup: &str, before: &str, after: &str) -> Folder {
    let folder = Folder::new();
    for (file, text) in [("setup.yaml", setup), ("before/main.tf", before), ("after/main.tf", after)] {
        if !text.is_empty() {
            folder.write(file, text);
        }
    }
    folder
}

/// A ConfigMap in the default namespace, whose key `k` has this value.
pub fn config_map(label: &str, name: &str, value: &str) -> String {
    named(&format!("config_map_v1.{label}"), name, &format!("data = {{ k = \"{value}\" }}"))
}

/// A resource that sets entries of the ConfigMap that [`SHARED_MAP`] makes.
pub fn entries(label: &str, data: &str, body: &str) -> String {
    named(&format!("config_map_v1_data.{label}"), "shared", &format!("data = {{ {data} }}\n{body}"))
}

/// A set-up with an empty ConfigMap.
pub const SHARED_MAP: &str = "{apiVersion: v1, kind: ConfigMap, metadata: {name: shared, namespace: default}}";
