//! The verdict and the count of orders that each case is known to have. A change to either needs a reason.

use crate::common::project_file;
use crate::hcl::case;

/// The lines of the golden file that a run with `more` arguments disagrees with.
fn differences(more: &[&str], compares_orders: bool) -> Vec<String> {
    let (golden, mut differences) =
        (std::fs::read_to_string(project_file("tests/cases/golden.txt")).unwrap(), Vec::new());
    for line in golden.lines().filter(|line| !line.starts_with('#')) {
        let [name, arguments, verdict, orders] = line.split(" | ").collect::<Vec<_>>()[..] else { panic!("{line}") };
        // A plan is cut down to its slice, and has no scope.
        if arguments.contains("--plan") && !more.is_empty() {
            continue;
        }
        let folder = case(name);
        folder.run(
            &[
                &["change", "--seed", "1", "--search", "exhaustive"],
                &arguments.split(' ').collect::<Vec<_>>()[..],
                more,
            ]
            .concat(),
        );
        let row = folder.report().rows()[0].clone();
        if row["verdict"] != verdict || compares_orders && row["orders"] != orders.parse::<u64>().unwrap() {
            differences.push(format!("{line}, and now {} | {}", row["verdict"], row["orders"]));
        }
    }
    differences
}

#[test]
#[ignore = "slow: every case"]
fn slow_each_case_keeps_its_verdict_and_its_orders() {
    assert_eq!(differences(&[], true), [""; 0]);
}

#[test]
#[ignore = "slow: every case"]
fn slow_the_whole_root_gets_the_verdict_of_the_scope() {
    assert_eq!(differences(&["--whole-root"], false), [""; 0]);
}
