//! Each rule of the scope, on a plan in which no other rule takes the resource in, and which objects may be one.

use std::collections::{BTreeMap, BTreeSet};

use applyrace_model::Tool;
use serde_json::{Value, json};

use super::RaceScope;
use super::objects::PlannedObjects;
use super::scope::ScopeRule;
use crate::analysis::{Argument, BlockTree, ExtraSources, Flow, ValueSource, read_tree};
use crate::plan::Plan;

const ROLE: &str = "arn:aws:iam::123456789012:role/deployer";

/// One resource. A side on which it does not exist is `null`.
struct TestResource {
    address: &'static str,
    sides: [Value; 2],
    depends_on: Vec<&'static str>,
}

fn changed(address: &'static str, before: Value, after: Value) -> TestResource {
    TestResource { address, sides: [before, after], depends_on: Vec::new() }
}
fn kept(address: &'static str, values: Value) -> TestResource {
    changed(address, values.clone(), values)
}
fn created(address: &'static str, values: Value) -> TestResource {
    changed(address, Value::Null, values)
}
fn destroyed(address: &'static str, values: Value) -> TestResource {
    changed(address, values, Value::Null)
}

impl TestResource {
    fn after(mut self, dependency: &'static str) -> Self {
        self.depends_on.push(dependency);
        self
    }

    fn in_plan(&self) -> Value {
        let ([before, after], (kind, name)) = (&self.sides, self.address.split_once('.').unwrap());
        let action = match (before, after) {
            (Value::Null, _) => "create",
            (_, Value::Null) => "delete",
            _ if before == after => "no-op",
            _ => "update",
        };
        let provider = format!("registry.opentofu.org/hashicorp/{}", applyrace_model::providers::name_in(kind));
        json!({
          "address": self.address, "mode": "managed", "type": kind, "name": name, "provider_name": provider,
          "depends_on": self.depends_on, "values": before,
          "change": {"actions": [action], "before": before, "after": after, "after_unknown": {}},
        })
    }
}

fn named(name: &str) -> Value {
    json!({"name": name})
}
fn in_cluster(name: &str, namespace: &str) -> Value {
    json!({"metadata": [{"name": name, "namespace": namespace}]})
}

struct NoSources;

impl ExtraSources for NoSources {
    fn of_input(&self, _: &str) -> Vec<ValueSource> {
        Vec::new()
    }
    fn of_argument(&self, _: &str, _: &Argument) -> Vec<ValueSource> {
        Vec::new()
    }
}

fn tree(resources: &[TestResource], side: usize) -> BlockTree {
    let (dir, mut module) = (tempfile::tempdir().unwrap(), json!({}));
    for resource in resources.iter().filter(|resource| !resource.sides[side].is_null()) {
        let (kind, name) = resource.address.split_once('.').unwrap();
        module["resource"][kind][name] = resource.sides[side].clone();
        module["resource"][kind][name]["depends_on"] = json!(resource.depends_on);
    }
    std::fs::write(dir.path().join("main.tf.json"), module.to_string()).unwrap();
    read_tree(&[(String::new(), dir.path().to_owned())].into(), Tool::Tofu).unwrap()
}

fn plan_of(resources: &[TestResource]) -> Plan {
    let stored: Vec<Value> = resources.iter().filter(|it| !it.sides[0].is_null()).map(TestResource::in_plan).collect();
    let document = json!({
     "format_version": "1.2", "planned_values": {}, "configuration": {},
     "prior_state": {"values": {"root_module": {"resources": stored}}},
     "resource_changes": resources.iter().map(TestResource::in_plan).collect::<Value>(),
    });
    Plan::parse("the plan", document.to_string().as_bytes()).unwrap()
}

