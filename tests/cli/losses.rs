//! A change that loses data exits 1, and one that only looks like it passes.

use crate::aws::aws;
use crate::hcl::{FOLDERS, case, change, named};
use crate::in_process::Judge;

const CHECK: [&str; 4] = ["check", "plan.json", "--graph", "plan.dot"];

fn bucket(label: &str, name: &str, location: &str) -> String {
    format!("resource \"google_storage_bucket\" \"{label}\" {{\nname = \"{name}\"\nlocation = \"{location}\"\n}}\n")
}

#[test]
fn a_loss_exits_1_until_its_id_is_accepted() {
    let folder = case("claim-renamed");
    folder.run(&FOLDERS).exits(1).says("DEGRADED").says("loses its data");
    let id = folder.report().rows()[0]["losses"][0]["id"].as_str().unwrap().to_owned();
    let accepting = [&FOLDERS[..], &["--strict", "--accept", &id, "--accept", "0123456789ab"]].concat();
    folder.run(&accepting).exits(0).says("Lost, and accepted:").says("0123456789ab names no loss");
    assert_eq!(folder.report().rows()[0]["losses"][0]["accepted"], true);
    for report in ["report.md", "index.html"] {
        assert!(folder.read(&format!("applyrace-report/{report}")).contains("Lost, and accepted"), "{report}");
    }
}

#[test]
fn a_rename_is_a_loss_with_any_provider_and_a_removal_is_only_listed() {
    let mut judge = Judge::start();
    let logs = bucket("logs", "logs", "EU");
    let renamed = change("", &logs, &bucket("archive", "archive", "EU"));
    assert!(judge.expect(&renamed, "degraded", &["storage bucket logs"]).loses_data());
    let removed = change("", &logs, &named("config_map.a", "a", ""));
    let row = judge.expect(&removed, "survives", &["deleted with its data: google_storage_bucket.logs"]);
    assert!(row.losses.is_empty());
}

#[test]
fn a_rename_of_an_unknown_type_has_no_verdict() {
    let store = |name: &str| format!("resource \"acme_store\" \"{name}\" {{\nname = \"{name}\"\nsize = 5\n}}\n");
    Judge::start().expect(&change("", &store("a"), &store("b")), "inconclusive", &["may-lose-data", "--accept"]);
}

#[test]
fn check_fails_the_plans_that_change_fails() {
    let folder = case("db-encrypted");
    folder.run(&CHECK).exits(1).says("error[data-lost]").says("aws_db_instance.orders");
    case("bucket-policy-readdressed").run(&CHECK).exits(1).says("aws_s3_bucket_policy");
}

#[test]
#[ignore = "slow: a change with the aws provider"]
fn slow_a_replacement_that_only_a_server_shows_is_a_loss() {
    let table = |key: &str| {
        let attribute = format!("attribute {{; name = \"{key}\"; type = \"S\"; }}");
        aws(
            "dynamodb_table.a",
            &format!("name = \"abc\"; billing_mode = \"PAY_PER_REQUEST\"; hash_key = \"{key}\"; {attribute}"),
        )
    };
    change("", &table("id"), &table("sku")).run(&FOLDERS).exits(1).says("DEGRADED").says("because of hash_key");
    // The topic comes back with the same ARN, but no plan knows that, so what is named after it is replaced.
    let logs = |run: u8| {
        format!("resource \"terraform_data\" \"run\" {{\ninput = {run}\n}}\n")
            + &aws("sns_topic.a", "name = \"a\"; lifecycle {; replace_triggered_by = [terraform_data.run]; }")
            + &aws("cloudwatch_log_group.a", "name = replace(aws_sns_topic.a.arn, \":\", \"-\")")
    };
    change("", &logs(1), &logs(2))
        .run(&FOLDERS)
        .exits(1)
        .says("aws_cloudwatch_log_group.a is replaced because of name");
}

#[test]
#[ignore = "slow: a change with the aws provider"]
fn slow_what_a_provider_computes_hides_no_rename() {
    let holders = [
        ("route53_zone", "name = \"NAME.test\""),
        ("efs_file_system", "creation_token = \"NAME\""),
        ("eip", "tags = { Name = \"NAME\" }"),
        ("sqs_queue", "name = \"NAME\""),
        ("secretsmanager_secret", "name = \"NAME\""),
        ("kinesis_stream", "name = \"NAME\"; shard_count = 1"),
        ("cognito_user_pool", "name = \"NAME\""),
        ("ebs_volume", "availability_zone = \"us-east-1a\"; size = 1; tags = { Name = \"NAME\" }"),
        (
            "db_instance",
            "identifier = \"NAME\"; engine = \"postgres\"; instance_class = \"db.t3.micro\"; allocated_storage = 5; username = \"app\"; manage_master_user_password = true; skip_final_snapshot = true",
        ),
        (
            "elasticache_cluster",
            "cluster_id = \"NAME\"; engine = \"redis\"; node_type = \"cache.t3.micro\"; num_cache_nodes = 1",
        ),
    ];
    let side = |name: &str| -> String {
        holders.iter().map(|(kind, body)| aws(&format!("{kind}.{name}"), &body.replace("NAME", name))).collect()
    };
    let folder = change("", &side("orders"), &side("sales"));
    folder.run(&[&FOLDERS[..], &["--trials", "1"]].concat()).exits(1);
    let report = folder.report();
    let lost = report.rows()[0]["losses"].to_string();
    for (kind, _) in holders {
        assert!(lost.contains(&format!("aws_{kind}.sales is created in its place")), "{kind}: {lost}");
    }
}

#[test]
#[ignore = "slow: a change with the aws provider"]
fn slow_a_guarded_bucket_that_the_emulator_cannot_make_still_gets_a_verdict() {
    let logging = "logging {; target_bucket = \"logs\"; }";
    let bucket = aws("s3_bucket.a", &format!("bucket = \"logs\"; {logging}; lifecycle {{; prevent_destroy = true; }}"));
    let user = aws("ssm_parameter.a", "name = \"a\"; type = \"String\"; value = aws_s3_bucket.a.arn");
    change("", &bucket, &(bucket.clone() + &user)).run(&FOLDERS).exits(0).says("SURVIVES");
}
