//! Holds every `Api` to one contract: its objects can be read, and each write carries the state before and after.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use applyrace_aws::eks::{ApplierAccess, Eks, EksTiming};
use applyrace_aws::sts::Principal;
use applyrace_aws::{Aws, AwsAction, Emulator, Models};
use applyrace_engine::api::{Api, Call, Query, Reply};
use applyrace_k3s::{Cluster, ClusterChoice};
use applyrace_kubernetes::api::{Kubernetes, identity};
use applyrace_kubernetes::strategy::ResolvedStrategy;
use applyrace_model::cloud::{CloudOperation, CloudResource};
use applyrace_model::json::items;
use applyrace_model::{BUILT_IN, ObjectId};
use applyrace_programs::{Confinement, GateNetwork, Programs};
use applyrace_relay::cloud::{CloudApi, request_for};
use applyrace_scenarios::{Spec, Strategy};
use bytes::Bytes;
use regex::Regex;
use serde_json::Value;

/// A write, a read that shows its object, and a text that the read's answer has exactly while the object is there.
/// `$sg` and the like stand for the last id with that prefix that a write was answered with.
type ContractStep<'a> = (&'a str, &'a str, &'a str);

struct Contract<'a> {
    api: &'a mut dyn Api,
    /// Makes a request of one line.
    request: &'a dyn Fn(&str) -> http::Request<Bytes>,
    /// Each object that has been written, as its last write left it.
    known: BTreeMap<ObjectId, Arc<Value>>,
    ids: BTreeMap<String, String>,
}

impl Contract<'_> {
    fn filled(&self, text: &str) -> String {
        self.ids.iter().fold(text.to_owned(), |text, (prefix, id)| text.replace(&format!("${prefix}"), id))
    }

    fn call(&self, line: &str) -> Call {
        let call = self.api.classifier().parse(&(self.request)(&self.filled(line))).unwrap();
        Call { caller: Some(identity::admin()), ..call }
    }

    async fn get(&mut self, object: &ObjectId) -> Arc<Value> {
        self.api.read(&Query::Object(object.clone())).await.unwrap()
    }

    async fn take(&mut self, (write, read, sign): ContractStep<'_>) {
        let call = self.call(write);
        let footprint = self.api.footprint(&call).await.unwrap();
        let digest = Query::Digest(self.api.system());
        let earlier = self.api.read(&digest).await.unwrap();
        let (reply, writes) = self.api.send(&call).await.unwrap();
        assert_ne!(self.api.read(&digest).await.unwrap(), earlier, "{write} must change the digest");
        assert_eq!((reply.error(), writes.is_empty()), (None, false), "{write}");
        for id in Regex::new(r"\b(vpc|subnet|sg|sgr)-[0-9a-f]+").unwrap().captures_iter(&body(&reply)) {
            self.ids.insert(id[1].to_owned(), id[0].to_owned());
        }
        for changed in &writes {
            if let Some(last) = self.known.insert(changed.object.clone(), changed.after.clone()) {
                assert_eq!(changed.before, last, "{write}: {}", changed.object);
            }
            let set = ObjectId { name: None, ..changed.object.clone() };
            // Nobody can ask for an object by a name that the server has yet to make up.
            let object = if call.object.has_generated_name() { &set } else { &changed.object };
            for object in [object, &set] {
                assert!(self.api.reads(&Query::Object(object.clone())).conflicts_with(&footprint), "{write}: {object}");
            }
        }
        // Nothing but a write changes an object, and a read is no write.
        let (answer, none) = self.api.send(&self.call(read)).await.unwrap();
        assert!(none.is_empty(), "{read}");
        for (object, last) in self.known.clone() {
            assert_eq!(self.get(&object).await, last, "{write}: {object}");
        }
        // The first write is of the object that the call is about, and the server has to agree with it.
        let first = &writes[0];
        let is_there = answer.error().is_none() && body(&answer).contains(&self.filled(sign));
        assert_eq!(!first.after.is_null(), is_there, "{write}: {}", first.object);
        assert_ne!(first.before, first.after, "{write}");
        let set = self.get(&ObjectId { name: None, ..first.object.clone() }).await;
        assert_eq!(items(&set).contains(&first.after), is_there, "{write}");
    }
}

fn body(reply: &Reply) -> String {
    let Reply::Answer(answer) = reply else { panic!("{reply:?}") };
    String::from_utf8_lossy(answer.raw.body()).into_owned()
}

