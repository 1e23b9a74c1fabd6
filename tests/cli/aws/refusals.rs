//! What AWS refuses and the emulator alone would accept. Each kind of rule has its races here, and their mended twins.

use super::{aws, network};
use crate::hcl::{FOLDERS, case, change};
use crate::in_process::Judge;

#[test]
#[ignore = "slow: two changes with the aws provider"]
fn slow_what_is_in_use_cannot_be_deleted_and_an_unknown_use_is_inconclusive() {
    let mut judge = Judge::start();
    let rule = "name = \"db\"; vpc_id = aws_vpc.main.id; \
        ingress {; from_port = 1; to_port = 1; protocol = \"tcp\"; security_groups = [aws_security_group.web.id]; }";
    let before = network() + &aws("security_group.db", rule);
    let after = before.replace("name = \"web\"", "name = \"site\"");
    judge.expect(&change("", &before, &after), "fails", &["DependencyViolation", "a rule of another group names"]);

    let before = aws("cloudwatch_event_bus.a", "name = \"old\"")
        + &aws("sns_topic.a", "name = \"a\"; display_name = aws_cloudwatch_event_bus.a.arn");
    let words = ["unknown-use", "aws_cloudwatch_event_bus.a can be destroyed while aws_sns_topic.a names it"];
    judge.expect(&change("", &before, &before.replace("old", "new")), "inconclusive", &words);
}

#[test]
#[ignore = "slow: two changes with the aws provider"]
fn slow_a_service_needs_its_role_s_policies_and_a_race_that_retries_win_survives() {
    let (folder, one_slot) = (case("function-before-its-policy"), [&FOLDERS[..], &["--parallelism", "1"]].concat());
    let mut judge = Judge::start();
    assert!(judge.expect(&folder, "survives", &[]).orders > 1);

    // A policy that stays is enough, though nothing in the change depends on it.
    let kept = aws(
        "iam_role_policy_attachment.kept",
        "role = aws_iam_role.resizer.name; policy_arn = \"arn:aws:iam::aws:policy/AmazonEC2FullAccess\"",
    );
    for side in ["before/main.tf", "after/main.tf"] {
        folder.write(side, folder.read(side) + &kept);
    }
    folder.run(&one_slot).exits(0);
}

#[test]
#[ignore = "slow: three changes with the aws provider"]
fn slow_a_new_policy_takes_up_to_twenty_seconds_and_only_a_sleep_after_it_outlasts_that() {
    let (mut judge, folder) = (Judge::start(), case("permission-used-at-once-fixed"));
    let sleeping = folder.read("after/main.tf");
    judge.expect(&folder, "survives", &[]);
    folder.write("after/main.tf", sleeping.replace("30s\"", "10s\""));
    judge.expect(&folder, "flaky", &["AccessDeniedException", "the spread of a write to IAM takes over 10s"]);
    let beside = sleeping.replace("[aws_iam_role_policy.logs]", "[]");
    folder
        .write("after/main.tf", beside.replace("[time_sleep.spread]", "[time_sleep.spread, aws_iam_role_policy.logs]"));
    judge.expect(&folder, "flaky", &["put a `time_sleep` of 30s between them"]);
}

#[test]
#[ignore = "slow: a large change with each of two aws providers"]
fn slow_the_providers_outlast_every_refusal_that_the_tables_take_for_retried() {
    for version in ["6", "5"] {
        let folder = case("new-role-used-at-once");
        folder.write("after/main.tf", folder.read("after/main.tf").replace("~> 6", &format!("~> {version}")));
        let ran = folder.run(&["change", "--after", "after", "--search", "random", "--trials", "1", "--seed", "1"]);
        let ran = ran.exits(0).to_string();
        assert!(!ran.contains("(modelled)"), "{ran}");
    }
}

#[test]
#[ignore = "slow: the search for two fixes"]
fn slow_no_fix_applies_a_resource_before_what_it_needs() {
    let fixing = [&FOLDERS[..], &["--fix"]].concat();
    let ran = case("pod-before-identity").run(&fixing).exits(1).to_string();
    assert!(!ran.contains("'-target=kubernetes_deployment_v1.exporter'"), "{ran}");
    let offered = "Fix, which survives (1 order): `create_before_destroy` in aws_db_parameter_group.orders";
    case("parameter-group-in-use").run(&fixing).exits(1).says(offered);
}

#[test]
#[ignore = "slow: three changes with the aws provider"]
fn slow_a_denial_grants_nothing_and_a_slow_database_is_in_no_hurry_for_its_log_group() {
    let policy = |more: &str| {
        let denial = "{ Effect = \"Deny\", Principal = \"*\", Action = \"s3:*\", Resource = \"*\" }";
        let document = format!("jsonencode({{ Version = \"2012-10-17\", Statement = [{denial}{more}] }})");
        aws("s3_bucket.a", "bucket = \"audit\"")
            + &aws("s3_bucket_policy.a", &format!("bucket = aws_s3_bucket.a.id; policy = {document}"))
    };
    let grant = ", { Effect = \"Allow\", Principal = { Service = \"cloudtrail.amazonaws.com\" }, Action = \"s3:*\", Resource = \"*\" }";
    let trail = aws("cloudtrail.a", "name = \"audit\"; s3_bucket_name = aws_s3_bucket.a.id");
    let mut judge = Judge::start();
    judge.expect(
        &change("", &policy(""), &(policy(grant) + &trail)),
        "flaky",
        &["InsufficientS3BucketPolicyException"],
    );

    let database = "identifier = \"orders\"; engine = \"postgres\"; instance_class = \"db.t4g.micro\"; allocated_storage = 20; \
        username = \"shop\"; password = \"made-up-for-a-test\"; enabled_cloudwatch_logs_exports = [\"postgresql\"]";
    let with_group = |database_name: &str| {
        aws("db_instance.a", database)
            + &aws("cloudwatch_log_group.a", &format!("name = \"/aws/rds/instance/{database_name}/postgresql\""))
    };
    judge.expect(&change("", "", &with_group("orders")), "survives", &[]);
    judge.expect(&change("", "", &with_group("${aws_db_instance.a.identifier}")), "fails", &["RDS makes a log group"]);
}

