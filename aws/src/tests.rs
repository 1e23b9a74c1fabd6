//! Calls are named from botocore's own models, and conflict where their order can matter.

use applyrace_programs::Programs;
use bytes::Bytes;

use crate::action::AwsAction;
use crate::conflicts::{ReadPurpose, Touches};
use crate::ledger::Ledger;
use crate::models::Models;
use crate::sts::Principal;

async fn models() -> Models {
    Models::open(&Programs::new().bundles().moto().await.unwrap().service_models())
}

/// `call` is a service, and then a form, a target with its JSON, or a method with its path.
fn action(models: &Models, call: &str) -> AwsAction {
    let (service, rest) = call.split_once(' ').unwrap();
    let signature = format!("AWS4-HMAC-SHA256 Credential=key/20260101/eu-west-1/{service}/aws4_request");
    let request = http::Request::builder()
        .header("authorization", signature)
        .header("user-agent", format!("sdk api/{service}#1"));
    let (request, body) = match rest.split_once(' ') {
        Some((target, json)) if json.starts_with('{') => (request.header("x-amz-target", target), json.to_owned()),
        Some((method, path)) => (request.method(method).uri(path), String::new()),
        None => (request.header("content-type", "application/x-www-form-urlencoded"), format!("Action={rest}")),
    };
    AwsAction::of(&request.body(Bytes::from(body)).unwrap(), models, &Principal::applier_in("123456789012")).unwrap()
}

#[tokio::test]
async fn a_call_of_each_protocol_is_named() {
    let models = models().await;
    for (call, name, noun) in [
        ("iam AddRoleToInstanceProfile", "AddRoleToInstanceProfile", "role instance profile"),
        ("ec2 ReleaseAddress", "ReleaseAddress", "address"),
        ("kms TrentService.ScheduleKeyDeletion {}", "ScheduleKeyDeletion", "key"),
        ("s3 PUT /a?policy", "PutBucketPolicy", "bucket policy"),
        ("s3 PUT /a", "CreateBucket", "bucket"),
        ("s3 PUT /a/b/c.txt", "PutObject", "object"),
        ("s3 GET /a?lifecycle", "GetBucketLifecycleConfiguration", "bucket lifecycle configuration"),
        ("eks DELETE /clusters/a/node-groups/b", "DeleteNodegroup", "nodegroup"),
        ("eks GET /nothing/of/the/kind", "", ""),
    ] {
        let action = action(&models, call);
        assert_eq!((action.name.as_str(), action.noun().as_str()), (name, noun), "{call}");
    }
}

#[tokio::test]
async fn two_calls_conflict_if_their_order_can_matter() {
    let (models, mut ledger) = (models().await, Ledger::default());
    for (call, reply) in [
        ("ec2 CreateSecurityGroup&GroupName=web&VpcId=vpc-1", "<r><groupId>sg-1</groupId></r>"),
        ("ec2 CreateSubnet&VpcId=vpc-1", "<r><subnet><subnetId>subnet-1</subnetId></subnet></r>"),
        (
            "ec2 CreateNatGateway&SubnetId=subnet-1",
            "<r><natGateway><natGatewayId>nat-1</natGatewayId></natGateway></r>",
        ),
        (
            "ec2 AuthorizeSecurityGroupIngress&GroupId=sg-1&IpPermissions.1.FromPort=443",
            "<r><ruleId>sgr-1</ruleId></r>",
        ),
    ] {
        let made = action(&models, call);
        let places = Touches::of(&made, ReadPurpose::Write, &ledger).places;
        ledger.learn(&made, reply.as_bytes(), &places);
    }
    let conflict = |[a, b]: [&str; 2]| {
        let [a, b] = [a, b].map(|call| Touches::of(&action(&models, call), ReadPurpose::Write, &ledger).footprint);
        a.conflicts_with(&b)
    };
    let policy = |verb: &str, role: &str, policy: &str| {
        format!("iam {verb}RolePolicy&RoleName={role}&PolicyArn=arn:aws:iam::1:policy/x/{policy}")
    };
    let rule = |port: u16| format!("ec2 AuthorizeSecurityGroupIngress&GroupId=sg-1&IpPermissions.1.FromPort={port}");
    let by_id = "ec2 RevokeSecurityGroupIngress&GroupId=sg-1&SecurityGroupRuleId.1=sgr-1";
    for pair in [
        [&*policy("Attach", "a", "p"), &policy("Detach", "a", "p")],
        [&policy("Detach", "a", "p"), "iam DeletePolicy&PolicyArn=arn:aws:iam::1:policy/x/p"],
        [&policy("Attach", "a", "p"), "iam CreateRole&RoleName=a"],
        ["ec2 DeleteSecurityGroup&GroupId=sg-1", "ec2 CreateSecurityGroup&GroupName=web&VpcId=vpc-1"],
        ["ec2 DeleteSubnet&SubnetId=subnet-1", "ec2 CreateSubnet&VpcId=vpc-1"],
        ["ec2 DeleteSubnet&SubnetId=subnet-1", "ec2 DeleteNatGateway&NatGatewayId=nat-1"],
        [by_id, &rule(443)],
        ["s3 PUT /a?lifecycle", "s3 DELETE /a?lifecycle"],
        ["s3 PUT /a?policy", "s3 PUT /a?policy"],
        [
            r#"sqs S.DeleteQueue {"QueueUrl": "http://host/1/jobs"}"#,
            "sns Subscribe&Endpoint=arn:aws:sqs:eu-west-1:1:jobs",
        ],
        [r#"events E.PutRule {"Name": "tick"}"#, r#"events E.PutTargets {"Rule": "tick", "Targets": [{"Id": "a"}]}"#],
        ["iam Frobnicate", "iam CreateRole&RoleName=a"],
    ] {
        assert!(conflict(pair), "{pair:?}");
    }
    for pair in [
        [&*policy("Attach", "a", "p"), &policy("Detach", "a", "q")],
        [&policy("Attach", "a", "p"), &policy("Detach", "b", "p")],
        ["iam CreateRole&RoleName=a", "iam CreatePolicy&PolicyName=a"],
        ["iam CreateRole&RoleName=a", "sns CreateTopic&Name=a"],
        ["ec2 CreateSubnet&VpcId=vpc-1", "ec2 CreateSubnet&VpcId=vpc-1"],
        [by_id, &rule(80)],
        ["s3 PUT /a?policy", "s3 PUT /a?versioning"],
        ["s3 PUT /a?policy", "s3 DELETE /b?policy"],
    ] {
        assert!(!conflict(pair), "{pair:?}");
    }
}
