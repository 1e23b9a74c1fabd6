//! The few fields of a protobuf body that decide what a step is. The field numbers are those of
//! the `generated.proto` files in k8s.io/apimachinery and k8s.io/api, where they never change.

use applyrace_model::protobuf::{field, number, repeated, text};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bytes::Bytes;
use serde_json::{Value, json};

pub(super) const CONTENT_TYPE: &str = "application/vnd.kubernetes.protobuf";

/// The message at the end of a path of field numbers.
fn at(message: &Bytes, path: &[u32]) -> Bytes {
    path.iter().fold(message.clone(), |outer, &number| field(&outer, number))
}

fn texts(message: &Bytes, number: u32) -> Vec<String> {
    repeated(message, number).map(|text| String::from_utf8_lossy(&text).into_owned()).collect()
}

fn map_of_texts(message: &Bytes, number: u32) -> Value {
    repeated(message, number).map(|entry| (text(&entry, 1), text(&entry, 2))).collect()
}

fn pod_spec(spec: &Bytes) -> Value {
    let claims = repeated(spec, 1).flat_map(|volume| repeated(&field(&volume, 2), 10));
    let volumes: Vec<_> =
        claims.map(|claim| json!({"persistentVolumeClaim": {"claimName": text(&claim, 1)}})).collect();
    let containers: Vec<_> = repeated(spec, 2).map(|it| json!({"name": text(&it, 1), "image": text(&it, 2)})).collect();
    json!({"volumes": volumes, "containers": containers, "serviceAccountName": text(spec, 8)})
}

fn webhook(webhook: &Bytes) -> Value {
    let rule = |rule: Bytes| {
        let objects = field(&rule, 2);
        json!({"operations": texts(&rule, 1), "apiGroups": texts(&objects, 1), "resources": texts(&objects, 3)})
    };
    json!({"rules": repeated(webhook, 3).map(rule).collect::<Vec<_>>()})
}

/// The fields of a body that decide what its step is, as JSON.
pub(super) fn sketch(body: &[u8], kind: &str) -> Value {
    let envelope = Bytes::copy_from_slice(body.strip_prefix(b"k8s\0").unwrap_or_default());
    let object = field(&envelope, 2);
    if text(&field(&envelope, 1), 2) == "DeleteOptions" {
        return json!({"dryRun": repeated(&object, 5).next().map(|_| ["All"])});
    }
    let (metadata, spec) = (field(&object, 1), field(&object, 2));
    let owner = |it: Bytes| json!({"kind": text(&it, 1), "name": text(&it, 3), "uid": text(&it, 4), "apiVersion": text(&it, 5)});
    let owners: Vec<Value> = repeated(&metadata, 13).map(owner).collect();
    let mut sketch = json!({"metadata": {"name": text(&metadata, 1), "generateName": text(&metadata, 2), "ownerReferences": owners}});
    sketch["metadata"]["labels"] = map_of_texts(&metadata, 11);
    sketch["metadata"]["annotations"] = map_of_texts(&metadata, 12);
    match kind {
        "Pod" => sketch["spec"] = pod_spec(&spec),
        "Deployment" | "StatefulSet" => sketch["spec"]["template"]["spec"] = pod_spec(&at(&spec, &[3, 2])),
        "DaemonSet" => sketch["spec"]["template"]["spec"] = pod_spec(&at(&spec, &[2, 2])),
        "Job" => sketch["spec"]["template"]["spec"] = pod_spec(&at(&spec, &[6, 2])),
        "MutatingWebhookConfiguration" | "ValidatingWebhookConfiguration" => {
            sketch["webhooks"] = repeated(&object, 2).map(|it| webhook(&it)).collect();
        }
        "Service" => {
            let ports: Vec<Value> = repeated(&spec, 1).map(|port| json!({"nodePort": number(&port, 5)})).collect();
            sketch["spec"] = json!({
                "ports": ports, "clusterIP": text(&spec, 3), "clusterIPs": texts(&spec, 18),
                "healthCheckNodePort": number(&spec, 12),
            });
        }
        "Secret" => {
            let entry = |entry: Bytes| (text(&entry, 1), BASE64_STANDARD.encode(field(&entry, 2)));
            sketch["data"] = repeated(&object, 2).map(entry).collect();
            sketch["type"] = text(&object, 3).into();
        }
        _ => {}
    }
    sketch
}

#[cfg(test)]
mod tests {
    use super::*;

    const SERVICE: &[u8] =
        b"k8s\0\x0a\x0d\x0a\x02v1\x12\x07Service\x12\x0f\x0a\x05\x0a\x03web\x12\x06\x0a\x04\x28\xb0\xea\x01";

    #[test]
    fn the_name_and_a_node_port_are_read() {
        let service = sketch(SERVICE, "Service");
        assert_eq!(
            (&service["metadata"]["name"], &service["spec"]["ports"][0]["nodePort"]),
            (&json!("web"), &json!(30000))
        );
    }

    #[test]
    fn a_body_that_is_cut_off_gives_no_name() {
        for length in 0..SERVICE.len() {
            assert_eq!(sketch(&SERVICE[..length], "Service")["metadata"]["name"], "");
        }
    }
}
