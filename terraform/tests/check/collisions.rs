//! Resources that name one object.

use applyrace_terraform::check::UnjudgedReason;
use serde_json::json;

use crate::support::{Case, change, data, doubts, manifest, map, named, outcome, with};

const RACE: &str = "error destroy-races-create";
const LOST: &str = "error destroy-removes-owned";
const OLD: &str = "kubernetes_config_map_v1_data.old (destroy)";
const NEW: &str = "kubernetes_config_map_v1_data.new";

#[test]
fn every_spelling_of_an_object_collides() {
    let yaml = json!({ "yaml_body": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: app}\n" });
    for new in [
        change("kubernetes_config_map_v1.new", "create", named("", "app")),
        manifest("kubernetes_manifest.new", "create", "v1", "ConfigMap", "app"),
        change("kubectl_manifest.new", "create", yaml),
    ] {
        assert_eq!(Case::new([map("kubernetes_config_map.old", "delete"), new]).outcome(), RACE);
    }
    let scalers = [
        map("kubernetes_horizontal_pod_autoscaler_v2beta2.a", "delete"),
        map("kubernetes_horizontal_pod_autoscaler_v2.a", "create"),
    ];
    assert_eq!(Case::new(scalers).outcome(), RACE);
}

#[test]
fn another_namespace_kind_or_group_is_another_object() {
    for new in [
        change("kubernetes_service.new", "create", named("other", "app")),
        map("kubernetes_secret.new", "create"),
        manifest("kubernetes_manifest.new", "create", "serving.knative.dev/v1", "Service", "app"),
    ] {
        assert_eq!(Case::new([map("kubernetes_service.old", "delete"), new]).outcome(), "Safe");
    }
}

#[test]
fn releases_and_aws_objects_collide() {
    for (resource_type, values, silent) in [
        ("helm_release", json!({ "name": "app" }), false),
        ("aws_eks_access_entry", json!({ "cluster_name": "c", "principal_arn": "p" }), false),
        ("aws_iam_role_policy", json!({ "role": "r", "name": "n" }), true),
        ("aws_iam_role_policy_attachment", json!({ "role": "r", "policy_arn": "p" }), true),
    ] {
        let instance = |key, action| change(&format!("{resource_type}.this[{key}]"), action, values.clone());
        let report = Case::new([instance(0, "delete"), instance(1, "create")]).report_without_graph();
        assert_eq!((outcome(&report).as_str(), report.findings[0].silent), (RACE, silent), "{resource_type}");
    }
}

#[test]
fn a_replacement_is_a_finding_only_if_it_creates_the_same_name_first() {
    let replaced = |actions| map("kubernetes_config_map.a", actions);
    assert_eq!(Case::new([replaced("delete,create")]).outcome(), "Safe");
    assert_eq!(outcome(&Case::new([replaced("create,delete")]).report_without_graph()), "error create-before-destroy");
    assert_eq!(Case::new([with(replaced("create,delete"), "change.after", named("default", "b"))]).outcome(), "Safe");
    let generated =
        with(replaced("create,delete"), "change.after", json!({ "metadata": [{ "generate_name": "app" }] }));
    assert_eq!(
        Case::new([with(generated, "change.after_unknown.metadata", json!([{ "name": true }]))]).outcome(),
        "Safe"
    );
}

#[test]
fn a_deposed_object_takes_the_current_one_with_it() {
    let deposed = with(map("kubernetes_config_map.a", "delete"), "deposed", json!("00000001"));
    let report = Case::new([map("kubernetes_config_map.a", "no-op"), deposed]).report();
    assert_eq!((outcome(&report).as_str(), &report.findings[0].fix.hcl), (LOST, &None));
}

#[test]
fn an_import_needs_a_forget_and_a_forget_needs_an_import() {
    let imported =
        with(map("kubernetes_config_map_v1.new", "no-op"), "change.importing", json!({ "id": "default/app" }));
    let old = |action| map("kubernetes_config_map.old", action);
    assert_eq!(Case::new([old("delete"), imported.clone()]).outcome(), LOST);
    assert_eq!(
        Case::new([old("forget"), map("kubernetes_config_map_v1.new", "create")]).outcome(),
        "error already-exists"
    );
    assert_eq!(Case::new([old("forget"), imported]).outcome(), "Safe");
}

#[test]
fn a_destroy_that_leaves_the_object_harms_nobody() {
    let yaml =
        |only| json!({ "yaml_body": "{apiVersion: v1, kind: ConfigMap, metadata: {name: app}}", "apply_only": only });
    let case =
        |only| Case::new([change("kubectl_manifest.a", "delete", yaml(only)), map("kubernetes_config_map.b", "no-op")]);
    assert_eq!([case(true).outcome(), case(false).outcome()], ["Safe", LOST]);
}

#[test]
fn a_destroy_takes_what_is_inside_the_object() {
    let entry = json!({ "cluster_name": "c", "principal_arn": "p", "policy_arn": "a" });
    let definition = ("apiextensions.k8s.io/v1", "CustomResourceDefinition", "policies.example.test");
    for pair in [
        [
            change("aws_iam_role.a", "delete,create", json!({ "name": "r" })),
            change("aws_iam_role_policy.b", "no-op", json!({ "role": "r", "name": "p" })),
        ],
        [map("kubernetes_config_map.a", "delete,create"), data("b", "no-op", "m", json!({ "k": "v" }))],
        [
            change("kubernetes_namespace.a", "delete", named("", "default")),
            change("helm_release.b", "no-op", json!({ "name": "x" })),
        ],
        [
            change("aws_eks_access_entry.a", "delete,create", entry.clone()),
            change("aws_eks_access_policy_association.b", "no-op", entry),
        ],
        [
            manifest("kubernetes_manifest.a", "delete", definition.0, definition.1, definition.2),
            manifest("kubernetes_manifest.b", "no-op", "example.test/v1", "Policy", "x"),
        ],
    ] {
        assert_eq!(Case::new(pair).outcome(), LOST);
    }
}

#[test]
fn an_update_that_drops_a_role_races_its_new_attachment() {
    let listed = change("aws_iam_policy_attachment.a", "update", json!({ "roles": ["x", "y"], "policy_arn": "p" }));
    let single = change("aws_iam_role_policy_attachment.b", "create", json!({ "role": "y", "policy_arn": "p" }));
    assert_eq!(Case::new([with(listed, "change.after.roles", json!(["x"])), single]).outcome(), RACE);
}

#[test]
fn one_managers_destroy_wipes_other_keys_too() {
    let case = |manager| {
        Case::new([
            data("old", "delete", "m", json!({ "a": "1" })),
            data("new", "create", manager, json!({ "b": "1" })),
        ])
    };
    assert_eq!(
        [case("m").outcome(), case("m").waits(NEW, OLD).outcome(), case("n").outcome()],
        [RACE, "Safe", "warning contested-field"]
    );
}

#[test]
fn a_handover_between_managers_depends_on_order_value_and_force() {
    let old = || data("old", "delete", "m", json!({ "k": "1" }));
    let new = |action, value| data("new", action, "n", json!({ "k": value }));
    assert_eq!(Case::new([old(), new("create", "1")]).outcome(), "warning handover-gap");
    assert_eq!(Case::new([old(), new("create", "1")]).waits(OLD, NEW).outcome(), "Safe");
    assert_eq!(Case::new([old(), new("no-op", "1")]).outcome(), "Safe");
    assert_eq!(Case::new([old(), new("create", "2")]).outcome(), RACE);
    let forced = with(new("create", "2"), "change.after.force", json!(true));
    assert_eq!(Case::new([old(), forced]).outcome(), "warning handover-gap");
}

#[test]
fn unknown_data_does_not_hide_the_wipe() {
    let new = with(data("new", "create", "m", json!(null)), "change.after_unknown.data", json!(true));
    assert_eq!(Case::new([data("old", "delete", "m", json!({ "k": "1" })), new]).outcome(), RACE);
}

#[test]
fn data_on_a_map_is_safe_if_it_waits_for_the_map() {
    let case =
        || Case::new([map("kubernetes_config_map.a", "create"), data("new", "create", "m", json!({ "k": "1" }))]);
    assert_eq!(case().waits(NEW, "kubernetes_config_map.a").outcome(), "Safe");
    assert_eq!(case().outcome(), "error used-before-created");
    assert_eq!(doubts(&case().report_without_graph()), [UnjudgedReason::UnknownOrder]);
}

#[test]
fn data_that_leaves_a_map_matters_only_if_the_map_sets_it() {
    let case = |expressions| {
        let kept = with(map("kubernetes_config_map.a", "no-op"), "change.after.data", json!({ "k": "1" }));
        Case::new([kept, data("old", "delete", "m", json!({ "k": "1" }))])
            .blocks(json!([{ "address": "kubernetes_config_map.a", "expressions": expressions }]))
    };
    assert_eq!(case(json!({})).outcome(), "Safe");
    assert_eq!(case(json!({ "data": { "constant_value": { "k": "1" } } })).outcome(), "warning destroy-removes-owned");
}

#[test]
fn surviving_resources_must_not_erase_each_other() {
    let pair = |manager, fields| {
        Case::new([data("a", "no-op", "m", json!({ "k": "1" })), data("b", "create", manager, fields)]).outcome()
    };
    assert_eq!(pair("m", json!({ "j": "1" })), "error shared-field-manager");
    assert_eq!(pair("n", json!({ "k": "2" })), "error contested-field");
    assert_eq!([pair("m", json!({ "k": "1" })), pair("n", json!({ "j": "1" }))], ["Safe", "Safe"]);
    let whole = manifest("kubernetes_manifest.a", "no-op", "v1", "ConfigMap", "app");
    assert_eq!(
        Case::new([whole, data("b", "create", "Terraform", json!({ "k": "1" }))]).outcome(),
        "error shared-field-manager"
    );
}

#[test]
fn without_a_graph_a_shared_dependency_that_changes_cannot_be_judged() {
    let case = |action| {
        let stored = json!([{ "address": "kubernetes_config_map.old", "depends_on": ["terraform_data.t"] }]);
        let inner = json!({ "resources": [{ "address": "kubernetes_config_map.new" }] });
        let changes = [
            map("kubernetes_config_map.old", "delete"),
            map("module.m.kubernetes_config_map.new", "create"),
            change("terraform_data.t", action, json!({})),
        ];
        let case = Case::new(changes).with("prior_state.values.root_module.resources", stored);
        let call = json!({ "depends_on": ["terraform_data.t"], "module": inner });
        outcome(&case.with("configuration.root_module.module_calls.m", call).report_without_graph())
    };
    assert_eq!([case("update"), case("no-op")], ["CannotJudge", RACE]);
}

#[test]
fn a_targeted_plan_is_judged_against_the_whole_state() {
    let stored = json!({ "address": "kubernetes_config_map.b", "mode": "managed", "type": "kubernetes_config_map", "values": named("default", "app") });
    let case = |address| {
        Case::new([map(address, "delete")])
            .with("prior_state.values.root_module.resources", json!([stored]))
            .blocks(json!([{ "address": "kubernetes_config_map.b" }]))
    };
    assert_eq!(
        [case("kubernetes_config_map.a").outcome(), case("kubernetes_secret.a").outcome()],
        [LOST, "NothingFound"]
    );
}

#[test]
fn what_cannot_be_judged_is_counted_and_not_called_safe() {
    let unknown = |entry, marks| with(entry, "change.after_unknown", marks);
    let report = Case::new([
        change("aws_vpc.a", "create", json!({})),
        change("aws_subnet.unchanged", "no-op", json!({})),
        unknown(
            change("aws_iam_role_policy_attachment.a", "create", json!({ "policy_arn": "p" })),
            json!({ "role": true }),
        ),
        unknown(change("aws_iam_role.a", "create", json!({ "name_prefix": "node-" })), json!({ "name": true })),
        map("kubernetes_config_map.a", "delete"),
        change("helm_release.a", "create", json!({ "name": "a" })),
    ])
    .with("deferred_changes", json!([{ "resource_change": { "address": "kubernetes_manifest.later" } }]))
    .report();
    assert_eq!((outcome(&report).as_str(), report.changes), ("NothingFound", 6));
    assert_eq!(
        doubts(&report),
        [
            UnjudgedReason::UnknownName,
            UnjudgedReason::UnknownContents,
            UnjudgedReason::Deferred,
            UnjudgedReason::UnknownType
        ]
    );
}

#[test]
fn what_is_forgotten_may_be_in_a_chart_or_in_its_way() {
    for [release, object] in [["forget", "create"], ["create", "forget"]] {
        let changes =
            [change("helm_release.a", release, json!({ "name": "a" })), map("kubernetes_config_map.a", object)];
        assert_eq!(doubts(&Case::new(changes).report()), [UnjudgedReason::UnknownContents]);
    }
}

#[test]
fn a_crowd_on_one_object_is_never_called_safe() {
    let crowd = |name: &'static str, action| {
        (0..600).map(move |n| data(&format!("{name}{n}"), action, &format!("{name}{n}"), json!({ "k": "1" })))
    };
    assert_eq!(Case::new(crowd("old", "delete").chain(crowd("new", "no-op"))).outcome(), "CannotJudge");
}

