//! The few fields of a protobuf body that decide what a step is. The field numbers are those of
//! the `generated.proto` files in k8s.io/apimachinery and k8s.io/api, where they never change.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Map, Value, json};

pub(super) const CONTENT_TYPE: &str = "application/vnd.kubernetes.protobuf";

#[derive(Clone, Copy, Default)]
struct Message<'a>(&'a [u8]);

impl<'a> Message<'a> {
    /// Each value of one field: a number, or bytes.
    fn values(mut self, wanted: u64) -> impl Iterator<Item = (u64, Self)> {
        let fields = std::iter::from_fn(move || {
            let tag = self.varint()?;
            let (number, length) = match tag & 7 {
                0 => (self.varint()?, 0),
                1 => (0, 8),
                2 => (0, self.varint()?),
                5 => (0, 4),
                _ => return None,
            };
            Some((tag >> 3, number, Self(self.0.split_off(..usize::try_from(length).ok()?)?)))
        });
        fields.filter(move |(field, ..)| *field == wanted).map(|(_, number, bytes)| (number, bytes))
    }

    fn varint(&mut self) -> Option<u64> {
        let length = self.0.iter().take(10).position(|byte| byte & 0x80 == 0)? + 1;
        Some(self.0.split_off(..length)?.iter().rev().fold(0, |number, byte| number << 7 | u64::from(byte & 0x7f)))
    }

    fn all(self, field: u64) -> impl Iterator<Item = Self> {
        self.values(field).map(|(_, bytes)| bytes)
    }

    fn at(self, field: u64) -> Self {
        self.all(field).next().unwrap_or_default()
    }

    fn text(self, field: u64) -> String {
        String::from_utf8_lossy(self.at(field).0).into_owned()
    }

    fn texts(self, field: u64) -> Vec<String> {
        self.all(field).map(|text| String::from_utf8_lossy(text.0).into_owned()).collect()
    }
}

fn pod_spec(spec: Message<'_>) -> Value {
    let claims = spec.all(1).flat_map(|volume| volume.at(2).all(10));
    let volumes: Vec<_> = claims.map(|claim| json!({"persistentVolumeClaim": {"claimName": claim.text(1)}})).collect();
    let containers: Vec<_> = spec.all(2).map(|it| json!({"name": it.text(1), "image": it.text(2)})).collect();
    json!({"volumes": volumes, "containers": containers, "serviceAccountName": spec.text(8)})
}

/// Those fields, as JSON.
pub(super) fn sketch(body: &[u8], kind: &str) -> Value {
    let envelope = Message(body.strip_prefix(b"k8s\0").unwrap_or_default());
    let object = envelope.at(2);
    if envelope.at(1).text(2) == "DeleteOptions" {
        return json!({"dryRun": object.all(5).next().map(|_| ["All"])});
    }
    let metadata = object.at(1);
    let owner = |owner: Message<'_>| json!({"kind": owner.text(1), "name": owner.text(3), "uid": owner.text(4), "apiVersion": owner.text(5)});
    let owners: Vec<Value> = metadata.all(13).map(owner).collect();
    let mut sketch =
        json!({"metadata": {"name": metadata.text(1), "generateName": metadata.text(2), "ownerReferences": owners}});
    sketch["metadata"]["labels"] = metadata.all(11).map(|label| (label.text(1), label.text(2))).collect();
    sketch["metadata"]["annotations"] = metadata.all(12).map(|entry| (entry.text(1), entry.text(2))).collect();
    match kind {
        "Pod" => sketch["spec"] = pod_spec(object.at(2)),
        "Deployment" | "StatefulSet" => sketch["spec"]["template"]["spec"] = pod_spec(object.at(2).at(3).at(2)),
        "DaemonSet" => sketch["spec"]["template"]["spec"] = pod_spec(object.at(2).at(2).at(2)),
        "Job" => sketch["spec"]["template"]["spec"] = pod_spec(object.at(2).at(6).at(2)),
        "MutatingWebhookConfiguration" | "ValidatingWebhookConfiguration" => {
            let rule = |rule: Message<'_>| json!({"operations": rule.texts(1), "apiGroups": rule.at(2).texts(1), "resources": rule.at(2).texts(3)});
            let webhook = |webhook: Message<'_>| json!({"rules": webhook.all(3).map(rule).collect::<Vec<_>>()});
            sketch["webhooks"] = object.all(2).map(webhook).collect();
        }
        "Service" => {
            let ports: Vec<Value> =
                object.at(2).all(1).map(|port| json!({"nodePort": port.values(5).next().map(|(n, _)| n)})).collect();
            let spec = object.at(2);
            sketch["spec"] = json!({
                "ports": ports, "clusterIP": spec.text(3), "clusterIPs": spec.texts(18),
                "healthCheckNodePort": spec.values(12).next().map(|(number, _)| number),
            });
        }
        "Secret" => {
            let data: Map<_, _> =
                object.all(2).map(|entry| (entry.text(1), BASE64_STANDARD.encode(entry.at(2).0).into())).collect();
            sketch["data"] = data.into();
            sketch["type"] = object.text(3).into();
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
