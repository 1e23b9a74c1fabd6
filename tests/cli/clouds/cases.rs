//! Races in Google Cloud and Azure, each with its fix.

use super::{GOOGLE, block, topic};
use crate::hcl::{FOLDERS, case, change};
use crate::in_process::Judge;

#[test]
fn a_binding_that_becomes_a_member_races_and_a_removed_block_mends_it() {
    let folder = case("google-binding-to-member");
    let ran = folder
        .run(&[&FOLDERS[..], &["--fix"]].concat())
        .exits(1)
        .says("FLAKY")
        .says("while the apply reports success")
        .says("(modelled)");
    ran.says("rests on a model").says("`removed` for google_project_iam_binding.viewers");
    folder.run(&["replay", "applyrace-report"]).exits(0).says("as saved");
    folder.run(&["check", "plan.json", "--graph", "plan.dot"]).exits(1).says("destroy-races-create");
    folder.run(&["change", "--plan", "plan.json", "--graph", "plan.dot", "--out", "of-the-plan"]).exits(3);
    case("google-binding-to-member-fixed").run(&["check", "plan.json", "--graph", "plan.dot"]).exits(0);
    folder.apply_fix();
    folder.run(&FOLDERS).exits(0).says("SURVIVES");
}

#[test]
#[ignore = "slow: changes with the google provider"]
fn slow_the_fixes_are_those_that_a_person_would_make() {
    let bucket = |label: &str| {
        let grant =
            format!("bucket = google_storage_bucket.{label}.name; role = \"roles/viewer\"; member = \"allUsers\"");
        GOOGLE.to_owned()
            + &block(&format!("google_storage_bucket.{label}"), "name = \"site\"; location = \"EU\"")
            + &block("google_storage_bucket_iam_member.a", &grant)
    };
    for (folder, fix) in [
        (case("gcp-template-in-use"), "`create_before_destroy` in google_compute_instance_template.worker"),
        (case("gcp-api-not-yet-enabled"), "`depends_on = [google_project_service.registry]`"),
        (change("", &bucket("old"), &bucket("new")), "`moved` from google_storage_bucket.old"),
    ] {
        folder.run(&[&FOLDERS[..], &["--fix"]].concat()).exits(1).says("Fix, which survives").says(fix);
        folder.apply_fix();
        folder.run(&FOLDERS).exits(0);
    }
}

#[test]
#[ignore = "slow: changes with the google provider"]
fn slow_a_value_that_changes_hands_is_a_race_and_no_fix_asks_for_it_twice() {
    let subnet = |label: &str, name: &str| {
        let body = format!("name = \"{name}\"; network = \"core\"; ip_cidr_range = \"10.0.0.0/24\"");
        GOOGLE.to_owned() + &block(&format!("google_compute_subnetwork.{label}"), &body)
    };
    let mut judge = Judge::start();
    judge.expect(&change("", &subnet("a", "old"), &subnet("b", "new")), "flaky", &["address range"]);
    let record = |label: &str| {
        block(&format!("cloudflare_dns_record.{label}"), "zone_id = \"z\"; name = \"www\"; type = \"CNAME\"")
    };
    judge.expect(&change("", &record("a"), &record("b")), "flaky", &["DNS name"]);

    let address = block("google_compute_address.a", "name = \"a\"; subnetwork = \"old\"");
    let in_use = change("", &(subnet("a", "old") + &address), &(subnet("a", "new") + &address));
    let ran = in_use.run(&[&FOLDERS[..], &["--fix"]].concat()).exits(1);
    assert!(!ran.stdout.contains("Fix, which survives"), "{}", ran.stdout);
}

#[test]
#[ignore = "slow: changes with the google provider"]
fn slow_faults_strike_the_operations_on_the_store() {
    let folder = change("", GOOGLE, &(GOOGLE.to_owned() + &topic("a", "jobs")));
    let under = |fault: &str| folder.run(&[&FOLDERS[..], &["--fault", fault]].concat());
    // The topic is made, and the state never hears of it.
    for fault in ["interrupt", "lost-reply"] {
        under(fault).exits(1).says("already exists");
    }
    under("throttle").exits(0);
}