#[test]
fn a_second_whole_owner_is_judged_by_what_its_create_does() {
    let patch = |address, labels| {
        let body = format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: app, labels: {labels}}}}}");
        change(address, "create", json!({ "yaml_body": body }))
    };
    let case = || Case::new([map("kubernetes_config_map.a", "create"), patch("kubectl_manifest.b", "{}")]);
    assert_eq!(case().outcome(), "error already-exists");
    assert_eq!(case().waits("kubectl_manifest.b", "kubernetes_config_map.a").outcome(), "Safe");
    let twins = |labels| Case::new([patch("kubectl_manifest.a", "{}"), patch("kubectl_manifest.b", labels)]).outcome();
    assert_eq!([twins("{}"), twins("{k: v}")], ["Safe", "warning contested-field"]);
}

#[test]
fn a_policy_attachment_holds_its_users_and_groups_too() {
    for (list, single) in [("users", "user"), ("groups", "group")] {
        let listed = |action| {
            change("aws_iam_policy_attachment.a", action, json!({ "roles": [], list: ["x"], "policy_arn": "p" }))
        };
        let new = change(
            &format!("aws_iam_{single}_policy_attachment.b"),
            "create",
            json!({ single: "x", "policy_arn": "p" }),
        );
        for old in [listed("delete"), with(listed("update"), &format!("change.after.{list}"), json!([]))] {
            assert_eq!(Case::new([old, new.clone()]).outcome(), RACE, "{list}");
        }
    }
}

#[test]
fn an_action_is_not_called_safe() {
    let report =
        Case::new([]).with("action_invocations", json!([{ "address": "action.aws_lambda_invoke.a" }])).report();
    assert_eq!((doubts(&report), report.changes), (vec![UnjudgedReason::Action], 1));
}