#[test]
#[ignore = "slow: six changes with the aws provider"]
fn slow_a_mount_target_a_recorder_and_a_right_to_log_must_come_first() {
    let mut judge = Judge::start();
    // `user` is a resource's address and body, and nothing orders it after `first`.
    let mut races = |before: &str, needed: &str, first: &str, user: (&str, &str), code: &str| {
        let with = |edge: &str| {
            change("", before, &(before.to_owned() + needed + &aws(user.0, &format!("{}; {edge}", user.1))))
        };
        judge.expect(&with(""), "flaky", &[code]);
        judge.expect(&with(&format!("depends_on = [{first}]")), "survives", &[]);
    };
    let role = "arn:aws:iam::123456789012:role/service";

    let files = network()
        + &aws("subnet.a", "vpc_id = aws_vpc.main.id; cidr_block = \"10.0.0.0/24\"")
        + &aws("efs_file_system.a", "")
        + &aws("efs_access_point.a", "file_system_id = aws_efs_file_system.a.id");
    let target = aws("efs_mount_target.a", "file_system_id = aws_efs_file_system.a.id; subnet_id = aws_subnet.a.id");
    let function = format!(
        "function_name = \"a\"; role = \"{role}\"; package_type = \"Image\"; image_uri = \"example.invalid/a:1\"; \
        vpc_config {{; subnet_ids = [aws_subnet.a.id]; security_group_ids = [aws_security_group.web.id]; }}; \
        file_system_config {{; arn = aws_efs_access_point.a.arn; local_mount_path = \"/mnt/a\"; }}"
    );
    races(&files, &target, "aws_efs_mount_target.a", ("lambda_function.a", &function), "available life cycle state");

    let recorder = aws("config_configuration_recorder.a", &format!("role_arn = \"{role}\""));
    let rule = "name = \"a\"; source {; owner = \"AWS\"; source_identifier = \"S3_BUCKET_VERSIONING_ENABLED\"; }";
    let code = "NoAvailableConfigurationRecorderException";
    races("", &recorder, "aws_config_configuration_recorder.a", ("config_config_rule.a", rule), code);

    let machine_role = aws(
        "iam_role.a",
        "name = \"machine\"; assume_role_policy = jsonencode({ Version = \"2012-10-17\", \
        Statement = [{ Effect = \"Allow\", Action = \"sts:AssumeRole\", Principal = { Service = \"states.amazonaws.com\" } }] })",
    ) + &aws("cloudwatch_log_group.a", "name = \"machine\"");
    let right = aws(
        "iam_role_policy.a",
        "role = aws_iam_role.a.name; policy = jsonencode({ Version = \"2012-10-17\", \
        Statement = [{ Effect = \"Allow\", Action = \"logs:*\", Resource = \"*\" }] })",
    );
    let machine = "name = \"a\"; role_arn = aws_iam_role.a.arn; \
        definition = jsonencode({ StartAt = \"End\", States = { End = { Type = \"Succeed\" } } }); \
        logging_configuration {; level = \"ALL\"; log_destination = \"${aws_cloudwatch_log_group.a.arn}:*\"; }";
    // The provider retries this refusal, so only a right that waits for the state machine comes too late.
    let after = machine_role.clone() + &aws("sfn_state_machine.a", machine) + &right;
    assert!(judge.expect(&change("", &machine_role, &after), "survives", &[]).orders > 1);
    let late = after
        .replace("role = aws_iam_role.a.name", "role = aws_iam_role.a.name\ndepends_on = [aws_sfn_state_machine.a]");
    judge.expect(&change("", &machine_role, &late), "fails", &["the Log Destination"]);
}

#[test]
#[ignore = "slow: three changes with the aws provider"]
fn slow_a_bucket_s_policy_may_not_cover_another_bucket() {
    let before = aws("s3_bucket.old", "bucket = \"reports\"");
    let covering = |arn: &str| {
        let denial = format!(
            "{{ Effect = \"Deny\", Principal = \"*\", Action = \"s3:DeleteObject\", Resource = [\"{arn}/*\"] }}"
        );
        let policy = format!("jsonencode({{ Version = \"2012-10-17\", Statement = [{denial}] }})");
        let added = aws("s3_bucket.new", "bucket = \"reports-eu\"")
            + &aws("s3_bucket_policy.new", &format!("bucket = aws_s3_bucket.new.id; policy = {policy}"));
        change("", &before, &(before.clone() + &added))
    };
    let (mut judge, words) = (Judge::start(), ["Policy has invalid resource", "the policy names aws_s3_bucket.old"]);
    judge.expect(&covering("${aws_s3_bucket.old.arn}"), "fails", &words);
    judge.expect(&covering("arn:aws:s3:::reports"), "fails", &words);
    judge.expect(&covering("${aws_s3_bucket.new.arn}"), "survives", &[]);
}