#[test]
#[ignore = "slow: changes with the google provider"]
fn slow_what_cannot_be_told_is_inconclusive() {
    let mut judge = Judge::start();
    let grant = |label: &str, secret: &str| {
        let body = format!("secret_id = \"{secret}\"; role = \"roles/viewer\"; member = \"user:a@example.com\"");
        GOOGLE.to_owned() + &block(&format!("google_secret_manager_secret_iam_member.{label}"), &body)
    };
    let respelt = change("", &grant("old", "token"), &grant("new", "projects/orchard/secrets/token"));
    judge.expect(&respelt, "inconclusive", &["may be the same object"]);

    let guarded = block(
        "google_cloud_run_v2_job.a",
        "name = \"a\"; location = \"europe-west1\"; deletion_protection = var.guard; template {; template {; containers {; image = \"a\"; }; }; }",
    );
    let variable = format!("{GOOGLE}variable \"guard\" {{ type = bool }}\n");
    judge.expect(&change("", &(variable.clone() + &guarded), &variable), "inconclusive", &["deletion_protection"]);

    let rule = |name: &str| {
        let body = format!(
            "name = \"{name}\"; resource_group_name = \"rg\"; network_security_group_name = \"web\"; priority = var.{name}"
        ) + "; direction = \"Inbound\"; access = \"Allow\"; protocol = \"Tcp\"";
        format!("variable \"{name}\" {{ type = number }}\n")
            + &block(&format!("azurerm_network_security_rule.{name}"), &body)
    };
    judge.expect(&change("", &rule("a"), &(rule("a") + &rule("b"))), "inconclusive", &["ask for one value"]);
}

#[test]
#[ignore = "slow: every AWS case that needs no cluster"]
fn slow_the_store_agrees_with_the_emulator_or_says_that_it_cannot_tell() {
    let mut judge = Judge::start();
    judge.edit = |change| change.has_aws_on_the_store = true;
    // Each verdict is the one that the tests of the emulator hold the case to.
    for (name, on_the_emulator) in [
        ("attachment-rekeyed", "flaky"),
        ("attachment-rekeyed-fixed", "survives"),
        ("bucket-policy-readdressed", "flaky"),
        ("db-encrypted", "degraded"),
        ("group-replaced-in-use", "fails"),
        ("key-names-later-role", "fails"),
        ("log-group-made-by-function", "flaky"),
        ("notification-before-permission", "flaky"),
        ("permission-used-at-once", "flaky"),
        ("public-policy-before-unblock", "flaky"),
        ("rule-priority-handed-over", "flaky"),
    ] {
        let verdict = judge.change(&case(name)).verdict.to_string();
        let must_tell = name.starts_with("attachment") || name == "bucket-policy-readdressed";
        assert!(verdict == on_the_emulator || verdict == "inconclusive" && !must_tell, "{name}: {verdict}");
    }
    let settings = block("aws_s3_bucket_policy.a", "bucket = \"site\"; policy = \"{}\"")
        + &block("aws_s3_bucket_versioning.a", "bucket = \"site\"; versioning_configuration { status = \"Enabled\" }");
    judge.expect(&change("", "provider \"aws\" { region = \"eu-west-1\" }\n", &settings), "survives", &[]);
}

