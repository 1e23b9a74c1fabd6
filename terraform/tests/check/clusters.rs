//! Provider configurations: where they lead, and their tokens.

use serde_json::{Value, json};

use crate::support::{Case, KUBERNETES, change, map, named, outcome, with};

fn constant(text: &str) -> Value {
    json!({ "constant_value": text })
}

fn reference(name: &str) -> Value {
    json!({ "references": [name] })
}

fn two_hosts(case: Case, default: Value, alias: Value) -> Case {
    let providers = json!({
        "kubernetes": { "name": "kubernetes", "expressions": { "host": default } },
        "kubernetes.b": { "name": "kubernetes", "alias": "b", "expressions": { "host": alias } },
    });
    case.with("configuration.provider_config", providers).blocks(json!([
        { "address": "kubernetes_config_map.new", "provider_config_key": "kubernetes" },
        { "address": "kubernetes_config_map.other", "provider_config_key": "kubernetes.b" },
    ]))
}

/// The destroy reaches its provider only through another node, as in a reduced graph.
fn swap(default: Value, alias: Value, old_provider: &str) -> Case {
    let case = Case::new([map("kubernetes_config_map.old", "delete"), map("kubernetes_config_map.new", "create")]);
    two_hosts(case, default, alias)
        .waits("kubernetes_config_map.old (destroy)", "local.between")
        .waits("local.between", &format!("{KUBERNETES}{old_provider}"))
}

#[test]
fn the_graph_tells_which_cluster_a_deleted_resource_is_in() {
    let case = |provider| swap(constant("https://a"), constant("https://b"), provider);
    assert_eq!([case(".b").outcome(), case("").outcome()], ["Safe", "error destroy-races-create"]);
    assert_eq!(outcome(&case(".b").report_without_graph()), "CannotJudge");
}

#[test]
fn aliases_are_one_cluster_only_as_far_as_their_hosts_show() {
    let case = |one, other| swap(reference(one), reference(other), ".b").outcome();
    assert_eq!(case("local.a", "local.a"), "error destroy-races-create");
    assert_eq!(case("local.a", "local.b"), "warning destroy-races-create");
}

#[test]
fn one_name_may_be_created_in_each_cluster() {
    let case = |one, other| {
        let changes = [map("kubernetes_config_map.new", "create"), map("kubernetes_config_map.other", "create")];
        two_hosts(Case::new(changes), one, other).outcome()
    };
    assert_eq!(case(constant("https://a"), constant("https://b")), "Safe");
    assert_eq!(case(reference("local.a"), reference("local.b")), "NothingFound");
    assert_eq!(case(reference("each.value"), reference("each.value")), "NothingFound");
    assert_eq!(case(constant("https://a"), constant("https://a/")), "error already-exists");
}

#[test]
fn uids_settle_it_without_a_graph() {
    let case = |uid| {
        let entry = |address, action, uid| {
            with(map(address, action), "change.before.metadata", json!([{ "name": "app", "uid": uid }]))
        };
        let changes =
            [entry("kubernetes_config_map.old", "delete", "1"), entry("kubernetes_config_map.new", "no-op", uid)];
        outcome(&two_hosts(Case::new(changes), reference("local.a"), reference("local.b")).report_without_graph())
    };
    assert_eq!([case("1"), case("2")], ["error destroy-removes-owned", "Safe"]);
}

