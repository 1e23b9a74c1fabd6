//! Which orders are tried, how many there are, and what is said of the one that fails.

use crate::common::{Folder, project_file};
use serde_json::{Value, json};

fn orders(row: &Value) -> (u64, u64) {
    assert_eq!(row["exhaustive"], true, "{row}");
    (row["failing_orders"].as_u64().unwrap(), row["orders"].as_u64().unwrap())
}

#[test]
fn three_writers_have_exactly_the_orders_that_theory_gives() {
    let folder = Folder::new();
    let strategies = ["--strategy", "read-modify-write", "--strategy", "compare-and-swap"];
    folder.run(&[&["run", "aws-auth-writers", "--set", "writers=3"][..], &strategies].concat()).exits(0);
    let report = folder.report();
    assert_eq!(orders(report.row("aws-auth-writers", "read-modify-write")), (30, 36));
    assert_eq!(orders(report.row("aws-auth-writers", "compare-and-swap")), (0, 108));
}

#[test]
fn bystanders_add_no_order_and_are_left_out_of_the_cause() {
    let folder = Folder::new();
    let ran = folder.run(&["run", &project_file("tests/fixtures/orders.yaml"), "--search", "exhaustive"]).exits(0);
    assert!(!ran.stdout.contains("bystander"), "{ran}");
    ran.says("applyrace replay applyrace-report/schedules/orders.crowd.json").says("the apply reports success");
    let report = folder.report();
    for strategy in ["pair", "crowd"] {
        let row = report.row("orders", strategy);
        assert_eq!((orders(row), &row["trials"]), ((1, 2), &json!(2)));
        assert_eq!(
            row["explanation"]["causes"],
            json!(["\"old\" lands after \"new\"; both write configmap default/shared and nothing orders them"])
        );
    }
    assert_eq!(report.row("orders", "timed")["explanation"]["causes"], json!(["delay (terraform) takes 7m or more"]));
    // Two writers and two readers: 2! * 3^2.
    assert_eq!(orders(report.row("orders", "harmless")), (0, 18));
}

#[test]
#[ignore = "slow: a run for each sampler"]
fn slow_a_sampler_draws_the_trials_asked_for_and_claims_no_more() {
    for sampler in ["random", "pct"] {
        let (folder, file) = (Folder::new(), project_file("tests/fixtures/orders.yaml"));
        let options = ["--search", sampler, "--trials", "30", "--seed", "1"];
        let ran = folder.run(&[&["run", &file, "--strategy", "pair", "--strategy", "harmless"][..], &options].concat());
        ran.exits(0).says("0 of 30 sampled");
        for row in folder.report().rows() {
            assert_eq!(row["exhaustive"], false);
            let interval = &row["rates"][0]["interval"];
            assert_eq!(
                row["rates"],
                json!([{"sampler": sampler, "trials": 30, "failures": row["failures"], "interval": interval}])
            );
        }
    }
}

#[test]
fn a_search_past_its_budget_is_inconclusive_or_says_that_it_sampled() {
    let (folder, file) = (Folder::new(), project_file("tests/fixtures/orders.yaml"));
    let run = |search| folder.run(&["run", &file, "--strategy", "harmless", "--trials", "5", "--search", search]);
    run("exhaustive").exits(3).says("raise --trials");
    assert_eq!(folder.report().rows()[0]["verdict"], "inconclusive");
    run("auto").exits(0).says("do not fit the budget of 5 trials, so they were sampled");
    assert_eq!(folder.report().rows()[0]["exhaustive"], false);
}
