//! Races with what stands around the API server: readiness, webhooks, controllers, operators and discovery.

use applyrace_scenarios::Operator;
use serde_json::json;

use crate::common::Folder;
use crate::hcl::{case, change, named, resource};
use crate::in_process::Judge;

/// The case, with one more line after `anchor` in its configuration.
fn mended(name: &str, anchor: &str, line: &str) -> Folder {
    let folder = case(name);
    let text = folder.read("after/main.tf");
    assert_eq!(text.matches(anchor).count(), 1, "{anchor} in {name}");
    folder.write("after/main.tf", text.replace(anchor, &format!("{anchor}\n{line}\n")));
    folder
}

/// `pod` has more settings of the pod.
fn deployment(name: &str, image: &str, pod: &str, more: &str) -> String {
    let spec = format!(
        "spec {{\nselector {{\nmatch_labels = {{ app = \"{name}\" }}\n}}\ntemplate {{\nmetadata {{\n\
         labels = {{ app = \"{name}\" }}\n}}\nspec {{\n{pod}\ncontainer {{\nname = \"a\"\nimage = \"{image}\"\n}}\n}}\n}}\n}}\n{more}"
    );
    named(&format!("deployment_v1.{name}"), name, &spec)
}

fn ingress(more: &str) -> String {
    let backend = "default_backend {\nservice {\nname = \"web\"\nport {\nnumber = 80\n}\n}\n}";
    named("ingress_v1.web", "web", &format!("spec {{\ningress_class_name = \"alb\"\n{backend}\n}}\n{more}"))
}

fn destroying() -> Judge {
    let mut judge = Judge::start();
    judge.edit = |change| (change.destroy, change.before) = (true, change.after.clone());
    judge
}

#[test]
fn a_webhook_that_is_not_ready_yet_refuses_and_the_edge_that_is_named_mends_it() {
    let mut judge = Judge::start();
    let edge = "add `depends_on = [helm_release.balancer]` to helm_release.web";
    let row = judge.expect(&case("service-webhook"), "flaky", &["failed calling webhook"]);
    assert_eq!(row.explanation.unwrap().missing_edges, [edge]);
    let ordered = mended("service-webhook", "/web\"", "depends_on = [helm_release.balancer]");
    assert_eq!(judge.expect(&ordered, "survives", &[]).orders, 1, "readiness that is waited for adds no order");
    let text = ordered.read("after/main.tf");
    ordered.write("after/main.tf", text.replace("/balancer\"", "/balancer\"\nwait = false"));
    judge.expect(&ordered, "flaky", &["no endpoints available", "must also wait"]);
}

#[test]
#[ignore = "slow: several changes with a real tool"]
fn slow_controllers_race_with_the_apply() {
    let mut judge = Judge::start();
    let pod = resource(
        "pod_v1.a",
        "name = \"a\"\nnamespace = kubernetes_namespace_v1.a.id",
        "spec {\ncontainer {\nname = \"a\"\nimage = \"a\"\n}\n}",
    );
    let new_namespace = change("", "", &(named("namespace_v1.a", "shop", "") + &pod));
    judge.expect(&new_namespace, "flaky", &["error looking up service account shop/default"]);

    // A create takes a variable that is listed twice, and so must the ReplicaSet's.
    let variable = "env {\nname = \"A\"\nvalue = \"1\"\n}\n";
    let repeating = format!("container {{\nname = \"b\"\nimage = \"b\"\n{variable}{variable}}}");
    let [old, new] = ["a", "b"].map(|image| deployment("web", image, &repeating, ""));
    judge.expect(&change("", &old, &new), "survives", &[]);
}

#[test]
fn readiness_that_nothing_observes_adds_no_order() {
    let unawaited = ["a", "b"].map(|name| deployment(name, "a", "", "wait_for_rollout = false")).concat();
    let all = unawaited + &deployment("c", "a", "", "") + &ingress("") + &named("namespace_v1.a", "shop", "");
    let row = Judge::start().expect(&change("", "", &all), "survives", &[]);
    assert_eq!(row.orders, 1);
}

#[test]
#[ignore = "slow: several changes with a real tool"]
fn slow_an_operator_clears_its_finalizer_only_while_it_runs() {
    let mut judge = destroying();
    let operator = deployment("controller", "example.com/eks/aws-load-balancer-controller:v2", "", "");
    let words =
        ["keeps the finalizer ingress.k8s.aws/resources", "add `depends_on = [kubernetes_deployment_v1.controller]`"];
    judge.expect(&change("", "", &(operator.clone() + &ingress(""))), "flaky", &words);
    let ordered = operator + &ingress("depends_on = [kubernetes_deployment_v1.controller]");
    judge.expect(&change("", "", &ordered), "survives", &[]);
}

#[test]
#[ignore = "slow: several changes with a real tool"]
fn slow_an_unknown_finalizer_is_inconclusive_until_its_line_is_added() {
    let (mut judge, folder) = (destroying(), case("finalizer-destroy"));
    let row = judge.expect(&folder, "inconclusive", &["`- {finalizer: example.com/cleanup, chart: "]);
    let line = row.reason.as_deref().unwrap().split('`').nth(1).unwrap().to_owned();
    folder.write("operators.yaml", line);
    folder.run(&["change", "--after", "after", "--destroy", "--operators", "operators.yaml"]).exits(0).says("survives");
    folder.write("operators.yaml", "- {finalizer: a, imag: b}");
    folder.run(&["change", "--after", "after", "--operators", "operators.yaml"]).exits(2).says("operators.yaml:1");
}

