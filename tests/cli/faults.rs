//! `change --fault`: each has a change that it breaks, and a twin that survives it. Each failure is replayed.

use applyrace_scenarios::format::CommonFault;

use crate::hcl::{SHARED_MAP, change, config_map, entries, named};
use crate::in_process::Judge;

const TEAM_LABEL: &str = r#"
resource "kubernetes_labels" "team" {
  api_version = "v1"
  kind        = "Namespace"
  metadata { name = "default" }
  labels = { team = "a" }
}
"#;

#[test]
fn a_create_does_not_survive_an_interrupt_or_a_lost_reply_and_an_apply_does() {
    let mut judge = Judge::start();
    let (create, apply) =
        (change("", "", &config_map("a", "a", "1")), change(SHARED_MAP, "", &entries("a", "k = 1", "")));
    judge.edit = |change| change.faults = vec![CommonFault::Interrupt];
    judge.expect(&create, "flaky", &["an interrupt after the request", "already exists"]);
    assert_eq!(judge.expect(&apply, "survives", &[]).orders, 3);
    judge.edit = |change| change.faults = vec![CommonFault::LostReply];
    judge.expect(&create, "flaky", &["a lost reply", "already exists"]);
    assert_eq!(judge.expect(&apply, "survives", &[]).orders, 2);
}

#[test]
fn a_token_expires_unless_the_provider_renews_it() {
    let mut judge = Judge::start();
    judge.edit = |change| change.faults = vec![CommonFault::TokenExpiry];
    let signing_in =
        |how: &str| change("", "", &format!("provider \"kubernetes\" {{\n{how}\n}}\n{}", config_map("a", "a", "1")));
    judge.expect(&signing_in("token = \"from-the-plan\""), "flaky", &["401 Unauthorized"]);
    judge.expect(&signing_in("exec {\napi_version = \"v1\"\ncommand = \"aws\"\n}"), "survives", &[]);
}

#[test]
#[ignore = "slow: each trial plans again"]
fn slow_a_throttled_destroy_of_labels_reports_success_and_one_of_an_object_is_run_again() {
    let mut judge = Judge::start();
    judge.edit = |change| change.faults = vec![CommonFault::Throttle];
    judge.expect(&change("", TEAM_LABEL, "\n"), "flaky", &["\"silent\": true", "metadata.labels.team is \\\"a\\\""]);
    assert!(judge.expect(&change("", &config_map("a", "a", "1"), "\n"), "survives", &[]).orders > 1);
}

#[test]
#[ignore = "slow: each trial plans for two pipelines"]
fn slow_a_second_writer_undoes_an_update_unless_it_ignores_the_field() {
    let mut judge = Judge::start();
    judge.edit = |change| change.faults = vec![CommonFault::SecondWriter];
    let (before, after) = (config_map("a", "a", "1"), config_map("a", "a", "2"));
    judge.expect(&change("", &before, &after), "flaky", &["second writer: update kubernetes_config_map_v1.a"]);
    let ignoring = before.replace("data =", "lifecycle { ignore_changes = [data] }\ndata =");
    assert!(judge.expect(&change("", &ignoring, &after), "survives", &[]).orders > 1);
    let refusal = judge.judge(&change("", "", &after)).1.error.unwrap();
    assert!(refusal.is_input() && refusal.to_string().contains("--before"), "{refusal}");
}

#[test]
#[ignore = "slow: each trial plans again"]
fn slow_an_interrupt_is_tried_with_the_state_saved_and_with_it_lost() {
    let mut judge = Judge::start();
    judge.edit = |change| change.faults = vec![CommonFault::Interrupt];
    // Before and after each of two writes; and at the second, with the first saved or not.
    let first = entries("first", "a = 1", "field_manager = \"first\"");
    let second = entries("second", "b = 1", "depends_on = [kubernetes_config_map_v1_data.first]");
    assert_eq!(judge.expect(&change(SHARED_MAP, "", &(first + &second)), "survives", &[]).orders, 7);
    // With the state lost, the rerun makes up another name, and the first entry stays.
    let random = "resource \"random_id\" \"r\" { byte_length = 4 }\n".to_owned();
    let body = "data = { (random_id.r.hex) = \"1\" }\nfield_manager = random_id.r.hex";
    let orphaning = change(SHARED_MAP, "", &(random + &named("config_map_v1_data.a", "shared", body)));
    judge.expect(&orphaning, "flaky", &["has not saved its state"]);
}

#[test]
#[ignore = "slow: starts the AWS emulator"]
fn slow_the_aws_provider_sends_a_call_again_whose_reply_is_lost() {
    let mut judge = Judge::start();
    judge.edit = |change| change.faults = vec![CommonFault::LostReply];
    let user = change("", "", "resource \"aws_iam_user\" \"a\" { name = \"a\" }\n");
    judge.expect(&user, "flaky", &["EntityAlreadyExists"]);
    let policy = "resource \"aws_iam_role_policy_attachment\" \"a\" {\nrole = \"worker\"\npolicy_arn = \"arn:aws:iam::aws:policy/ReadOnlyAccess\"\n}\n";
    assert_eq!(judge.expect(&change("", "", policy), "survives", &[]).orders, 2);
}
