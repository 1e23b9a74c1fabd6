//! What the account starts with, and what the emulator lacks.

use super::{aws, renaming};
use crate::hcl::change;
use crate::in_process::Judge;

#[test]
#[ignore = "slow: two runs with the aws provider"]
fn slow_a_data_source_that_finds_nothing_is_named_and_a_seed_gives_it_something() {
    let vpc = "data \"aws_vpc\" \"shared\" {\ntags = { Name = \"shared\" }\n}\n";
    let folder = change("", "", &(vpc.to_owned() + &aws("security_group.a", "vpc_id = data.aws_vpc.shared.id")));
    folder.run(&["change", "--after", "after"]).exits(2).says("data.aws_vpc.shared").says("--seed-from");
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
fn slow_what_the_emulator_lacks_is_inconclusive_and_hides_no_race_beside_it() {
    let (mut judge, lacking) = (Judge::start(), aws("accessanalyzer_analyzer.a", "analyzer_name = \"a\""));
    judge.expect(
        &change("", "", &lacking),
        "inconclusive",
        &["aws_accessanalyzer_analyzer.a was not judged", "CreateAnalyzer"],
    );
    let row = judge.expect(&renaming(&lacking, &aws("sns_topic.it", "name = \"a\"")), "flaky", &["was not judged"]);
    assert!(!format!("{:?}", row.explanation).contains("accessanalyzer_analyzer.a: "), "{row:?}");
}
