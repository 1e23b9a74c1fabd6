//! What a slice keeps, hides, makes up and gives up on.

use applyrace_terraform::slice::{CustomKind, Parts, Slice, slice};
use serde_json::{Value, json};

use crate::plans::{Planned, change, create, data, delete, keep, marked};

const ADMINS: &str =
    "- rolearn: arn:aws:iam::111122223333:role/admins\n  username: alice\n  groups: [system:masters]\n";

fn cut(changes: &[Value]) -> Slice {
    Planned::of(changes, &[]).slice()
}

fn aws_auth(roles: &str) -> Value {
    data("kube-system", "aws-auth", json!({ "mapRoles": roles }))
}

/// The block that stands for a user's address.
fn block(slice: &Slice, files: &std::collections::BTreeMap<String, String>, address: &str, suffix: &str) -> Value {
    let (generated, _) = slice.addresses.iter().find(|(_, user)| *user == address).unwrap();
    let (kind, name) = generated.trim_end_matches("[0]").split_once('.').unwrap();
    let module: Value = serde_json::from_str(&files["main.tf.json"]).unwrap();
    module["resource"][kind][format!("{name}{suffix}")].clone()
}

fn before(slice: &Slice, address: &str) -> Value {
    block(slice, &slice.before, address, "_before")
}

fn after(slice: &Slice, address: &str) -> Value {
    block(slice, &slice.after, address, "")
}

fn kept(slice: &Slice) -> Vec<&str> {
    let mut addresses: Vec<&str> = slice.addresses.values().map(String::as_str).collect();
    addresses.sort_unstable();
    addresses
}

fn mappings(block: &Value) -> Vec<Value> {
    serde_saphyr::from_str(block["data"]["mapRoles"].as_str().unwrap()).unwrap()
}

#[test]
fn a_plan_with_nothing_for_kubernetes_gives_no_files_and_no_verdict() {
    let mut changes: Vec<_> = (0..500).map(|n| create(&format!("aws_type{}.a[{n}]", n % 10), json!({}))).collect();
    changes.push(keep("kubernetes_config_map.aws_auth", aws_auth(ADMINS)));
    let left_out =
        ["500 changes outside Kubernetes: 50 aws_type0, 50 aws_type1, 50 aws_type2, 50 aws_type3 and 6 other types"];
    let slice = cut(&changes);
    assert!(matches!(&slice.unjudged[..], [line] if line.contains("nothing was raced")), "{:?}", slice.unjudged);
    let unjudged = slice.unjudged.clone();
    assert_eq!(slice, Slice { left_out: left_out.map(String::from).into(), unjudged, ..Slice::default() });
}

#[test]
fn another_plans_graph_is_refused() {
    let [one, other] = ["a", "b"].map(|name| Planned::of(&[create(&format!("aws_vpc.{name}"), json!({}))], &[]));
    assert!(
        slice(&one.plan, &other.graph, Parts::Kubernetes)
            .unwrap_err()
            .to_string()
            .contains("not the graph of this plan")
    );
}

#[test]
fn unchanged_resources_stay_if_the_change_can_reach_them_or_they_grant_access() {
    let binding = |kind: &str| {
        let role = json!([{ "kind": "ClusterRole", "name": kind }]);
        json!({ "metadata": [{ "name": kind }], "subject": [{ "kind": kind, "name": "x" }], "role_ref": role })
    };
    let slice = cut(&[
        delete("kubernetes_namespace.gone", json!({ "metadata": [{ "name": "gone" }] })),
        delete("kubernetes_config_map_v1_data.old", data("apps", "shared", json!({ "a": "1" }))),
        keep("kubernetes_config_map_v1_data.same_object", data("apps", "shared", json!({ "a": "1" }))),
        keep("kubernetes_config_map.resident", data("gone", "a", json!({}))),
        keep("kubernetes_config_map.elsewhere", data("apps", "a", json!({}))),
        keep("kubernetes_config_map.aws_auth", aws_auth(ADMINS)),
        keep("kubernetes_cluster_role_binding.people", binding("Group")),
        keep("kubernetes_cluster_role_binding.robots", binding("ServiceAccount")),
        keep("kubernetes_cluster_role.people", json!({ "metadata": [{ "name": "Group" }] })),
    ]);
    let names: Vec<_> = kept(&slice).iter().map(|address| address.split_once('.').unwrap().1).collect();
    assert_eq!(names, ["people", "people", "aws_auth", "resident", "old", "same_object", "gone"]);
    let supplied: Vec<_> =
        slice.setup.iter().map(|one| (one["kind"].clone(), one["metadata"]["name"].clone())).collect();
    assert_eq!(supplied, [(json!("Namespace"), json!("apps")), (json!("ConfigMap"), json!("shared"))]);
}

