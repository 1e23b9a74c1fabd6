//! Faults, the collector and the rules of an apply. Each fixture expects its own verdicts.

use crate::common::{Folder, Report, project_file};
use serde_json::json;

fn judge(fixture: &str, search: &str, exit: i32) -> Report {
    let (folder, file) = (Folder::new(), project_file(&format!("tests/fixtures/{fixture}.yaml")));
    folder.run(&["run", &file, "--search", search, "--seed", "1"]).exits(exit);
    assert!(folder.leftovers().is_empty());
    folder.report()
}

#[test]
fn a_fault_strikes_what_it_matches_within_its_budget() {
    let report = judge("faults", "auto", 0);
    // One order has no fault, and there is one more for each request that can be struck.
    for (strategy, failing, orders, error) in [
        ("none", 0, 1, ""),
        ("conflict", 2, 3, "409 hiccup"),
        ("server-error", 2, 3, "500 hiccup"),
        ("unavailable", 2, 3, "503 hiccup"),
        ("throttled", 0, 3, ""),
        ("unavailable-with-retry-after", 0, 3, ""),
        ("lost-write", 1, 2, "write: "),
        ("lost-read", 0, 3, ""),
        ("killed", 1, 2, "killed"),
        ("killed-and-applied-again", 0, 3, ""),
        ("outage-outlasted", 0, 3, ""),
        ("outage-too-long", 1, 3, "refused"),
        ("outage-reaches-others", 2, 6, "refused"),
        ("by-actor", 0, 2, ""),
        ("by-verb", 2, 3, "500"),
        ("by-object", 1, 2, "500"),
        ("by-occurrence", 1, 2, "500"),
        ("budget-of-one", 0, 3, ""),
        ("budget-of-two", 4, 7, "500"),
        ("stand-ins-are-spared", 0, 3, ""),
    ] {
        let row = report.row("faults", strategy);
        assert_eq!([&row["failing_orders"], &row["orders"]], [failing, orders], "{row}");
        assert_eq!(row["exhaustive"], true, "{row}");
        assert!(row["explanation"]["errors"][0].as_str().unwrap_or_default().contains(error), "{row}");
    }
    let row = |strategy| report.row("faults", strategy);
    assert_eq!(row("lost-write")["explanation"]["broken"], json!([]), "the request lands");
    assert_eq!(row("killed")["explanation"]["broken"], json!(["b exists"]), "the request is never sent");
    assert_eq!(row("throttled")["cost"]["worst_duration"], "1s");
    assert_eq!(row("unavailable-with-retry-after")["cost"]["worst_duration"], "7s");
    assert_eq!(
        row("by-occurrence")["explanation"]["causes"],
        json!(["\"hiccup\" strikes GET configmap default/a #2 of client's \"write\""])
    );
    let causes = row("outage-too-long")["explanation"]["causes"].to_string();
    assert!(causes.contains("hiccup takes over 20s"), "{causes}");
}

#[test]
#[ignore = "slow: many orders"]
fn slow_dependents_are_collected_as_their_owner_s_deletion_asks() {
    for row in judge("owners", "auto", 0).rows() {
        assert_eq!(row["exhaustive"], true, "{row}");
    }
}

#[test]
fn a_failure_skips_only_what_waits_for_it_and_nothing_is_rolled_back() {
    for row in judge("apply-rules", "exhaustive", 0).rows().iter().filter(|row| row["strategy"] != "retry") {
        let error = match row["strategy"].as_str().unwrap() {
            "prevent-destroy" => "old: Instance cannot be destroyed: it has prevent_destroy set",
            _ => "refused: 403 not yet",
        };
        assert_eq!(row["explanation"]["errors"], json!([error]), "{row}");
        assert_eq!(row["explanation"]["broken"], json!([]), "{row}");
    }
}

#[test]
fn what_cannot_be_evaluated_or_never_ends_is_inconclusive() {
    let report = judge("doubts", "exhaustive", 3);
    assert!(report.0["error"].is_null(), "{}", report.0["error"]);
    for row in report.rows() {
        assert_eq!(row["verdict"], "inconclusive", "{row}");
        assert!(row["reason"].as_str().unwrap().contains("odd"), "{row}");
    }
    for strategy in ["a-trigger-never-fires", "a-wait-never-ends"] {
        let reason = report.row("doubts", strategy)["reason"].as_str().unwrap();
        assert!(reason.contains("an actor never ends") && reason.contains("`timeout`"), "{reason}");
    }
}

/// A slip in a `match` switches the fault or the rule off, and then anything survives.
#[test]
fn a_fault_or_rule_that_matches_no_request_is_named() {
    let folder = Folder::new();
    folder.write(
        "idle.yaml",
        "format: 1
name: idle
actors:
  client: {operations: {write: {steps: [{create: configmap default/settings}]}}}
strategies:
  fault: {faults: {misspelt: {reply: 500, match: {object: configmap default/setings}}}}
  rule: {rules: {misspelt: {refuse: 403, match: {object: configmap default/setings}}}}
",
    );
    folder.run(&["run", "idle.yaml"]);
    for row in folder.report().rows() {
        assert!(format!("{} {}", row["caveats"], row["reason"]).contains("misspelt"), "{row}");
    }
}

/// Terraform records a resource only when the provider's create returns, after the read-back.
#[test]
fn a_killed_apply_forgets_the_object_that_it_was_creating() {
    let folder = Folder::new();
    folder.write(
        "killed.yaml",
        "format: 1
name: killed
actors:
  terraform: {operations: {map: {create: {type: kubernetes_config_map, object: configmap default/a}}}}
faults:
  crash: {kill: true, match: {verb: GET}}
strategies:
  retry: {expect: flaky}
",
    );
    folder.run(&["run", "killed.yaml", "--search", "exhaustive"]).exits(0).says("already exists");
}
