//! Changes of real size: independent groups, narrow footprints, and the flags that bound or spread the search.

use std::num::NonZeroUsize;

use applyrace_harness::Activity;

use crate::common::Folder;
use crate::hcl::{FOLDERS, case, change, named, resource};
use crate::in_process::Judge;

const SHARED_MAP: &str = "{apiVersion: v1, kind: ConfigMap, metadata: {name: shared}}";

/// `count` new maps, each of which then gets an entry from two resources at once.
fn groups(count: usize) -> String {
    let each = |address: &str, name: &str, body: &str| named(address, name, &format!("count = {count}\n{body}"));
    let entry = |key: &str| {
        let body =
            format!("field_manager = \"{key}\"\ndata = {{ {key} = 1 }}\ndepends_on = [kubernetes_config_map_v1.team]");
        each(&format!("config_map_v1_data.{key}"), "team-${count.index}", &body)
    };
    each("config_map_v1.team", "team-${count.index}", "lifecycle {\nignore_changes = [data]\n}")
        + &entry("a")
        + &entry("b")
}

/// A map whose resource is renamed, beside `more`.
fn renamed_beside(more: &str) -> Folder {
    change("", &named("config_map_v1.old", "app", ""), &(named("config_map_v1.new", "app", "") + more))
}

const THE_PAIR: &str = "\"destroy kubernetes_config_map_v1.old\" lands after \"create kubernetes_config_map_v1.new\"";

#[test]
#[ignore = "slow: a change of twelve groups, shrunk and replayed"]
fn slow_one_race_among_twelve_groups_is_found_shrunk_to_its_pair_and_replays() {
    let mut judge = Judge::start();
    let row = judge.expect(&renamed_beside(&groups(12)), "flaky", &[]);
    let causes = row.explanation.unwrap().causes;
    assert!(causes.len() == 1 && causes[0].starts_with(THE_PAIR), "{causes:?}");
    assert_eq!((row.exhaustive, row.groups.unwrap().count), (true, 13));
    assert!(row.trials <= 16 && row.replays <= 6, "{} trials and {} replays", row.trials, row.replays);

    let mut activities: Vec<_> = judge.progress.iter().map(|progress| progress.activity).collect();
    activities.dedup();
    let expected =
        [Activity::DryPass, Activity::SettingUp, Activity::ApplyingBefore, Activity::Planning, Activity::Searching];
    assert_eq!((&activities[..5], activities.last()), (&expected[..], Some(&Activity::Explaining)));
    assert!(judge.progress.iter().any(|progress| progress.trials > 1 && progress.orders_left > 0));
}

#[test]
#[ignore = "slow: applies of twenty resources, and of three releases"]
fn slow_the_cases_of_real_size_get_their_verdicts_in_few_trials() {
    let mut judge = Judge::start();
    for (name, most) in [("ten-teams", 12), ("six-services-label", 1), ("helm-three-create-namespace", 3)] {
        let row = judge.expect(&case(name), "survives", &[]);
        assert!(row.exhaustive && row.trials <= most, "{name}: {} trials", row.trials);
    }
}

fn service(name: &str, port: u16) -> String {
    let spec = format!("spec {{\ntype = \"NodePort\"\nport {{\nport = 80\nnode_port = {port}\n}}\n}}");
    named(&format!("service_v1.{name}"), name, &spec)
}

#[test]
fn writes_conflict_only_through_what_they_take_or_read() {
    let mut judge = Judge::start();
    let stack = |label: &str, ports: [u16; 2]| {
        let maps = resource(
            "config_map_v1.in",
            "name = \"m${count.index}\"\nnamespace = \"shop\"",
            &format!("count = 3\ndata = {{ {label} }}"),
        );
        let namespace = resource("namespace_v1.shop", &format!("name = \"shop\"\nlabels = {{ {label} }}"), "");
        maps + &namespace + &service("a", ports[0]) + &service("b", ports[1])
    };
    let shop = "{apiVersion: v1, kind: Namespace, metadata: {name: shop}}";
    let import = "import {\nto = kubernetes_namespace_v1.shop\nid = \"shop\"\n}\n";
    let before = stack("v = 1", [30001, 30002]) + import;
    assert_eq!(judge.expect(&change(shop, &before, &stack("v = 2", [30003, 30004])), "survives", &[]).trials, 1);
    judge.expect(&change(shop, &before, &stack("v = 2", [30003, 30001])), "flaky", &["same addresses and ports"]);
}

