//! Plans and graphs from OpenTofu 1.11.5 and the kubernetes provider 2.38.0. Only the provider's host was changed.

use std::path::Path;

use applyrace_terraform::{Graph, Plan, check};

use crate::support::outcome;

#[test]
fn opentofu_plans_are_judged() {
    for (name, expected) in [
        ("checks-and-reads", "Safe"),
        ("key-renamed", "error destroy-races-create"),
        ("moved-between-clusters", "Safe"),
        ("replaced-create-first", "error create-before-destroy"),
    ] {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/plans").join(name);
        let (plan, graph) =
            (Plan::read(&path.with_extension("json")).unwrap(), Graph::read(&path.with_extension("dot")).unwrap());
        assert_eq!(outcome(&check::check(&plan, Some(&graph)).unwrap()), expected, "{name}");
    }
}