/// Why each resource is raced. Two that have nothing to do with the rest are added, and must stay out.
fn scope_with(
    mut resources: Vec<TestResource>,
    edited_chart: Option<&str>,
) -> (BTreeMap<String, ScopeRule>, RaceScope) {
    resources.extend([
        kept("aws_sns_topic.bystander", named("bystander")),
        kept("random_pet.bystander", json!({"length": 2})),
    ]);
    let plan = plan_of(&resources);
    let trees = [0, 1].map(|side| tree(&resources, side));
    let flows = trees.each_ref().map(|tree| Flow::of(tree, &NoSources));
    let charts: Vec<usize> =
        plan.changes().iter().position(|it| Some(&*it.address) == edited_chart).into_iter().collect();
    let scope = RaceScope::of(
        &PlannedObjects::of(&plan, &flows, Default::default()),
        &charts,
        &BTreeSet::from([ROLE.to_owned()]),
    );
    let rules: BTreeMap<_, _> =
        scope.members.iter().map(|(at, rule)| (plan.changes()[*at].address.clone(), *rule)).collect();
    assert!(!rules.keys().any(|address| address.ends_with(".bystander")), "{rules:?}");
    (rules, scope)
}

/// The last of `resources` is raced, and by this rule.
#[track_caller]
fn takes_in(rule: ScopeRule, resources: Vec<TestResource>) {
    let address = resources.last().unwrap().address;
    let (rules, _) = scope_with(resources, None);
    assert_eq!(rules.get(address), Some(&rule), "{rules:?}");
}

#[test]
fn an_operation_is_raced_and_only_the_servers_that_it_needs_are_started() {
    let (rules, scope) = scope_with(vec![created("aws_sqs_queue.jobs", named("jobs"))], None);
    assert_eq!(rules, [("aws_sqs_queue.jobs".to_owned(), ScopeRule::Changed)].into());
    assert_eq!((scope.needs_emulator, scope.needs_cluster), (true, false));
    let (_, scope) = scope_with(vec![created("kubernetes_secret_v1.key", in_cluster("key", "default"))], None);
    assert_eq!((scope.needs_emulator, scope.needs_cluster), (false, true));
    assert!(scope_with(Vec::new(), None).1.is_empty());
}

#[test]
fn a_release_whose_chart_is_edited_is_raced() {
    let (rules, _) = scope_with(vec![kept("helm_release.app", named("app"))], Some("helm_release.app"));
    assert_eq!(rules.get("helm_release.app"), Some(&ScopeRule::MayChange));
}

#[test]
fn what_an_operation_depends_on_is_raced() {
    let queue = created("aws_sqs_queue.jobs", named("jobs")).after("aws_iam_group.team");
    let group = kept("aws_iam_group.team", named("team")).after("aws_kms_key.main");
    takes_in(ScopeRule::Dependency, vec![queue, group, kept("aws_kms_key.main", json!({}))]);
}

#[test]
fn what_depended_on_something_that_goes_is_raced() {
    let queue = kept("aws_sqs_queue.jobs", named("jobs")).after("aws_iam_group.team");
    takes_in(ScopeRule::Dependent, vec![destroyed("aws_iam_group.team", named("team")), queue]);
}

