//! Where the emulator is right. Each group of common types is created, updated, replaced and destroyed, and the next
//! plan must be empty each time. The manual's table of types is written from what these runs report.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use applyrace_model::type_table::uses;
use regex::Regex;

use crate::common::{Folder, files_under, project_file};
use crate::hcl::{FOLDERS, change};
use crate::manual::fill_one;

const FIXTURES: &str = "tests/cases/aws-types";
const PAGE: &str = "docs/aws.md";
const STEPS: [&str; 4] = ["create", "update", "replace", "destroy"];

fn addresses_in(configuration: &str) -> Vec<String> {
    let block = Regex::new(r#"(?m)^resource "(\w+)" "([\w-]+)""#).unwrap();
    block.captures_iter(configuration).map(|found| format!("{}.{}", &found[1], &found[2])).collect()
}

fn type_of(address: &str) -> &str {
    address.split('.').next().unwrap()
}

/// Applies a change in one order. Returns the backend of each type that had an operation of this kind.
#[track_caller]
fn backends(folder: &Folder, step: &str, flags: &[String]) -> BTreeMap<String, String> {
    let sides = if step == "create" { &["change", "--after", "after"][..] } else { &FOLDERS };
    let mut arguments = [sides, &["--search", "random", "--trials", "1", "--seed", "1"]].concat();
    arguments.extend(flags.iter().map(String::as_str));
    let (ran, report) = (folder.run(&arguments), folder.report());
    let row = &report.rows()[0];
    // A replacement loses data, and takes down what serves. Neither is the emulator's doing.
    assert!(row["verdict"] == "survives" || step == "replace" && row["verdict"] == "degraded", "{step}: {ran}");
    assert!(!row["caveat_codes"].to_string().contains("perpetual-diff"), "{step}: {ran}");
    let mut found = BTreeMap::new();
    for operation in row["raced"]["operations"].as_array().unwrap() {
        assert_eq!(operation["action"], step, "{operation}");
        let (resource_type, backend) =
            (type_of(operation["address"].as_str().unwrap()), operation["backend"].as_str().unwrap());
        assert!(backend == "emulated" || uses::table().modelled.contains_key(resource_type), "{step}: {operation}");
        found.insert(resource_type.to_owned(), backend.to_owned());
    }
    found
}

fn deletion_in_use(resource_type: &str) -> &'static str {
    match uses::table() {
        table if table.in_use.contains_key(resource_type) => "refused",
        table if table.left_to_the_account.contains_key(resource_type) => "left to the emulator",
        _ => "`inconclusive`",
    }
}

fn live_through(group: &str) {
    let first = fs::read_to_string(project_file(&format!("{FIXTURES}/{group}.tf"))).unwrap();
    let second = Regex::new(r"default\s*=\s*1\b").unwrap().replace(&first, "default = 2").into_owned();
    let addresses = addresses_in(&first);
    let replacing: Vec<String> = addresses.iter().map(|address| format!("--replace={address}")).collect();
    let results = [
        backends(&change("", "", &first), STEPS[0], &[]),
        backends(&change("", &first, &second), STEPS[1], &[]),
        backends(&change("", &second, &second), STEPS[2], &replacing),
        backends(&change("", &second, "provider \"aws\" {\nregion = \"eu-west-1\"\n}\n"), STEPS[3], &[]),
    ];
    let mut table =
        "| Type | Create | Update | Replace | Destroy | Deleted while in use |\n|---|---|---|---|---|---|\n".to_owned();
    for resource_type in addresses.iter().map(|address| type_of(address)).collect::<BTreeSet<_>>() {
        let cells = results.each_ref().map(|step| step.get(resource_type).map_or("-", String::as_str));
        table += &format!("| `{resource_type}` | {} | {} |\n", cells.join(" | "), deletion_in_use(resource_type));
    }
    fill_one(PAGE, group, &table);
}

macro_rules! groups {
    ($($test:ident: $group:literal,)*) => {
        const GROUPS: &[&str] = &[$($group),*];
        $(
            #[test]
            #[ignore = "slow: four changes of some twenty types"]
            fn $test() {
                live_through($group);
            }
        )*
    };
}

groups! {
    slow_the_types_of_compute_live_through_every_step: "compute",
    slow_the_types_of_data_live_through_every_step: "data",
    slow_the_types_of_the_edge_live_through_every_step: "edge",
    slow_the_types_of_identity_live_through_every_step: "identity",
    slow_the_types_of_the_network_live_through_every_step: "network",
    slow_the_types_of_storage_live_through_every_step: "storage",
}

#[test]
fn the_commonest_types_are_in_the_table_and_the_manual_counts_those_that_are_tested() {
    let mut tested = BTreeSet::new();
    for file in files_under(Path::new(&project_file(FIXTURES))).iter().filter(|it| it.extension().unwrap() == "tf") {
        assert!(GROUPS.contains(&file.file_stem().unwrap().to_str().unwrap()), "no test has {}", file.display());
        tested.extend(addresses_in(&fs::read_to_string(file).unwrap()).iter().map(|it| type_of(it).to_owned()));
    }
    let listed = fs::read_to_string(project_file(&format!("{FIXTURES}/commonest.txt"))).unwrap();
    let commonest: Vec<&str> = listed.lines().filter(|line| !line.starts_with('#')).collect();
    assert_eq!(commonest.len(), 100);
    assert_eq!(
        Vec::from_iter(commonest.iter().filter(|it| deletion_in_use(it).contains("inconclusive"))),
        Vec::<&&str>::new()
    );

    let is_emulated = |name: &&&str| tested.contains(**name) && !uses::table().modelled.contains_key(**name);
    let others: Vec<String> = commonest.iter().filter(|it| !is_emulated(it)).map(|it| format!("`{it}`")).collect();
    assert!(others.len() <= 10, "{others:?}");
    let rest = if others.is_empty() { String::new() } else { format!(" The others are {}.", others.join(", ")) };
    fill_one(
        PAGE,
        "count",
        &format!("Of the 100 commonest types, {} are emulated in every step.{rest}\n", 100 - others.len()),
    );
}