#[test]
fn a_short_lived_token_is_a_warning_when_the_provider_has_work() {
    let source = "data.aws_eks_cluster_auth.this.token";
    let case = |action, expressions| {
        let output = json!({ "module": { "outputs": { "token": { "expression": reference(source) } } } });
        Case::new([map("kubernetes_config_map.a", action)])
            .with(
                "configuration.provider_config.kubernetes",
                json!({ "name": "kubernetes", "expressions": expressions }),
            )
            .with("configuration.root_module.module_calls.eks", output)
            .blocks(json!([{ "address": "data.aws_eks_cluster_auth.this" }]))
            .outcome()
    };
    for token in [source, "ephemeral.aws_eks_cluster_auth.this.token", "module.eks.token", "local.token"] {
        assert_eq!(case("create", json!({ "token": reference(token) })), "warning token-not-renewed", "{token}");
    }
    assert_eq!(
        case("create", json!({ "kubernetes": [{ "token": constant("k8s-aws-v1.abc") }] })),
        "warning token-not-renewed"
    );
    assert_eq!(case("no-op", json!({ "token": reference(source) })), "Safe");
    assert_eq!(case("create", json!({ "token": reference("var.service_account_token") })), "Safe");
    assert_eq!(case("create", json!({ "exec": [{ "command": constant("aws") }] })), "Safe");
}

/// The same object is created under the aliases `a` and `b`.
fn twice(provider: &str, resource_type: &str, values: &Value, expressions: [Value; 2]) -> Case {
    let address = |alias| format!("{resource_type}.{alias}");
    let block = |alias| json!({ "address": address(alias), "provider_config_key": alias });
    let mut case = Case::new(["a", "b"].map(|alias| change(&address(alias), "create", values.clone())));
    for (alias, expressions) in ["a", "b"].into_iter().zip(expressions) {
        let configuration = json!({ "name": provider, "alias": alias, "expressions": expressions });
        case = case.with(&format!("configuration.provider_config.{alias}"), configuration);
    }
    case.blocks(json!([block("a"), block("b")]))
}

#[test]
fn expressions_that_look_alike_may_lead_to_two_clusters() {
    let case = |arguments: Value| {
        let case = twice("kubernetes", "kubernetes_secret", &named("a", "a"), [arguments.clone(), arguments]);
        case.with("variables.url.value", json!("https://rancher")).outcome()
    };
    for arguments in [
        json!({ "config_path": reference("path.module") }),
        json!({ "config_path": {} }),
        json!({ "config_context": reference("local.env") }),
        json!({ "host": reference("var.env") }),
        json!({ "host": reference("var.url") }),
    ] {
        assert_eq!(case(arguments.clone()), "NothingFound", "{arguments}");
    }
    assert_eq!(case(json!({ "config_path": constant("a") })), "error already-exists");
    assert_eq!(case(json!({ "host": reference("module.eks.endpoint") })), "error already-exists");
}

#[test]
fn aws_aliases_are_one_account_only_if_nothing_may_part_them() {
    let case = |one, other| twice("aws", "aws_iam_role", &json!({ "name": "r" }), [one, other]).outcome();
    let role = |argument: &str, arn| json!({ argument: [{ "role_arn": constant(arn) }] });
    let web = "assume_role_with_web_identity";
    assert_eq!(case(role(web, "a"), role(web, "b")), "NothingFound");
    for argument in ["shared_config_files", "shared_credentials_files"] {
        assert_eq!(case(json!({ argument: constant("a") }), json!({ argument: constant("b") })), "NothingFound");
    }
    let region = |name| json!({ "region": constant(name) });
    assert_eq!(case(region("a"), region("a")), "NothingFound");
    assert_eq!(case(region("a"), region("b")), "error already-exists");
    assert_eq!(case(role("assume_role", "a"), role("assume_role", "a")), "error already-exists");
}

#[test]
fn a_resources_own_region_overrides_its_providers() {
    let regions = || ["a", "b"].map(|name| json!({ "region": constant(name) }));
    let case = |values| twice("aws", "aws_eks_cluster", &values, regions()).outcome();
    assert_eq!(
        [case(json!({ "name": "c" })), case(json!({ "name": "c", "region": "a" }))],
        ["Safe", "error already-exists"]
    );
}

#[test]
fn helm_3_has_its_constants_in_one_attribute() {
    let context = |name| json!({ "kubernetes": { "constant_value": { "config_context": name, "host": null } } });
    let case = |other| twice("helm", "helm_release", &json!({ "name": "r" }), [context("a"), context(other)]).outcome();
    assert_eq!([case("b"), case("a")], ["Safe", "error already-exists"]);
}