#[test]
fn what_names_something_that_goes_is_raced() {
    let policy = json!({"name": "reader", "policy": r#"{"Resource": "arn:aws:sqs:eu-west-1:123456789012:jobs"}"#});
    takes_in(
        ScopeRule::NamesWhatGoes,
        vec![destroyed("aws_sqs_queue.jobs", named("jobs")), kept("aws_iam_policy.reader", policy)],
    );
}

#[test]
fn what_an_operation_names_or_is_in_is_raced() {
    let policy = created("aws_iam_group_policy.read", json!({"name": "read", "group": "team"}));
    takes_in(ScopeRule::Named, vec![policy, kept("aws_iam_group.team", named("team"))]);
    let secret = created("kubernetes_secret_v1.key", in_cluster("key", "shop"));
    takes_in(
        ScopeRule::Named,
        vec![secret, kept("kubernetes_namespace_v1.shop", json!({"metadata": [{"name": "shop"}]}))],
    );
}

#[test]
fn another_holder_of_the_same_object_is_raced() {
    takes_in(
        ScopeRule::SameObject,
        vec![created("aws_sqs_queue.new", named("jobs")), kept("aws_sqs_queue.old", named("jobs"))],
    );
}

#[test]
fn what_holds_the_same_address_or_counts_towards_the_same_quota_is_raced() {
    let service = |name| json!({"metadata": [{"name": name}], "spec": [{"cluster_ip": "10.43.0.77"}]});
    takes_in(
        ScopeRule::Scarce,
        vec![created("kubernetes_service_v1.b", service("b")), kept("kubernetes_service_v1.a", service("a"))],
    );
    let in_shop = || {
        [
            created("kubernetes_secret_v1.b", in_cluster("b", "shop")),
            kept("kubernetes_secret_v1.a", in_cluster("a", "shop")),
        ]
    };
    let quota = |namespace| [kept("kubernetes_resource_quota_v1.limits", in_cluster("limits", namespace))].into_iter();
    takes_in(ScopeRule::Scarce, quota("shop").chain(in_shop()).collect());
    let (rules, _) = scope_with(quota("other").chain(in_shop()).collect(), None);
    assert!(!rules.contains_key("kubernetes_secret_v1.a"), "{rules:?}");
}

#[test]
fn a_part_of_a_list_that_is_updated_is_raced() {
    let group = |ports: Value| json!({"name": "web", "id": "sg-1", "ingress": ports});
    let rule = kept("aws_vpc_security_group_ingress_rule.ssh", json!({"security_group_id": "sg-1"}));
    takes_in(ScopeRule::Part, vec![changed("aws_security_group.web", group(json!([80])), group(json!([443]))), rule]);
}

#[test]
fn whatever_can_refuse_a_request_to_the_cluster_is_raced() {
    for gatekeeper in [
        kept("kubernetes_validating_webhook_configuration_v1.guard", json!({"metadata": [{"name": "guard"}]})),
        kept("kubernetes_resource_quota_v1.limits", in_cluster("limits", "default")),
        kept("kubernetes_role_binding_v1.applier", in_cluster("applier", "default")),
        kept("kubernetes_config_map_v1.auth", in_cluster("aws-auth", "kube-system")),
        kept("aws_eks_access_entry.applier", json!({"cluster_name": "main"})),
    ] {
        takes_in(
            ScopeRule::Gatekeeper,
            vec![created("kubernetes_secret_v1.key", in_cluster("key", "default")), gatekeeper],
        );
    }
}

#[test]
fn a_workload_is_raced_if_it_may_have_to_clear_a_finalizer() {
    let operator = kept("kubernetes_deployment_v1.operator", in_cluster("operator", "system"));
    takes_in(ScopeRule::Workload, vec![destroyed("kubernetes_secret_v1.key", in_cluster("key", "default")), operator]);
}

#[test]
fn all_of_a_cluster_is_raced_if_a_release_changes() {
    let settings = kept("kubernetes_config_map_v1.settings", in_cluster("settings", "shop"));
    takes_in(ScopeRule::Contents, vec![created("helm_release.app", named("app")), settings]);
}

#[test]
fn the_rights_of_the_role_that_applies_are_raced() {
    let rights = kept("aws_iam_role_policy.rights", json!({"name": "rights", "role": "deployer"}));
    takes_in(ScopeRule::AssumedRole, vec![created("aws_sqs_queue.jobs", named("jobs")), rights]);
}

#[test]
fn two_nameless_objects_that_were_both_made_are_not_the_same_but_two_settings_may_be() {
    let is_raced = |one: TestResource, other: TestResource| {
        let address = other.address;
        scope_with(vec![one, other], None).0.contains_key(address)
    };
    let instance = json!({"arn": null, "tags_all": {}, "subnet_id": "subnet-1"});
    assert!(!is_raced(destroyed("aws_instance.a", instance.clone()), kept("aws_instance.b", instance.clone())));
    assert!(is_raced(created("aws_instance.a", instance.clone()), kept("aws_instance.b", instance)));
    let rule = |priority| json!({"arn": null, "tags_all": {}, "listener_arn": "listener", "priority": priority});
    assert!(is_raced(changed("aws_lb_listener_rule.a", rule(1), rule(2)), kept("aws_lb_listener_rule.b", rule(2))));
    let setting = json!({"instance_id": "i-1"});
    assert!(is_raced(
        destroyed("aws_ec2_instance_state.a", setting.clone()),
        kept("aws_ec2_instance_state.b", setting)
    ));
}

#[test]
fn two_updated_objects_can_clash_only_if_one_takes_a_value_of_the_other() {
    let may_clash = |aliases: [[&str; 2]; 2]| {
        let values = |arn: &str, alias: &str, version: u8| json!({"arn": arn, "tags_all": {}, "web_acl_id": "shared", "aliases": [alias], "origin": [{"version": version}]});
        let update = |address, [before, after]: [&str; 2]| {
            changed(address, values(address, before, 1), values(address, after, 2))
        };
        let resources =
            [update("aws_cloudfront_distribution.a", aliases[0]), update("aws_cloudfront_distribution.b", aliases[1])];
        let (plan, trees) = (plan_of(&resources), [0, 1].map(|side| tree(&resources, side)));
        let flows = trees.each_ref().map(|tree| Flow::of(tree, &NoSources));
        let objects = PlannedObjects::of(&plan, &flows, Default::default());
        objects.acted_on().any(|object| objects.namesakes(object).next().is_some())
    };
    assert!(!may_clash([["a", "a"], ["b", "c"]]));
    assert!(may_clash([["a", "b"], ["b", "c"]]));
    assert!(may_clash([["a", "c"], ["b", "c"]]));
}

fn has_hazard(resources: [TestResource; 2], words: &str) -> bool {
    let (plan, trees) = (plan_of(&resources), [0, 1].map(|side| tree(&resources, side)));
    let flows = trees.each_ref().map(|tree| Flow::of(tree, &NoSources));
    let objects = PlannedObjects::of(&plan, &flows, Default::default());
    let hazards = super::hazards::of(&objects, &crate::succession::Successions::of(&plan), &BTreeSet::new());
    hazards.iter().any(|hazard| hazard.what.contains(words))
}

#[test]
fn nothing_has_to_wait_for_what_only_shares_a_label_or_is_an_inline_policy() {
    let comes_early = |named: TestResource, user: TestResource| has_hazard([named, user], "does not wait for");
    let link = || created("azurerm_private_dns_zone_virtual_network_link.a", named("zone"));
    let endpoint = |group: Value| created("azurerm_private_endpoint.b", json!({"name": "b", "group": [group]}));
    assert!(!comes_early(link(), endpoint(json!({"name": "zone", "ids": ["/zones/zone"]}))));
    assert!(comes_early(link(), endpoint(json!({"link_name": "zone"}))));

    let task = || created("aws_ecs_task_definition.b", json!({"family": "b", "task_role_arn": "task"}));
    assert!(!comes_early(created("aws_iam_role_policy.a", json!({"name": "task", "role": "ci"})), task()));
    assert!(comes_early(created("aws_iam_role.a", named("task")), task()));
}

#[test]
fn neither_a_label_nor_the_name_of_an_inline_policy_is_a_use() {
    let is_in_use = |gone: TestResource, user: TestResource| has_hazard([gone, user], "while it is in use");
    let pool = || destroyed("azurerm_kubernetes_cluster_node_pool.a", named("linux"));
    let cluster = |argument: &str| {
        kept("azurerm_kubernetes_cluster.b", json!({"name": "b", "default_node_pool": [{argument: "linux"}]}))
    };
    assert!(!is_in_use(pool(), cluster("name")));
    assert!(is_in_use(pool(), cluster("pool_name")));

    let function = || {
        kept("aws_lambda_function.b", json!({"function_name": "b", "environment": [{"variables": {"A": "deploy"}}]}))
    };
    assert!(!is_in_use(destroyed("aws_iam_role_policy.a", json!({"name": "deploy", "role": "ci"})), function()));
    assert!(is_in_use(destroyed("aws_iam_policy.a", named("deploy")), function()));
}

#[test]
fn no_call_needs_what_is_granted_to_people() {
    let is_suspected = |grant: &'static str| {
        let resources = [
            created(grant, json!({"principal_id": "team"})),
            created("aws_identitystore_group_membership.a", json!({"group_id": "team"})),
        ];
        let (plan, trees) = (plan_of(&resources), [0, 1].map(|side| tree(&resources, side)));
        let flows = trees.each_ref().map(|tree| Flow::of(tree, &NoSources));
        !super::aws_rules::suspects(&PlannedObjects::of(&plan, &flows, Default::default()), &BTreeSet::new()).is_empty()
    };
    assert!(!is_suspected("aws_ssoadmin_account_assignment.b"));
    assert!(is_suspected("aws_acme_policy.b"));
}
