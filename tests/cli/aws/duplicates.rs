//! What AWS allows only one of, though the emulator would make a second.

use super::{aws, renaming};
use crate::hcl::{FOLDERS, change};

fn record(label: &str, name: &str, more: &str) -> String {
    aws(
        &format!("route53_record.{label}"),
        &format!("zone_id = \"Z1\"; name = \"{name}.example.org\"; ttl = 60; {more}"),
    )
}

const ADDRESS: &str = "type = \"A\"; records = [\"192.0.2.1\"]";
const WEIGHTED: &str =
    "type = \"A\"; records = [\"192.0.2.1\"]; set_identifier = \"blue\"; weighted_routing_policy { weight = 1 }";

#[test]
fn a_record_is_in_the_way_of_a_cname_and_of_a_weighted_record() {
    for (rival, said) in
        [("type = \"CNAME\"; records = [\"example.net\"]", "with the A record"), (WEIGHTED, "with one of")]
    {
        let folder = change("", &record("old", "a", ADDRESS), &record("new", "a", rival));
        folder.run(&FOLDERS).exits(1).says("Tried all 2 orders. 1 of those tried ends wrong").says(said);
    }
}

#[test]
fn a_record_leaves_another_type_and_another_name_alone() {
    let (kept, text) = (record("kept", "c", WEIGHTED), "type = \"TXT\"; records = [\"a\"]");
    let before = record("address", "a", ADDRESS) + &record("weighted", "b", WEIGHTED) + &kept;
    let whole_root = [&FOLDERS[..], &["--whole-root"]].concat();
    change("", &before, &(record("text", "a", text) + &kept)).run(&whole_root).exits(0).says("(emulated)");
}

#[test]
fn a_duplicate_that_the_emulator_allows_is_inconclusive_unless_aws_allows_it_too() {
    let api = aws("api_gateway_rest_api.it", "name = \"shop\"");
    renaming("", &api).run(&FOLDERS).exits(0);
    let validator = "rest_api_id = aws_api_gateway_rest_api.it.id; name = \"orders\"";
    let folder = renaming(&api, &aws("api_gateway_request_validator.it", validator));
    folder
        .run(&FOLDERS)
        .exits(3)
        .says("the emulator makes aws_api_gateway_request_validator.new while the same object of");
    folder.write("after/main.tf", folder.read("after/main.tf").replace("orders", "baskets"));
    folder.run(&FOLDERS).exits(0);
}

#[test]
#[ignore = "slow: six changes with the aws provider"]
fn slow_a_duplicate_that_aws_refuses_or_merges_is_a_race() {
    let network = aws("vpc.a", "cidr_block = \"10.0.0.0/16\"");
    let balancer = network.clone()
        + &aws(
            "subnet.a",
            "count = 2; vpc_id = aws_vpc.a.id; cidr_block = \"10.0.${count.index}.0/24\"; availability_zone = \"us-east-1${[\"a\", \"b\"][count.index]}\"",
        )
        + &aws("lb.a", "name = \"shop\"; subnets = aws_subnet.a[*].id");
    let listener = "load_balancer_arn = aws_lb.a.arn; port = 80; \
        default_action {; type = \"fixed-response\"; fixed_response {; content_type = \"text/plain\"; status_code = 200; }; }";
    let function = "function_name = \"shop\"; role = \"arn:aws:iam::123456789012:role/shop\"; package_type = \"Image\"; \
        image_uri = \"images.example/shop:1\"";
    let permission = "statement_id = \"events\"; function_name = aws_lambda_function.a.function_name; \
        action = \"lambda:InvokeFunction\"; principal = \"sns.amazonaws.com\"";
    let filter = "name = \"errors\"; pattern = \"ERROR\"; log_group_name = \"shop\"; \
        metric_transformation {; name = \"errors\"; namespace = \"shop\"; value = 1; }";
    let control = "name = \"shop\"; origin_access_control_origin_type = \"s3\"; signing_behavior = \"always\"; signing_protocol = \"sigv4\"";
    for (rest, renamed, said) in [
        (balancer, aws("lb_listener.it", listener), "DuplicateListener"),
        (network, aws("internet_gateway.it", "vpc_id = aws_vpc.a.id"), "already has an internet gateway"),
        (aws("lambda_function.a", function), aws("lambda_permission.it", permission), "already exists"),
        (String::new(), aws("cloudwatch_log_metric_filter.it", filter), "would be created"),
        (String::new(), aws("cloudfront_origin_access_control.it", control), "already exists"),
        (
            String::new(),
            aws("wafv2_ip_set.it", "name = \"office\"; scope = \"REGIONAL\"; ip_address_version = \"IPV4\""),
            "already exists",
        ),
    ] {
        renaming(&rest, &renamed).run(&FOLDERS).exits(1).says("FLAKY").says(said);
    }
}
