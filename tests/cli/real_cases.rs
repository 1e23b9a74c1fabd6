//! Small roots with what deployed ones have: other providers, remote state, unset variables, things made elsewhere.

use crate::common::{Folder, Ran, files_under};
use crate::hcl::{FOLDERS, case};

/// `change` on a case's two folders gives this verdict.
#[track_caller]
fn judged(name: &str, verdict: &str) -> Ran {
    let folder = case(name);
    let ran = folder.run(&[&FOLDERS[..], &["--seed", "1"]].concat());
    assert_eq!(folder.report().rows()[0]["verdict"], verdict, "{ran}");
    ran
}

/// `review` of a repository in which a case's `before` is committed, and its `after` is the working tree.
fn reviewed(name: &str) -> Ran {
    let (source, repository) = (case(name), Folder::new());
    let copy = |side: &str| {
        for file in files_under(&source.path(side)) {
            repository
                .write(file.strip_prefix(source.path(side)).unwrap().to_str().unwrap(), std::fs::read(&file).unwrap());
        }
    };
    copy("before");
    repository.commit();
    repository.git(&["rm", "-qr", "."]);
    copy("after");
    repository.git(&["add", "."]);
    repository.run(&["review", "--against", "main", "--seed", "1", "--no-fix"])
}

#[test]
fn a_race_on_another_root_s_output_is_found() {
    judged("remote-state-race", "flaky").says("data.terraform_remote_state");
}

#[test]
fn another_root_s_outputs_get_values_that_the_emulator_takes() {
    judged("remote-state-safe", "survives").says("(emulated)");
}

#[test]
fn a_race_in_a_zone_that_is_only_looked_up_is_found() {
    judged("zone-lookup-race", "flaky");
}

#[test]
fn a_provider_that_is_only_declared_stops_nothing() {
    judged("declared-provider-race", "flaky");
}

#[test]
fn an_unchanged_resource_of_another_provider_stops_nothing() {
    judged("side-provider-safe", "survives");
}

#[test]
fn a_race_beside_an_archive_is_found() {
    judged("archive-provider-race", "flaky");
}

#[test]
fn a_race_is_found_whatever_the_unset_variables_are() {
    judged("unset-variable-race", "flaky").says("--var-file");
}

#[test]
fn a_namespace_that_is_made_elsewhere_is_supplied() {
    judged("namespace-elsewhere-race", "flaky").says("is only named");
}

#[test]
fn what_an_import_block_names_is_there() {
    judged("import-block-safe", "survives");
}

#[test]
fn an_unchanged_local_file_needs_no_allow_exec() {
    judged("local-file-safe", "survives");
}

#[test]
fn a_resource_that_could_not_be_set_up_is_not_blamed_on_the_change() {
    judged("unmade-resource-blamed", "survives");
}

#[test]
fn a_described_rule_that_names_a_group_survives() {
    judged("described-rule-added", "survives").says("(emulated)");
}

#[test]
fn a_null_input_of_terragrunt_s_is_kept() {
    judged("terragrunt-null-input-race", "flaky");
}

#[test]
fn a_kind_that_an_operator_would_install_is_inconclusive() {
    judged("operator-made-kind", "inconclusive").says("Vine").says("--setup");
}

#[test]
fn one_name_under_two_profiles_is_no_collision() {
    judged("two-accounts-by-profile", "inconclusive").says("two accounts");
}

#[test]
fn a_resized_cache_is_read_back_and_survives() {
    judged("cache-resized", "survives").says("(emulated)");
}

#[test]
fn a_race_in_one_workspace_is_found() {
    reviewed("workspace-hides-race").exits(1).says("the workspace prod");
}

#[test]
fn a_variable_file_that_nothing_loads_is_tried() {
    reviewed("review-unloaded-tfvars").exits(1).says("prod.tfvars");
    let folder = case("review-unloaded-tfvars");
    folder.run(&[&FOLDERS[..], &["--var-file", "after/prod.tfvars"]].concat()).exits(1).says("FLAKY");
}

#[test]
fn a_changed_backend_key_is_inconclusive() {
    reviewed("review-backend-key-changed").exits(3).says("-migrate-state");
}

#[test]
fn a_changed_module_that_no_root_calls_is_inconclusive() {
    reviewed("review-module-only").exits(3).says("no root uses it");
}
