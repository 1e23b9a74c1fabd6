//! What the account starts with, and what the emulator lacks.

use super::{aws, network, renaming};
use crate::hcl::change;
use crate::in_process::Judge;

#[test]
#[ignore = "slow: two runs with the aws provider"]
fn slow_a_data_source_that_finds_nothing_is_named_and_a_seed_gives_it_something() {
    let vpc = "data \"aws_vpc\" \"shared\" {\ntags = { Name = \"shared\" }\n}\n";
    let folder = change("", "", &(vpc.to_owned() + &aws("security_group.a", "vpc_id = data.aws_vpc.shared.id")));
    folder.run(&["change", "--after", "after"]).exits(0).says("data.aws_vpc.shared").says("--seed-from");
    folder.write("seed/main.tf", aws("vpc.a", "cidr_block = \"10.0.0.0/16\"; tags = { Name = \"shared\" }"));
    let ran = folder.run(&["change", "--after", "after", "--seed-from", "seed"]).exits(0);
    assert!(!ran.stdout.contains("supplied"), "{ran}");
}

#[test]
#[ignore = "slow: a change with the aws provider"]
fn slow_what_the_change_makes_is_never_supplied() {
    let trust = "jsonencode({ Statement = [{ Effect = \"Allow\", Action = \"sts:AssumeRole\", Principal = { Service = \"ec2.amazonaws.com\" } }] })";
    let after = aws("iam_role.a", &format!("name = \"worker\"; assume_role_policy = {trust}"))
        + &aws(
            "iam_role_policy_attachment.a",
            "role = \"worker\"; policy_arn = \"arn:aws:iam::aws:policy/ReadOnlyAccess\"",
        );
    Judge::start().expect(&change("", "", &after), "flaky", &["NoSuchEntity", "add `depends_on = [aws_iam_role.a]`"]);
}

#[test]
#[ignore = "slow: two changes with the aws provider"]
fn slow_what_the_emulator_lacks_is_modelled_and_hides_no_race_beside_it() {
    let (mut judge, lacking) = (Judge::start(), aws("accessanalyzer_analyzer.a", "analyzer_name = \"a\""));
    judge.expect(&change("", "", &lacking), "survives", &["no server saw aws_accessanalyzer_analyzer.a"]);
    let row = judge.expect(&renaming(&lacking, &aws("sns_topic.it", "name = \"a\"")), "flaky", &[]);
    assert!(!format!("{:?}", row.explanation).contains("accessanalyzer_analyzer.a: "), "{row:?}");
}

#[test]
#[ignore = "slow: five changes with the aws provider"]
fn slow_the_emulator_s_own_slips_give_no_verdict_of_their_own() {
    let mut judge = Judge::start();
    let acl = aws("s3_bucket.a", "bucket = \"a-b-c\"")
        + &aws("s3_bucket_acl.a", "bucket = aws_s3_bucket.a.id; acl = \"private\"");
    judge.expect(&change("", "", &acl), "survives", &[]);

    let policy = "jsonencode({ Version = \"2012-10-17\", Statement = [{ Effect = \"Allow\", Principal = \"*\", Action = \"sqs:SendMessage\" }] })";
    let allowed = "jsonencode({ redrivePermission = \"denyAll\" })";
    let queue = aws("sqs_queue.a", "name = \"a\"")
        + &aws("sqs_queue_policy.a", &format!("queue_url = aws_sqs_queue.a.url; policy = {policy}"))
        + &aws(
            "sqs_queue_redrive_allow_policy.a",
            &format!("queue_url = aws_sqs_queue.a.url; redrive_allow_policy = {allowed}"),
        );
    judge.expect(&change("", "", &queue), "survives", &[]);

    let rule = "type = \"egress\"; protocol = \"-1\"; from_port = 0; to_port = 0; ipv6_cidr_blocks = [\"::/0\"]";
    let rule = aws("security_group_rule.it", &format!("{rule}; security_group_id = aws_security_group.web.id"));
    judge.expect(&renaming(&network(), &rule), "flaky", &["Duplicate"]);

    // The create must be refused while the old record is there, whatever its TTL, and not because of a later name.
    let record = |label: &str, name: &str, ttl: u32| {
        let body = format!(
            "zone_id = aws_route53_zone.a.id; name = \"{name}\"; type = \"A\"; ttl = {ttl}; records = [\"192.0.2.1\"]"
        );
        aws(&format!("route53_record.{label}"), &body)
    };
    let zone = aws("route53_zone.a", "name = \"example.org\"") + &record("later", "z", 60);
    for ttl in [60, 300] {
        let sides = [record("old", "a", 60), record("new", "a", ttl)].map(|record| zone.clone() + &record);
        judge.expect(&change("", &sides[0], &sides[1]), "flaky", &["already exists"]);
    }
}

#[test]
fn a_bucket_with_dots_in_its_name_and_a_listener_with_a_given_certificate_are_emulated() {
    let listener = "load_balancer_arn = aws_lb.a.arn; port = 443; protocol = \"HTTPS\"; \
        certificate_arn = \"arn:aws:acm:us-east-1:123456789012:certificate/11111111-2222-3333-4444-555555555555\"; \
        default_action {; type = \"fixed-response\"; fixed_response {; content_type = \"text/plain\"; status_code = 200; }; }";
    let after = aws("s3_bucket.a", "bucket = \"www.example.com\"")
        + &aws("lb.a", "name = \"shop\"; subnets = [\"subnet-0a\", \"subnet-0b\"]")
        + &aws("lb_listener.a", listener);
    let ran = change("", "", &after).run(&["change", "--after", "after"]).exits(0);
    ran.says("aws_s3_bucket.a (emulated)").says("aws_lb_listener.a (emulated)");
}
