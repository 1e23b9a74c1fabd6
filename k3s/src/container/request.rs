//! How k3s is run: its command line and its container's settings.

use std::collections::HashMap;

use testcontainers::{
    ContainerRequest, GenericImage, ImageExt,
    bollard::models::{HostConfig, PortBinding},
    core::ContainerPort,
};

use super::owner::Owner;
use crate::settings;

pub(super) const API_PORT: ContainerPort = ContainerPort::Tcp(6443);
const EGRESS_FILE: &str = "/etc/applyrace/egress.json";
const DATASTORE: &str = "/var/lib/rancher/k3s/server/db";

/// Leaves the API server and its store. A controller would act at moments no scheduler chose.
const COMMAND: [&str; 10] = [
    "server",
    // With no kubelet and no containerd, the container needs no privileges.
    "--disable-agent",
    "--disable-controller-manager",
    "--disable-scheduler",
    "--disable-cloud-controller",
    "--disable-helm-controller",
    "--disable-network-policy",
    "--disable-kube-proxy",
    "--flannel-backend=none",
    // k3s then passes no egress configuration of its own.
    "--egress-selector-mode=disabled",
];

const COMPONENTS: [&str; 6] = ["coredns", "servicelb", "traefik", "local-storage", "metrics-server", "runtimes"];

/// k3s may split a flag's value at its commas, so a list is given as one flag for each item.
fn command_line() -> Vec<String> {
    let mut words: Vec<String> = COMMAND.map(String::from).into();
    words.extend(COMPONENTS.map(|component| format!("--disable={component}")));
    for setting in settings::api_server(EGRESS_FILE) {
        let (name, values) = setting.split_once('=').unwrap_or((&setting, "true"));
        words.extend(values.split(',').map(|value| format!("--kube-apiserver-arg={name}={value}")));
    }
    words
}

pub(super) fn k3s(reference: &str, owner: &Owner) -> ContainerRequest<GenericImage> {
    image(reference)
        .with_exposed_port(API_PORT)
        .with_cmd(command_line())
        .with_container_name(owner.container_name())
        .with_labels(owner.labels())
        .with_copy_to(EGRESS_FILE, settings::egress_config().into_bytes())
        .with_security_opt("no-new-privileges")
        .with_host_config_modifier(confine)
}

fn confine(host: &mut HostConfig) {
    // By default testcontainers publishes on every interface.
    host.publish_all_ports = Some(false);
    let loopback = PortBinding { host_ip: Some("127.0.0.1".into()), host_port: None };
    host.port_bindings = Some(HashMap::from([(API_PORT.to_string(), Some(vec![loopback]))]));
    host.tmpfs = Some(HashMap::from([(DATASTORE.into(), "mode=700".into())]));
}

/// testcontainers wants a name and a tag, and joins them with a colon. A digest survives that.
pub(super) fn image(reference: &str) -> GenericImage {
    match reference.rsplit_once(':') {
        Some((name, tag)) if !tag.contains('/') => GenericImage::new(name, tag),
        _ => GenericImage::new(reference, "latest"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_argument_has_a_comma_and_no_item_of_a_list_is_lost() {
        let words = command_line();
        assert!(words.iter().all(|word| !word.contains(',')), "{words:?}");
        let disabled =
            words.iter().filter_map(|word| word.strip_prefix("--kube-apiserver-arg=disable-admission-plugins="));
        assert_eq!(
            disabled.collect::<Vec<_>>(),
            ["ServiceAccount", "MutatingAdmissionWebhook", "ValidatingAdmissionWebhook"]
        );
    }

    #[test]
    fn image_references_keep_their_meaning() {
        for (given, meant) in [
            ("rancher/k3s:v1.34.3-k3s1", "rancher/k3s:v1.34.3-k3s1"),
            ("k3s", "k3s:latest"),
            ("localhost:5000/k3s", "localhost:5000/k3s:latest"),
            ("localhost:5000/k3s:v1", "localhost:5000/k3s:v1"),
            ("k3s@sha256:abc", "k3s@sha256:abc"),
        ] {
            assert_eq!(ContainerRequest::from(image(given)).descriptor(), meant);
        }
    }
}
