//! What makes a race in AWS quick must leave its result as it is.

use applyrace_programs::Programs;
use applyrace_reports::Row;

use super::{aws, network, renaming};
use crate::common::Folder;
use crate::hcl::{FOLDERS, change};
use crate::in_process::Judge;

const VERSION_5: &str =
    "terraform {\nrequired_providers {\naws = { source = \"hashicorp/aws\", version = \"~> 5.0\" }\n}\n}\n";

#[test]
fn each_root_of_a_review_finds_the_account_empty() {
    let repository = Folder::new();
    repository.write("README.md", "");
    repository.commit();
    for root in ["a", "b"] {
        repository.write(&format!("{root}/main.tf"), aws("cloudwatch_log_group.a", "name = \"shared\""));
    }
    repository.run(&["review", "--against", "main", "--jobs", "1"]).exits(0);
    for row in repository.report().rows() {
        assert_eq!(
            (&row["verdict"], &row["raced"]["operations"][0]["backend"]),
            (&"survives".into(), &"emulated".into())
        );
    }
    assert!(repository.leftovers().is_empty());
}

#[test]
fn a_second_worker_has_the_same_ids_and_shares_the_trials() {
    let rule = "type = \"ingress\"; from_port = 1; to_port = 1; protocol = \"tcp\"; cidr_blocks = [\"10.0.0.0/8\"]";
    let rule = aws("security_group_rule.it", &format!("{rule}; security_group_id = aws_security_group.web.id"));
    let folder = renaming(&network(), &rule);
    folder.run(&[&FOLDERS[..], &["--jobs", "2", "--verbose"]].concat()).exits(1).says("FLAKY").says("is_admitted=true");
}

#[test]
fn the_waiters_of_an_older_provider_are_cut_short() {
    let folder = change("", VERSION_5, &(VERSION_5.to_owned() + &aws("sqs_queue.a", "name = \"jobs\"")));
    let ran = folder.run(&[&FOLDERS[..], &["--verbose"]].concat()).exits(0).says("aws_sqs_queue.a (emulated)");
    ran.says("a provider's waiters are cut short");
}

#[test]
#[ignore = "slow: waiters that sleep for minutes"]
fn slow_short_waiters_give_the_row_that_real_ones_do() {
    let folder = renaming(VERSION_5, &aws("sqs_queue.it", "name = \"jobs\""));
    let row = |programs: Programs| {
        let row = Row { seconds: 0.0, ..Judge::start_with(&programs.pinned_only()).change(&folder) };
        serde_json::to_value(row).unwrap()
    };
    assert_eq!(row(Programs::new()), row(Programs::new().with_real_waiters()));
}

#[test]
fn two_orders_that_end_alike_share_the_next_plan_and_two_that_do_not_have_their_own() {
    let plans = |folder: &Folder, exit| {
        let ran = folder.run(&[&FOLDERS[..], &["--verbose"]].concat()).exits(exit);
        ran.stderr.matches("the next plan is made").count()
    };
    let topics = aws("sns_topic.a", "name = \"a\"") + &aws("sns_topic.b", "name = \"b\"");
    let safe = change("", "", &topics);
    safe.write("before/main.tf", "locals {}\n");
    assert_eq!((plans(&safe, 0), &safe.report().rows()[0]["trials"]), (1, &2.into()));
    // The third is the plan after the second apply, which shows whether that mends the loss.
    assert_eq!(plans(&crate::hcl::case("attachment-rekeyed"), 1), 3);
}

/// The state is the same after both orders, and only the headers of a read, or a time in its answer, show the difference.
#[test]
#[ignore = "slow: two changes in AWS"]
fn slow_orders_that_differ_only_in_a_header_or_a_time_do_not_share_the_next_plan() {
    let bucket = aws("s3_bucket.a", "bucket = \"files\"") + &network();
    let object = |label: &str, more: &str| {
        aws(
            &format!("s3_object.{label}"),
            &format!("bucket = aws_s3_bucket.a.id; key = \"a\"; content = \"1\"; {more}"),
        )
    };
    let tag = |label: &str, day: u8| {
        let value = format!("value = \"2030-01-0{day}T00:00:00Z\"");
        aws(&format!("ec2_tag.{label}"), &format!("resource_id = aws_vpc.main.id; key = \"until\"; {value}"))
    };
    for writers in [object("a", "content_type = \"text/html\"") + &object("b", ""), tag("a", 1) + &tag("b", 2)] {
        let folder = change("", &bucket, &(bucket.clone() + &writers));
        let ran = folder.run(&[&FOLDERS[..], &["--verbose", "--search", "exhaustive"]].concat()).exits(1);
        assert!(ran.stderr.matches("the next plan is made").count() >= 2, "{ran}");
    }
}