#[test]
#[ignore = "slow: a dozen real applies"]
fn slow_an_operator_needs_its_rbac_and_an_assumed_one_must_not_be_removed() {
    let mut judge = destroying();
    let rule = "rule {\napi_groups = [\"networking.k8s.io\"]\nresources = [\"ingresses\"]\nverbs = [\"patch\"]\n}";
    let binding = "role_ref {\napi_group = \"rbac.authorization.k8s.io\"\nkind = \"ClusterRole\"\nname = \"lb\"\n}\n\
                   subject {\nkind = \"ServiceAccount\"\nname = \"default\"\n}\ndepends_on = [kubernetes_cluster_role_v1.lb]";
    let rights = named("cluster_role_v1.lb", "lb", rule) + &named("cluster_role_binding_v1.lb", "lb", binding);
    let operator = deployment("controller", "aws-load-balancer-controller", "", "") + &rights;
    let after = |edges: &str| change("", "", &(operator.clone() + &ingress(&format!("depends_on = [{edges}]"))));
    judge.expect(&after("kubernetes_deployment_v1.controller"), "flaky", &["[kubernetes_cluster_role_binding_v1.lb]"]);
    judge.expect(&after("kubernetes_deployment_v1.controller, kubernetes_cluster_role_binding_v1.lb"), "survives", &[]);

    let held = "resource \"kubernetes_manifest\" \"a\" {\nmanifest = {apiVersion = \"v1\", kind = \"ConfigMap\", metadata = \
                {name = \"a\", namespace = \"default\", finalizers = [\"example.com/hold\"]}}\n}\n";
    judge.edit = |change| {
        (change.destroy, change.before) = (true, change.after.clone());
        change.operators = vec![
            serde_json::from_value::<Operator>(json!({"finalizer": "example.com/hold", "image": "holder"})).unwrap(),
        ];
    };
    judge.expect(&change("", "", held), "survives", &["operator-assumed"]);
    judge.expect(
        &change("", "", &(deployment("b", "mirror/other:1", "", "") + held)),
        "inconclusive",
        &["image: mirror/other}"],
    );
    judge.expect(
        &change("", "", &(deployment("b", "mirror/holder:1", "", "") + held)),
        "flaky",
        &["holder could no longer"],
    );
}

#[test]
#[ignore = "slow: the provider polls in real time"]
fn slow_a_claim_that_is_still_mounted_never_goes() {
    let claim = "wait_until_bound = false\nspec {\naccess_modes = [\"ReadWriteOnce\"]\nresources {\nrequests = { storage = \"1Gi\" }\n}\n}";
    let user =
        deployment("a", "a", "volume {\nname = \"v\"\npersistent_volume_claim {\nclaim_name = \"data\"\n}\n}", "");
    let before = named("persistent_volume_claim_v1.data", "data", claim) + &user;
    let mut judge = Judge::start();
    judge.expect(&change("", &before, &user), "fails", &["is still mounted"]);
    judge.expect(&change("", &before, "# nothing"), "survives", &[]);
}

#[test]
#[ignore = "slow: several changes with a real tool"]
fn slow_discovery_and_watches_are_refused_like_any_other_request() {
    let folder = Folder::new();
    let scenario = |command: &str, has_entry: bool, more: &str| {
        format!(
            "format: 1\nname: a\nidentities: {{ci: {{principal: 'arn:aws:iam::111122223333:role/ci', accessEntry: {has_entry}}}}}\n\
             actors: {{ci: {{as: ci, operations: {{look: {{command: [kubectl, {command}]}}}}}}}}\n{more}"
        )
    };
    let outage = "faults: {down: {match: {verb: GET}, outage: 1h}}";
    for command in ["get, --raw, /apis", "get, --raw, '/api/v1/namespaces?watch=true&timeoutSeconds=1'"] {
        for (has_entry, more, verdict) in [(true, "", "survives"), (false, "", "fails"), (true, outage, "flaky")] {
            folder.write("a.yaml", scenario(command, has_entry, more));
            let ran = folder.run(&["run", "a.yaml", "--search", "exhaustive"]);
            assert_eq!(folder.report().rows()[0]["verdict"], verdict, "{ran}");
        }
    }
}

#[test]
#[ignore = "slow: each change as folders and as a plan"]
fn slow_a_slice_has_what_controllers_tie_its_objects_to() {
    let account = named("service_account_v1.robot", "robot", "");
    let token = resource(
        "secret_v1.token",
        "name = \"token\"\nannotations = { \"kubernetes.io/service-account.name\" = \"robot\" }",
        "type = \"kubernetes.io/service-account-token\"",
    );
    let (both, mut judge) = (account.clone() + &token, Judge::start());
    for (before, after, verdict) in [(&account, &both, "survives"), (&both, &token, "fails")] {
        let folder = change("", before, after);
        judge.expect(&folder, verdict, &[]);
        judge.save_plan(&folder);
        let ran = folder.run(&["change", "--plan", "plan.json", "--graph", "plan.dot"]);
        assert!(!ran.to_string().contains("(hidden)"), "a namespace is no secret: {ran}");
        assert_eq!(folder.report().rows()[0]["verdict"], verdict, "{ran}");
    }
}