#[test]
fn a_whole_owner_does_not_share_the_fields_whose_wipe_it_must_see() {
    let changes = [
        keep("kubernetes_config_map.whole", data("default", "a", json!({ "own": "1", "patched": "2" }))),
        delete("kubernetes_config_map_v1_data.patch", data("default", "a", json!({ "patched": "2" }))),
    ];
    let with_data = |constant: Value| {
        let whole = json!({ "address": "kubernetes_config_map.whole", "expressions": { "data": { "constant_value": constant } } });
        Planned::configured(&changes, &[], json!({ "root_module": { "resources": [whole] } })).slice()
    };
    let wanting = with_data(json!({ "own": "1", "patched": "2" }));
    assert_eq!(before(&wanting, "kubernetes_config_map.whole")["data"], json!({ "own": "1" }));
    assert_eq!(after(&wanting, "kubernetes_config_map.whole")["data"]["patched"], "2");
    assert_eq!(after(&wanting, "kubernetes_config_map.whole")["lifecycle"], Value::Null);

    let ignoring = after(&with_data(json!({ "own": "1" })), "kubernetes_config_map.whole");
    assert_eq!(ignoring["lifecycle"]["ignore_changes"], json!([r#"data["patched"]"#]));
}

#[test]
fn secrets_are_hidden_and_equal_ones_stay_equal_in_any_encoding() {
    let manifest = json!({ "apiVersion": "v1", "kind": "Secret", "metadata": { "name": "b" }, "data": { "token": "aHVudGVyMg==" } });
    let pod =
        |argument: &str| json!({ "metadata": [{ "name": "d" }], "spec": [{ "container": [{ "args": [argument] }] }] });
    let slice = cut(&[
        create("kubernetes_secret.a", data("default", "a", json!({ "token": "hunter2", "password": "default" }))),
        create("kubernetes_manifest.b", json!({ "manifest": manifest })),
        create("kubernetes_config_map.unmarked", data("default", "c", json!({ "copy": "hunter2" }))),
        marked(
            change("kubernetes_deployment.newly_marked", "update", pod("hunter3"), pod("hunter3")),
            "after_sensitive",
            json!({ "spec": [{ "container": [{ "args": [true] }] }] }),
        ),
    ]);
    let everything = format!("{slice:?}");
    assert!(!everything.contains("hunter") && !everything.contains("aHVudGVy"), "{everything}");
    let secret = after(&slice, "kubernetes_secret.a");
    assert_eq!(secret["data"], json!({ "token": "placeholder-2", "password": "placeholder-3" }));
    assert_eq!(secret["metadata"][0]["namespace"], "default");
    assert_eq!(after(&slice, "kubernetes_config_map.unmarked")["data"]["copy"], "placeholder-2");
    assert_eq!(after(&slice, "kubernetes_manifest.b")["manifest"]["data"]["token"], "cGxhY2Vob2xkZXItMg==");
}

#[test]
fn sensitive_mappings_keep_the_entries_that_they_share() {
    let more = format!("{ADMINS}- rolearn: arn:aws:iam::111122223333:role/nodes\n  username: node\n");
    let slice = cut(&[
        delete("kubernetes_config_map_v1_data.old", aws_auth(ADMINS)),
        marked(
            create("kubernetes_config_map_v1_data.new", aws_auth(&more)),
            "after_sensitive",
            json!({ "data": true }),
        ),
    ]);
    assert!(!format!("{slice:?}").contains("111122223333"));
    let old = mappings(&before(&slice, "kubernetes_config_map_v1_data.old"));
    let new = mappings(&after(&slice, "kubernetes_config_map_v1_data.new"));
    assert_eq!((&old[0], &old[0]["groups"]), (&new[0], &json!(["system:masters"])));
    assert_ne!(new[0]["rolearn"], new[1]["rolearn"]);
    assert!(slice.made_up.iter().any(|line| line.contains("no real one has access")));
}

#[test]
fn unknown_mappings_are_raced_as_the_old_ones_and_one_more_but_not_called_safe() {
    let new = create("kubernetes_config_map_v1_data.new", json!({ "metadata": aws_auth("")["metadata"] }));
    let old = delete("kubernetes_config_map_v1_data.old", aws_auth(ADMINS));
    let slice = cut(&[marked(new, "after_unknown", json!({ "data": true })), old]);
    let entries = mappings(&after(&slice, "kubernetes_config_map_v1_data.new"));
    assert_eq!((entries.len(), &entries[0]["username"]), (2, &json!("alice")));
    assert!(slice.unjudged[0].starts_with("kubernetes_config_map_v1_data.new: it shares its object"));
}

#[test]
fn what_cannot_be_rebuilt_is_named_with_the_reason() {
    let named = json!({ "metadata": [{ "name": "a" }], "spec": [{}] });
    let unknown = |address, marks| marked(create(address, named.clone()), "after_unknown", marks);
    let foreign =
        json!({ "api_version": "example.com/v1", "kind": "Widget", "metadata": [{ "name": "a" }], "labels": {} });
    let fixed = |name: &str| json!({ "metadata": [{ "name": name }], "spec": [{ "cluster_ip": "172.20.0.10" }] });
    for (changes, reason) in [
        (vec![unknown("kubernetes_service.a", json!({ "metadata": [{ "name": true }] }))], "name or namespace"),
        (vec![unknown("kubernetes_service.a", json!({ "metadata": [{ "namespace": true }] }))], "name or namespace"),
        (vec![unknown("kubernetes_service.a", json!({ "spec": [{ "type": true }] }))], "no valid `type`"),
        (vec![unknown("kubectl_manifest.a", json!({ "yaml_body": true }))], "its manifest is known only"),
        (vec![create("kubernetes_manifest.a", json!([{ "manifest": {} }]))], "no attributes"),
        (vec![create("kubernetes_pod_v1.a", named.clone())], "waits for a node"),
        (vec![create("kubernetes_ingress.a", named.clone())], "no longer serves"),
        (vec![create("kustomization_resource.a", json!({}))], "cannot be rebuilt"),
        (vec![create("helm_release.a", json!({ "name": "a" }))], "chart is not in the plan"),
        (vec![create("kubernetes_labels.a", foreign)], "cannot be made up"),
        (
            vec![delete("kubernetes_role.b", named.clone()), delete("kubernetes_role.a", named.clone())],
            "second destroyed",
        ),
        (vec![delete("kubernetes_service.b", fixed("b")), create("kubernetes_service.a", fixed("a"))], "cluster IP"),
        (
            vec![
                create("kubernetes_role.b", named.clone()),
                create("kubernetes_mutating_webhook_configuration.a", named.clone()),
            ],
            "the workload behind this webhook",
        ),
        (
            vec![
                delete("kubernetes_config_map_v1_data.b", data("default", "a", json!({ "x": "1" }))),
                keep("kubernetes_config_map_v1_data.a", data("default", "a", json!({ "y": "1" }))),
            ],
            "already shares a field manager",
        ),
    ] {
        let unjudged = cut(&changes).unjudged;
        assert!(
            matches!(&unjudged[..], [line] if line.contains(".a: ") && line.contains(reason)),
            "{reason}: {unjudged:?}"
        );
    }
}

#[test]
fn one_name_under_two_aliases_is_one_object_only_if_they_have_one_host() {
    let changes = ["east", "west"].map(|name| create(&format!("kubernetes_config_map.{name}"), aws_auth(ADMINS)));
    let with_hosts = |hosts: [&str; 2]| {
        let (mut providers, mut resources) = (json!({}), Vec::new());
        for (alias, host) in ["east", "west"].into_iter().zip(hosts) {
            let key = format!("kubernetes.{alias}");
            providers[&key] =
                json!({ "name": "kubernetes", "alias": alias, "expressions": { "host": { "constant_value": host } } });
            resources.push(json!({ "address": format!("kubernetes_config_map.{alias}"), "provider_config_key": key }));
        }
        let configuration = json!({ "provider_config": providers, "root_module": { "resources": resources } });
        Planned::configured(&changes, &[], configuration).slice()
    };
    let (one, two) = (with_hosts(["a", "a"]), with_hosts(["a", "b"]));
    assert_eq!((kept(&one).len(), one.unjudged.len()), (2, 0));
    assert_eq!(kept(&two), ["kubernetes_config_map.east"]);
    assert!(two.unjudged[0].starts_with("kubernetes_config_map.west: another provider configuration"));
}

#[test]
fn yaml_is_read_as_kubernetes_reads_it_and_its_kind_is_asked_for() {
    let yaml = "---\napiVersion: example.com/v1\nkind: Widget\nmetadata: {name: a}\nspec: {mode: 0644, fast: yes, id: '012'}\n";
    let slice = cut(&[create("kubectl_manifest.a", json!({ "yaml_body": yaml }))]);
    let body: Value = serde_json::from_str(after(&slice, "kubectl_manifest.a")["yaml_body"].as_str().unwrap()).unwrap();
    assert_eq!(body["spec"], json!({ "mode": 0o644, "fast": true, "id": "012" }));
    assert_eq!(slice.undefined_kinds, [CustomKind { group: "example.com".into(), kind: "Widget".into() }]);
}

#[test]
fn a_barrier_between_thousands_of_operations_does_not_square_the_size() {
    let size = |count: usize| {
        let address = |index: usize| format!("kubernetes_config_map.a[{index}]");
        let changes: Vec<_> = (0..count).map(|n| create(&address(n), data("a", &n.to_string(), json!({})))).collect();
        let edge = |n| if n % 2 == 0 { (address(n), "local.a".to_owned()) } else { ("local.a".to_owned(), address(n)) };
        Planned::of(&changes, &(0..count).map(edge).collect::<Vec<_>>()).slice().after["main.tf.json"].len()
    };
    assert!(size(5000) < 11 * size(500));
}
