//! Valid values for attributes whose own cannot be used.

use serde_json::{Value, json};

use super::placeholders::word;
use super::schema::is_among;

/// A value for an attribute, or for an item of a list attribute, that differs for each `number`.
///
/// Gives nothing where a guess could be refused or change what the resource does, as with a `type` or a `kind`.
pub(super) fn scalar(key: &str, number: usize) -> Option<Value> {
    const TEXT: &str = "arn arns args bucket command email endpoint host hostname hosts id ids image key name names \
                        namespace password profile region role secret server token url user username value values";
    let address = || format!("10.{}.{}.{}", number >> 16 & 255, number >> 8 & 255, number & 255);
    Some(match (key, key.rsplit('_').next().unwrap_or(key)) {
        ("cluster_ip" | "node_port" | "health_check_node_port", _) => return None,
        (_, "port") => json!(1024 + number % 60_000),
        ("replicas", _) => json!(number),
        (_, "ip" | "ips" | "nameservers") => address().into(),
        (_, "cidr" | "ranges") => format!("{}/32", address()).into(),
        ("cpu" | "memory" | "storage", _) => number.to_string().into(),
        ("path" | "mount_path", _) => format!("/{}", word(number)).into(),
        ("field_manager" | "volume_handle", _) => word(number).into(),
        (_, last) if is_among(last, TEXT) => word(number).into(),
        _ => return None,
    })
}

/// Whether `scalar` gives items of a list for this attribute.
pub(super) fn is_list(key: &str) -> bool {
    key.ends_with('s') && key != "replicas" || key == "command"
}

/// A value for an entry of the user's own map.
pub(super) fn entry(key: &str, number: usize) -> String {
    match key {
        ".dockerconfigjson" | ".dockercfg" => json!({ "auths": {}, word(number): {} }).to_string(),
        _ => word(number),
    }
}

/// The keys that the server demands of a type of Secret.
pub(super) fn secret_keys(secret_type: &str) -> &'static [&'static str] {
    match secret_type {
        "kubernetes.io/tls" => &["tls.crt", "tls.key"],
        "kubernetes.io/dockerconfigjson" => &[".dockerconfigjson"],
        "kubernetes.io/dockercfg" => &[".dockercfg"],
        "kubernetes.io/basic-auth" => &["password"],
        "kubernetes.io/ssh-auth" => &["ssh-privatekey"],
        _ => &[],
    }
}
