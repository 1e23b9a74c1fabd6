//! Races within AWS.

use super::{aws, network, renaming};
use crate::hcl::{case, change};
use crate::in_process::Judge;

#[test]
#[ignore = "slow: three changes with the aws provider"]
fn slow_a_role_s_calls_meet_its_policies_as_they_are_at_that_step() {
    let (mut judge, folder) = (Judge::start(), case("iam-attachment-renamed"));
    judge.expect(&folder, "flaky", &["no identity-based policy allows the logs:DescribeLogGroups action"]);

    // With the right to read left in place, only the create can come too late.
    let reading = aws(
        "iam_role_policy.read",
        "role = aws_iam_role.deployer.name; policy = jsonencode({ Version = \"2012-10-17\", \
        Statement = [{ Effect = \"Allow\", Action = [\"logs:Describe*\", \"logs:List*\"], Resource = \"*\" }] })",
    );
    let before = folder.read("before/main.tf") + &reading;
    let granted = before.find("resource \"aws_iam_role_policy_attachment\"").unwrap();
    let after = before[..granted].to_owned()
        + &reading
        + &aws("cloudwatch_log_group.app", "provider = aws.deployer; name = \"app\"");
    let words = ["no policy of the role deployer allows logs:CreateLogGroup"];
    judge.expect(&change("", &before, &after), "flaky", &words);

    // Whether a condition holds cannot be told, so a call that races with its policy is not vouched for.
    let with_condition = |side| {
        folder.read(side).replace(
            "Resource = \"*\"",
            "Resource = \"*\", Condition = { Bool = { \"aws:SecureTransport\" = \"true\" } }",
        )
    };
    let moved = "moved {\nfrom = aws_iam_role_policy_attachment.old\nto = aws_iam_role_policy_attachment.new\n}\n";
    folder.write("after/main.tf", with_condition("after/main.tf") + moved);
    judge.expect(&folder, "inconclusive", &["the role deployer calls logs:CreateLogGroup while its policies change"]);
}

#[test]
#[ignore = "slow: changes on four services"]
fn slow_a_renamed_resource_races_on_any_service_and_protocol() {
    let alarm = "alarm_name = \"cpu\"; comparison_operator = \"LessThanThreshold\"; evaluation_periods = 1; \
        metric_name = \"m\"; namespace = \"n\"; period = 60; statistic = \"Sum\"";
    let rule = "type = \"ingress\"; from_port = 443; to_port = 443; protocol = \"tcp\"; cidr_blocks = [\"10.0.0.0/8\"]; \
        security_group_id = aws_security_group.web.id";
    let parts = [
        aws("cloudwatch_metric_alarm.it", alarm),
        aws("s3_bucket_public_access_block.it", "bucket = \"assets\"; block_public_acls = true"),
        aws("ssm_parameter.it", "name = \"/app/url\"; type = \"String\"; value = \"a-secret-value\""),
        aws("security_group_rule.it", rule),
    ];
    let row = Judge::start().expect(&renaming(&network(), &parts.concat()), "flaky", &[]);
    assert_eq!(row.groups.as_ref().map(|groups| groups.count), Some(4), "{row:?}");
    assert!(!format!("{row:?}").contains("a-secret-value"));
}

#[test]
#[ignore = "slow: a change with the aws provider"]
fn slow_many_parts_of_one_object_add_no_orders() {
    let rule = "count = 6; type = \"ingress\"; from_port = 80 + count.index; to_port = 90; protocol = \"tcp\"; self = true; \
        security_group_id = aws_security_group.web.id";
    let subnet = "count = 4; vpc_id = aws_vpc.main.id; cidr_block = \"10.0.${count.index}.0/24\"";
    let attachment = "for_each = toset([\"ReadOnlyAccess\", \"SecurityAudit\", \"IAMReadOnlyAccess\"]); role = \"worker\"; \
        policy_arn = \"arn:aws:iam::aws:policy/${each.key}\"";
    let after = network()
        + &aws("security_group_rule.a", rule)
        + &aws("subnet.a", subnet)
        + &aws("iam_role_policy_attachment.a", attachment);
    assert_eq!(Judge::start().expect(&change("", "", &after), "survives", &[]).orders, 1);
}

#[test]
#[ignore = "slow: two changes with the aws provider"]
fn slow_what_aws_refuses_is_refused_and_a_retry_waits_for_its_turn() {
    let policy = aws(
        "iam_policy.a",
        "name = \"a\"; policy = jsonencode({ Version = \"2012-10-17\", Statement = [{ Effect = \"Allow\", Action = \"s3:*\", Resource = \"*\" }] })",
    );
    let attachment =
        aws("iam_role_policy_attachment.a", "role = \"worker\"; policy_arn = \"arn:aws:iam::123456789012:policy/a\"");
    let (mut judge, nothing) = (Judge::start(), "provider \"aws\" {}\n");
    judge.expect(&change("", &(policy + &attachment), nothing), "flaky", &["DeleteConflict", "depends_on"]);

    // The provider tries the deletion again until the interface has let go of the group.
    let interface = |groups: &str| {
        aws("subnet.a", "vpc_id = aws_vpc.main.id; cidr_block = \"10.0.0.0/24\"")
            + &aws("network_interface.a", &format!("subnet_id = aws_subnet.a.id; security_groups = [{groups}]"))
    };
    let before =
        network() + &aws("security_group.old", "vpc_id = aws_vpc.main.id") + &interface("aws_security_group.old.id");
    let folder = change("", &before, &(network() + &interface("aws_security_group.web.id")));
    judge.expect(&folder, "fails", &["a security group that a network interface has", "can only time out"]);
}

#[test]
#[ignore = "slow: a change with the aws provider"]
fn slow_a_loss_that_ignore_changes_hides_shows_between_the_orders() {
    let policy = "jsonencode({ Version = \"2012-10-17\", Statement = [{ Effect = \"Allow\", Principal = \"*\", Action = \"sns:Publish\", Resource = \"*\" }] })";
    let part = aws(
        "sns_topic_policy.it",
        &format!("arn = aws_sns_topic.a.arn; policy = {policy}; lifecycle {{ ignore_changes = [policy] }}"),
    );
    Judge::start().expect(
        &renaming(&aws("sns_topic.a", "name = \"a\""), &part),
        "flaky",
        &["every order ends the same"],
    );
}
