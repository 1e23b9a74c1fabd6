//! What is refused, and with which words.

use applyrace_terraform::{Graph, Plan};
use serde_json::json;

use crate::support::{Case, map};

fn swap() -> Case {
    Case::new([map("kubernetes_secret.a", "delete"), map("kubernetes_secret.b", "create")])
}

#[test]
fn each_wrong_plan_is_named_and_no_value_is_quoted() {
    let whole = swap().plan.to_string();
    let deep = whole.replace("\"app\"", &format!("{}{}", "[".repeat(100_000), "]".repeat(100_000)));
    let twice = Case::new([map("kubernetes_secret.a", "create"), map("kubernetes_secret.a", "create")]);
    for (given, words) in [
        ("PK\u{3}\u{4}zip", "binary plan"),
        (" \n", "is empty"),
        (r#"{"version":4,"lineage":"x","resources":[]}"#, "is a state"),
        (r#"{"format_version":"1.0","values":{"root_module":{}}}"#, "is a state"),
        (r#"{"format_version":"1.0"}"#, "is a state"),
        ("{\"@level\":\"info\",\"type\":\"version\"}\n{\"@level\":\"info\"}\n", "stream of messages"),
        (&whole[..whole.len() - 9], "cut off"),
        (&format!("{whole}{whole}"), "is not JSON"),
        (r#"{"format_version":"2.0","resource_changes":"hunter2"}"#, "format 2"),
        (r#"{"format_version":"1.2","resource_changes":"hunter2"}"#, "of another type at line 1"),
        (r#"{"format_version":"1.0","valid":true}"#, "not a plan"),
        (&swap().with("errored", json!(true)).plan.to_string(), "a plan that failed"),
        (&whole.replace("delete", "melt"), "does not know"),
        (&twice.plan.to_string(), "twice"),
        (&deep, "nested deeper"),
        (&swap().dot(), "after --graph"),
        ("Terraform will perform hunter2", "is not JSON"),
    ] {
        let message = Plan::parse("given", given.as_bytes()).unwrap_err().to_string();
        assert!(
            message.starts_with("given: ") && message.contains(words) && !message.contains("hunter2"),
            "{words}: {message}"
        );
    }
}

#[test]
fn each_wrong_graph_is_named() {
    let dot = swap().dot();
    let a_and =
        |other| Case::new([map("kubernetes_secret.a", "delete"), map("kubernetes_secret.b", "create"), other]).dot();
    for (given, words) in [
        ("digraph G {\n  rankdir = \"RL\";\n}\n", "simplified"),
        ("", "not a graph"),
        (&dot[..dot.len() - 2], "cut off"),
        (&dot.replace(".b\"", ".b"), "line 4"),
        (&swap().waits("local.x", "local.y").waits("local.y", "local.x").dot(), "cycle"),
        (&dot.replace(" (destroy)", " (expand)"), "lacks \"kubernetes_secret.a (destroy)\""),
        (&a_and(map("kubernetes_secret.c", "delete")), "has no \"kubernetes_secret.c (destroy)\""),
        (&a_and(map("kubernetes_secret.c", "create")), "has no \"kubernetes_secret.c\""),
    ] {
        let refusal =
            Graph::parse("given", given.as_bytes()).and_then(|graph| graph.verify(&swap().parsed())).unwrap_err();
        assert!(refusal.to_string().contains(words), "{words}: {refusal}");
    }
}

#[test]
fn files_that_powershell_wrote_are_read() {
    let wide = |text: String| {
        format!("\u{feff}{}", text.replace('\n', "\r\n")).encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()
    };
    let plan = Plan::parse("plan", &wide(swap().plan.to_string())).unwrap();
    Graph::parse("graph", &wide(swap().dot())).unwrap().verify(&plan).unwrap();
    assert_eq!(plan.changes().len(), 2);
}

#[test]
fn a_file_over_the_limit_is_refused_unread() {
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len((1 << 30) + 1).unwrap();
    assert!(Plan::read(file.path()).unwrap_err().to_string().contains("limit of 1024 MiB"));
}

#[test]
fn a_graph_with_no_operation_of_the_plan_points_at_the_backend() {
    let refusal = Graph::parse("given", Case::new([]).dot().as_bytes()).unwrap().verify(&swap().parsed()).unwrap_err();
    assert!(refusal.to_string().contains("`cloud` block"), "{refusal}");
}

#[test]
fn only_a_targeted_plan_leaves_resources_out() {
    let stored =
        json!({ "address": "kubernetes_secret.a", "index": "x", "mode": "managed", "type": "kubernetes_secret" });
    let is_complete = |addresses: &[&str]| {
        let modules = json!([{ "address": "module.m", "resources": [stored] }]);
        let case = Case::new(addresses.iter().map(|address| map(address, "update")));
        case.with("prior_state.values.root_module.child_modules", modules).parsed().is_complete()
    };
    assert!(is_complete(&[]), "a refresh-only plan");
    assert!(is_complete(&[r#"module.m.kubernetes_secret.a["x"]"#]), "the state of Terraform 0.12");
    assert!(!is_complete(&["kubernetes_secret.b"]));
}
