//! The clouds that are raced on the store.

mod cases;
mod clusters;
mod confinement;
mod failed_bases;
mod other_providers;
mod rows;

/// A provider block for Google Cloud.
const GOOGLE: &str = "provider \"google\" {\nproject = \"orchard\"\nregion = \"europe-west1\"\n}\n";

/// A resource. `body` has a semicolon between its lines.
fn block(address: &str, body: &str) -> String {
    let (resource_type, name) = address.split_once('.').unwrap();
    format!("resource \"{resource_type}\" \"{name}\" {{\n{}\n}}\n", body.replace("; ", "\n"))
}

fn topic(label: &str, name: &str) -> String {
    block(&format!("google_pubsub_topic.{label}"), &format!("name = \"{name}\""))
}
