//! The rows of the table of types: users' own, IBM's, and how the built-in ones fit the real providers.

use std::collections::BTreeSet;
use std::sync::Arc;

use applyrace_model::providers::name_in;
use applyrace_model::resource_types::Mode;
use applyrace_model::type_table;
use applyrace_programs::{Confinement, GateNetwork, Job, Program, Programs, Scratch};
use applyrace_relay::{Launcher, Pool};

use super::block;
use crate::common::Folder;
use crate::hcl::{FOLDERS, change};
use crate::in_process::Judge;

#[test]
fn an_unknown_type_prints_a_row_that_settles_it() {
    let site = |label: &str| block(&format!("acme_site.{label}"), "name = \"shop\"; zone_id = \"z1\"");
    let folder = change("", &site("old"), &site("new"));
    folder.run(&FOLDERS).exits(3);
    let reason = folder.report().rows()[0]["reason"].as_str().unwrap().to_owned();
    let row = reason.lines().find_map(|line| line.split_once("--types: ")).unwrap().1;
    assert_eq!(row, "types: {acme_site: {noun: site, key: [zone_id, name], again: fails}}");

    folder.write("rows.yaml", row);
    folder
        .run(&[&FOLDERS[..], &["--types", "rows.yaml"]].concat())
        .exits(1)
        .says("FLAKY")
        .says("site shop already exists");
    // The schedule has the rows.
    std::fs::remove_file(folder.path("rows.yaml")).unwrap();
    folder.run(&["replay", "applyrace-report"]).exits(0).says("as saved");
    folder.write("rows.yaml", "types:\n  acme_site: {noun: site, again: fails}");
    folder.run(&[&FOLDERS[..], &["--types", "rows.yaml"]].concat()).exits(2).says("rows.yaml:2").says("has no `key`");
    folder.run(&["schema", "--types"]).exits(0).says("cleans_up_later");
}

#[test]
fn two_roots_of_one_review_are_each_judged_by_their_own_row() {
    let (repository, site) = (Folder::new(), |label: &str| block(&format!("acme_site.{label}"), "name = \"shop\""));
    for (root, again) in [("a", "fails"), ("b", "another")] {
        repository.write(
            &format!("{root}.yaml"),
            format!("types: {{acme_site: {{noun: site, key: [name], again: {again}}}}}"),
        );
    }
    repository.write(".applyrace.yaml", "roots: {a: {types: a.yaml}, b: {types: b.yaml}}");
    let write_roots = |label: &str| ["a", "b"].map(|root| repository.write(&format!("{root}/main.tf"), site(label)));
    write_roots("old");
    repository.commit();
    write_roots("new");
    repository.run(&["review", "--against", "main", "--jobs", "2", "--no-fix"]).exits(1);
    let report = repository.report();
    assert_eq!([&report.rows()[0]["verdict"], &report.rows()[1]["verdict"]], ["flaky", "survives"]);
}

#[test]
fn a_cluster_s_late_clean_up_needs_its_authorization_policy() {
    let keys = block("ibm_resource_instance.a", "name = \"keys\"; service = \"kms\"; location = \"us-south\"")
        + &block("ibm_kms_key.a", "key_name = \"disks\"; instance_id = ibm_resource_instance.a.guid");
    let policy = block(
        "ibm_iam_authorization_policy.a",
        "source_service_name = \"containers-kubernetes\"; target_service_name = \"kms\"; target_resource_instance_id = ibm_resource_instance.a.guid",
    );
    let cluster = block(
        "ibm_container_vpc_cluster.a",
        "name = \"shop\"; depends_on = [ibm_iam_authorization_policy.a]; kms_config {; crk_id = ibm_kms_key.a.key_id; instance_id = ibm_resource_instance.a.guid; }",
    );
    let (mut judge, all) = (Judge::start(), [keys.as_str(), &policy, &cluster].concat());
    judge.expect(
        &change("", &all, &keys),
        "flaky",
        &["a service can clean up after a destroy", "authorization policy"],
    );
    judge.expect(&change("", &all, &(keys + &policy)), "survives", &[]);
}

/// The types with a row that the pinned provider does not have: it has dropped them, or they are newer.
const OF_OTHER_VERSIONS: [&str; 4] =
    ["azurerm_kubernetes_automatic_cluster", "azurerm_mariadb_server", "azurerm_mysql_server", "azurerm_sql_server"];

#[tokio::test]
#[ignore = "slow: the schemas of the google and azurerm providers"]
async fn slow_every_argument_in_a_row_is_one_that_the_provider_has() {
    let (programs, scratch, mut wrong) = (Programs::new(), Scratch::for_sockets().unwrap(), BTreeSet::new());
    let network = Arc::new(GateNetwork::namespace().await.unwrap());
    let confinement = Confinement::new(programs.protection().await.clone()).on(network).writing([scratch.path()]);
    for (name, fewest) in [("google", 60), ("azurerm", 60), ("azuread", 5)] {
        let rows: Vec<_> = type_table::rows().filter(|(kind, _)| name_in(kind) == name).collect();
        assert!(rows.iter().filter(|(_, row)| row.again.is_some()).count() >= fewest);
        let executable = programs.path(Program::provider(name).unwrap()).await.unwrap();
        let (confinement, binary, sockets) = (confinement.clone(), executable.clone(), scratch.path().to_owned());
        let command = Box::new(move || {
            let mut command = confinement.command(&binary, Job::Provider);
            command.env_clear().env("TMPDIR", &sockets).current_dir(&sockets);
            command
        });
        let types = rows.iter().map(|(kind, _)| (*kind).to_owned()).collect();
        let pool = Pool::open(Launcher { executable, shortens_waiters: false, command }, &types, None, Arc::default())
            .await
            .unwrap();
        for (kind, row) in rows.into_iter().filter(|(kind, _)| !OF_OTHER_VERSIONS.contains(kind)) {
            for path in row.paths() {
                let names: Vec<String> = path.split('.').map(str::to_owned).collect();
                if pool.schema().argument(Mode::Managed, kind, &names).is_none() {
                    wrong.insert(format!("{kind}.{path}"));
                }
            }
        }
    }
    assert_eq!(wrong, BTreeSet::new());
}