async fn hold_to_the_contract(
    api: &mut dyn Api,
    request: &dyn Fn(&str) -> http::Request<Bytes>,
    steps: &[ContractStep<'_>],
) {
    api.snapshot().await.unwrap();
    let mut contract = Contract { api, request, known: BTreeMap::new(), ids: BTreeMap::new() };
    let first = contract.call(steps[0].0);
    let (_, writes) = contract.api.send(&first).await.unwrap();
    assert!(writes[0].before.is_null());
    contract.api.restore().await.unwrap();
    assert!(contract.get(&writes[0].object).await.is_null(), "a restore undoes every write");
    for step in steps {
        contract.take(*step).await;
    }
}

#[tokio::test]
async fn kubernetes_keeps_the_contract() {
    let cluster = Cluster::start(&ClusterChoice::Local, &Programs::new()).await.unwrap();
    let mut api = Kubernetes::connect(cluster.client()).await.unwrap();
    let request = |line: &str| {
        let mut parts = line.splitn(3, ' ');
        let (method, path) = (parts.next().unwrap(), parts.next().unwrap());
        let form = if method == "PATCH" { "application/merge-patch+json" } else { "application/json" };
        let request = http::Request::builder().method(method).uri(format!("/api/v1/namespaces/default/{path}"));
        request.header("content-type", form).body(parts.next().unwrap_or_default().to_owned().into()).unwrap()
    };
    let steps = [
        (r#"POST configmaps {"metadata": {"name": "shop"}}"#, "GET configmaps/shop", "shop"),
        (r#"PATCH configmaps/shop {"data": {"colour": "red"}}"#, "GET configmaps/shop", "red"),
        (r#"POST secrets {"metadata": {"generateName": "key-"}}"#, "GET secrets", "key-"),
        ("DELETE configmaps/shop", "GET configmaps/shop", "shop"),
    ];
    hold_to_the_contract(&mut api, &request, &steps).await;
}

/// `line` is a service, and then a form, a target with its JSON, or a method with its path and any body.
fn aws_request(line: &str, models: &Models, applier: &Principal) -> http::Request<Bytes> {
    let (service, rest) = line.split_once(' ').unwrap();
    let signature = format!("AWS4-HMAC-SHA256 Credential=key/20260101/eu-west-1/{service}/aws4_request");
    let request = http::Request::builder().method("POST").header("authorization", signature);
    let (request, body) = match rest.split_once(' ') {
        Some((target, json)) if json.starts_with('{') => (
            request.header("x-amz-target", target).header("content-type", "application/x-amz-json-1.1"),
            json.to_owned(),
        ),
        Some((method, rest)) => {
            let (path, body) = rest.split_once(' ').unwrap_or((rest, ""));
            (request.method(method).uri(path), body.to_owned())
        }
        None => {
            let version = if service == "ec2" { "2016-11-15" } else { "2010-05-08" };
            (
                request.header("content-type", "application/x-www-form-urlencoded"),
                format!("Version={version}&Action={rest}"),
            )
        }
    };
    let mut request = request.header("user-agent", format!("sdk api/{service}#1")).body(Bytes::from(body)).unwrap();
    let action = AwsAction::of(&request, models, applier).unwrap();
    request.extensions_mut().insert(Arc::new(action));
    request
}

#[tokio::test]
async fn aws_keeps_the_contract() {
    let programs = Programs::new();
    let (moto, protection) = (programs.bundles().moto().await.unwrap(), programs.protection().await);
    let network = Arc::new(GateNetwork::open(protection).await.unwrap());
    let mut emulator = Emulator::start(&moto, Confinement::new(protection.clone()).on(network)).unwrap();
    emulator.begin("123456789012", &["aws_iam_role".to_owned()].into()).await.unwrap();
    let (models, applier) = (Models::open(&moto.service_models()), Principal::applier_in("123456789012"));
    let eks = Eks::new(String::new(), String::new(), ApplierAccess::Creator(applier.arn.clone()), EksTiming::Instant);
    let strategy = ResolvedStrategy::new(&Strategy::of_spec("none", Spec::default(), Vec::new()), &BUILT_IN).unwrap();
    let mut api = Aws::new(emulator, eks, Rc::new(strategy));

    let document = r#"{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Action":"s3:*","Resource":"*"}]}"#;
    let (role, attached) = ("iam GetRole&RoleName=worker", "iam ListAttachedRolePolicies&RoleName=worker");
    let [attach, detach] = ["Attach", "Detach"]
        .map(|verb| format!("iam {verb}RolePolicy&RoleName=worker&PolicyArn=arn:aws:iam::123456789012:policy/reader"));
    let rule = |verb: &str, range: &str| {
        let permission = ["IpProtocol=tcp", "FromPort=443", "ToPort=443", &format!("IpRanges.1.CidrIp={range}")]
            .map(|member| format!("&IpPermissions.1.{member}"));
        format!("ec2 {verb}SecurityGroupIngress&GroupId=$sg{}", permission.concat())
    };
    let (groups, queues) = ("ec2 DescribeSecurityGroups", "sqs AmazonSQS.ListQueues {}");
    let steps = [
        ("iam CreateRole&RoleName=worker&AssumeRolePolicyDocument={}", role, "worker"),
        ("iam UpdateRole&RoleName=worker&Description=changed", role, "changed"),
        (
            &format!("iam CreatePolicy&PolicyName=reader&PolicyDocument={document}"),
            "iam ListPolicies&Scope=Local",
            "reader",
        ),
        (&attach, attached, "reader"),
        (&detach, attached, "reader"),
        (
            "iam DeletePolicy&PolicyArn=arn:aws:iam::123456789012:policy/reader",
            "iam ListPolicies&Scope=Local",
            "reader",
        ),
        ("iam DeleteRole&RoleName=worker", role, "worker"),
        ("ec2 CreateVpc&CidrBlock=10.0.0.0/16", "ec2 DescribeVpcs", "$vpc"),
        ("ec2 CreateSubnet&VpcId=$vpc&CidrBlock=10.0.1.0/24", "ec2 DescribeSubnets", "$subnet"),
        ("ec2 CreateSecurityGroup&GroupName=web&GroupDescription=web&VpcId=$vpc", groups, "$sg"),
        (&rule("Authorize", "10.1.0.0/16"), groups, "10.1.0.0/16"),
        (&rule("Authorize", "10.2.0.0/16"), groups, "10.2.0.0/16"),
        (&rule("Revoke", "10.1.0.0/16"), groups, "10.1.0.0/16"),
        ("ec2 DeleteSecurityGroup&GroupId=$sg", groups, "$sg"),
        (r#"sqs AmazonSQS.CreateQueue {"QueueName": "jobs"}"#, queues, "jobs"),
        (r#"sqs AmazonSQS.DeleteQueue {"QueueUrl": "http://127.0.0.1/123456789012/jobs"}"#, queues, "jobs"),
        (
            r#"eks POST /clusters {"name": "main", "resourcesVpcConfig": {"subnetIds": ["$subnet"]}}"#,
            "eks GET /clusters",
            "main",
        ),
        ("eks DELETE /clusters/main", "eks GET /clusters", "main"),
        ("ec2 DeleteSubnet&SubnetId=$subnet", "ec2 DescribeSubnets", "$subnet"),
    ];
    hold_to_the_contract(&mut api, &|line| aws_request(line, &models, &applier), &steps).await;

    // The rule that was never revoked has gone with its group.
    let rules =
        applyrace_model::Kind::named(applyrace_model::System::Aws, "ec2", "ec2 security group ingress attachment");
    let left = api.read(&Query::Object(ObjectId { kind: rules, namespace: None, name: None })).await.unwrap();
    assert_eq!(*left, serde_json::json!([]));
}

#[tokio::test]
async fn the_store_keeps_the_contract() {
    let request = |line: &str| {
        let [verb, name, colour] = line.split(' ').collect::<Vec<_>>()[..] else { panic!("{line}") };
        let version = |colour: &str| CloudResource {
            address: "google_pubsub_topic.a".to_owned(),
            resource_type: "google_pubsub_topic".to_owned(),
            attributes: Arc::new(serde_json::json!({"id": name, "name": name, "labels": {"colour": colour}})),
        };
        request_for(match verb {
            "create" => CloudOperation::Create(version(colour)),
            "update" => CloudOperation::Update(version("red"), version(colour)),
            "destroy" => CloudOperation::Destroy(version(colour)),
            _ => CloudOperation::Read(version(colour)),
        })
    };
    let steps = [
        ("create jobs red", "read jobs red", "jobs"),
        ("update jobs blue", "read jobs blue", "jobs"),
        ("destroy jobs blue", "read jobs blue", "jobs"),
    ];
    hold_to_the_contract(&mut CloudApi::default(), &request, &steps).await;
}