#[test]
#[ignore = "slow: many applies of the real tool"]
fn slow_a_limit_on_parallelism_leaves_the_orders_that_the_tool_allows() {
    let mut judge = Judge::start();
    let entry = |name: &str| named(&format!("config_map_v1_data.{name}"), "shared", "data = { key = 1 }");
    let moved = change(SHARED_MAP, &entry("old"), &entry("new"));
    assert_eq!(judge.expect(&moved, "flaky", &[]).orders, 6);
    judge.edit = |change| change.parallelism = NonZeroUsize::new(1);
    let row = judge.expect(&moved, "flaky", &[]);
    assert_eq!((row.exhaustive, row.orders, row.failing_orders), (true, 2, 1));
    // Ten slots never hold a pair back, however many pairs there are.
    let crowd = change("", "", &groups(8));
    let serial = judge.expect(&crowd, "survives", &[]);
    judge.edit = |change| change.parallelism = NonZeroUsize::new(10);
    let usual = judge.expect(&crowd, "survives", &[]);
    judge.edit = |_| {};
    let unlimited = judge.expect(&crowd, "survives", &[]);
    assert_eq!(
        (serial.groups.unwrap().orders, usual.groups, usual.trials),
        (256.0, unlimited.groups, unlimited.trials)
    );
}

#[test]
#[ignore = "slow: three runs, one with three control planes"]
fn slow_more_jobs_give_the_same_row_and_fail_fast_a_shorter_one() {
    let random =
        "resource \"random_pet\" \"any\" {}\n".to_owned() + &named("config_map_v1.pet", "${random_pet.any.id}", "");
    let folder = renamed_beside(&(groups(2) + &random));
    let row = |more: &[&str]| {
        folder
            .run(&[&["change", "--before", "before", "--after", "after"], more].concat())
            .exits(1)
            .says("1  create kubernetes_config_map_v1.new")
            .says("2  destroy kubernetes_config_map_v1.old");
        folder.run(&["replay", "applyrace-report"]).exits(0);
        folder.report().rows()[0].clone()
    };
    let (one, three, fast) =
        (row(&["--search", "exhaustive"]), row(&["--search", "exhaustive", "--jobs", "3"]), row(&["--fail-fast"]));
    for field in ["verdict", "exhaustive", "groups", "silent"] {
        assert_eq!(one[field], three[field], "{field}");
    }
    assert_eq!((&fast["verdict"], &fast["caveat_codes"][0]), (&"flaky".into(), &"stopped-early".into()));
    assert!(fast["trials"].as_u64() < one["trials"].as_u64());
    assert!(folder.leftovers().is_empty());
}

#[test]
fn a_change_stops_once_it_is_decided_and_an_exhaustive_search_counts_every_order() {
    let entry = |name: &str| named(&format!("config_map_v1_data.{name}"), "shared", "data = { key = 1 }");
    let moved = change(SHARED_MAP, &entry("old"), &entry("new"));
    let arguments = [&FOLDERS[..], &["--setup", "setup.yaml"]].concat();
    moved.run(&arguments).exits(1).says("orders, which may not be all").says("--search exhaustive tries them all");
    assert!(moved.report().rows()[0]["trials"].as_u64().unwrap() < 6);
    moved
        .run(&[&arguments[..], &["--search", "exhaustive"]].concat())
        .exits(1)
        .says("Tried all 6 orders. 4 of those tried end wrong");
}

#[test]
fn a_namespace_s_id_is_its_name_in_the_dry_pass_too() {
    let map = resource("config_map_v1.a", "name = \"app\"\nnamespace = kubernetes_namespace_v1.a.id", "");
    let body = "data = { key = 1 }\ndepends_on = [kubernetes_config_map_v1.a]";
    let map = map.replace("\n}\n\n}", "\n}\nlifecycle {\nignore_changes = [data]\n}\n}");
    let entry = resource("config_map_v1_data.a", "name = \"app\"\nnamespace = \"shop\"", body);
    let row =
        Judge::start().expect(&change("", "", &(named("namespace_v1.a", "shop", "") + &map + &entry)), "survives", &[]);
    assert_eq!(row.caveats, [""; 0]);
}

#[test]
#[ignore = "slow: the search for a fix in a change of 26 resources"]
fn slow_a_fix_is_tried_in_the_failing_group_and_proven_in_the_whole_scope() {
    let mut judge = Judge::start();
    judge.options.fix = true;
    let more = named("config_map_v1.more", "more-${count.index}", "count = 24");
    let offer = judge.change(&renamed_beside(&more)).fix.unwrap().offer.unwrap();
    assert!(offer.summary.contains("`moved` from kubernetes_config_map_v1.old"), "{}", offer.summary);
}

/// The first wrong order of this case is mended by a second apply, and a later one is not.
#[test]
fn a_fix_that_is_no_move_is_held_to_a_whole_search_and_reported_with_it() {
    let folder = case("fix-import-hard-codes-default");
    folder.run(&[&FOLDERS[..], &["--seed", "1"]].concat()).exits(1).says("at least");
    folder
        .run(&[&FOLDERS[..], &["--seed", "1", "--fix"]].concat())
        .exits(1)
        .says("Applying again does not mend it")
        .says("+import {");
    assert_eq!(folder.report().rows()[0]["exhaustive"], true);
}