#[test]
#[ignore = "slow: changes with the azurerm provider"]
fn slow_what_only_an_older_provider_allows_stops_no_race() {
    let mut judge = Judge::start();
    let output = "output \"key\" {\nvalue = azurerm_log_analytics_workspace.logs.primary_shared_key\n}\n";
    let root = |version: &str, label: &str, team: &str| {
        let ignoring =
            "lifecycle {; ignore_changes = [; retired, # Gone since 4.0.; tags[\"team\"],; other.inner; ]; }";
        let workspace = format!(
            "name = \"logs\"; resource_group_name = \"rg\"; location = \"westeurope\"; tags = {{ team = \"{team}\" }}"
        );
        format!("terraform {{\nrequired_providers {{\nazurerm = {{ version = \"{version}\" }}\n}}\n}}\n")
            + "provider \"azurerm\" {\nfeatures {}\n}\n"
            + &block("azurerm_log_analytics_workspace.logs", &format!("{workspace}; {ignoring}"))
            + &block(&format!("azurerm_resource_group.{label}"), "name = \"web\"; location = \"westeurope\"")
    };
    let (before, after) = (root("~> 2.0", "old", "a") + output, root("~> 2.0", "new", "b") + output);
    let row = judge.expect(&change("", &before, &after), "flaky", &[]);
    // The entry for the tag has stayed in the list, so the workspace is not updated.
    assert_eq!(row.raced.unwrap().operations.len(), 2);
    // An entry that the change itself adds may be a slip, which only the user's own provider can tell.
    let unknown = ["ignore_changes, which cannot be evaluated here"];
    judge.expect(&change("", "", &root("~> 4.0", "new", "b")), "inconclusive", &unknown);
    // An output that the change adds has never been applied, so its error stands.
    let unchanged = root("~> 4.0", "old", "a");
    let (_, judgement) = judge.judge(&change("", &unchanged, &(unchanged.clone() + output)));
    assert!(judgement.error.unwrap().to_string().contains("Output refers to sensitive values"));
}

#[test]
#[ignore = "slow: changes with the azurerm provider"]
fn slow_a_module_can_take_an_azure_id_apart() {
    let placed = "resource_group_name = azurerm_resource_group.a.name";
    let network = format!("name = \"net\"; {placed}; location = \"westeurope\"; address_space = [\"10.0.0.0/16\"]");
    let subnet = format!(
        "name = \"pods\"; {placed}; virtual_network_name = azurerm_virtual_network.a.name; address_prefixes = [\"10.0.0.0/24\"]"
    );
    let mut root = "provider \"azurerm\" {\nfeatures {}\n}\n".to_owned()
        + &block("azurerm_resource_group.a", "name = \"web\"; location = \"westeurope\"")
        + &block("azurerm_virtual_network.a", &network)
        + &block("azurerm_subnet.a", &subnet);
    let below = "/providers/Microsoft.Network/virtualNetworks/net";
    for (name, rest) in
        [("resource_group", ""), ("virtual_network", below), ("subnet", &format!("{below}/subnets/pods"))]
    {
        let pattern = format!("^/subscriptions/[^/]+/resourceGroups/web{rest}$");
        root +=
            &block(&format!("terraform_data.{name}"), &format!("input = regex(\"{pattern}\", azurerm_{name}.a.id)"));
    }
    let row = Judge::start().expect(&change("", "", &root), "survives", &[]);
    assert!(!row.caveats.iter().any(|caveat| caveat.contains("cannot be evaluated")), "{:?}", row.caveats);
}

#[test]
#[ignore = "slow: changes with two versions of the azurerm provider"]
fn slow_a_new_resource_can_do_without_a_newer_switch_but_not_without_a_misspelt_one() {
    let mut judge = Judge::start();
    let root = |more: &str| {
        let account = "name = \"logs\"; resource_group_name = \"rg\"; location = \"westeurope\"; account_tier = \"Standard\"; account_replication_type = \"LRS\"";
        "terraform {\nrequired_providers {\nazurerm = { version = \"3.62.1\" }\n}\n}\nprovider \"azurerm\" {\nfeatures {}\n}\n".to_owned()
            + &block("azurerm_storage_account.a", &format!("{account}; {more}"))
    };
    let newer = root("local_user_enabled = false; lifecycle {; ignore_changes = [dns_endpoint_type]; }");
    judge.expect(&change("", "", &newer), "survives", &["can do without", "local_user_enabled"]);
    for (before, after) in [
        (String::new(), root("local_user_enbled = false")),
        // A text may name another object, and in an object that is there, any argument may force a replacement.
        (String::new(), root("dns_endpoint_type = \"Standard\"")),
        (root(""), root("local_user_enabled = false")),
    ] {
        judge.expect(&change("", &before, &after), "inconclusive", &["which cannot be evaluated here"]);
    }
}
