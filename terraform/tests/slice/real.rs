//! Applies `before`, plans `after`, and compares the operations and their order with those of the user's plan.

use std::collections::{BTreeMap, BTreeSet};
use std::{fs, path::Path, process::Stdio};

use applyrace_model::Tool;
use applyrace_programs::{Programs, Supervised};
use applyrace_terraform::sandbox::{Inputs, Sandbox, WorkingCopy};
use applyrace_terraform::slice::Slice;
use applyrace_terraform::source::Folder;
use applyrace_terraform::{Action, Change, Node, Plan};
use serde_json::{Value, json};

use crate::plans::{Planned, tangle};
use crate::server::Server;

const MANIFEST_DIR: &str = env!("CARGO_MANIFEST_DIR");

#[tokio::test]
async fn terraform_plans_the_known_changes_and_a_tangle_in_their_own_order() {
    known_changes(Tool::Terraform, 0..1).await;
}

#[tokio::test]
#[ignore = "slow: applies a whole stack"]
async fn slow_tofu_rebuilds_and_applies_a_whole_stack() {
    stack(Tool::Tofu, "~> 2.0").await;
}

#[tokio::test]
#[ignore = "takes minutes"]
async fn slow_each_tool_and_provider_does_both() {
    known_changes(Tool::Tofu, 1..5).await;
    known_changes(Tool::Terraform, 5..9).await;
    stack(Tool::Terraform, "~> 3.0").await;
}

#[tokio::test]
#[ignore = "takes half a minute"]
async fn slow_a_loss_that_every_order_causes_shows_in_the_next_plan() {
    let (_server, run) = known_changes(Tool::Tofu, 0..0).await;
    // Some of the changes fail loudly.
    attempt(&run.after, &["apply", "saved"]).await.unwrap_err();
    succeed(&run.after, &["plan", "-out=next"]).await;
    let next = Plan::parse("next", succeed(&run.after, &["show", "-json", "next"]).await.as_bytes()).unwrap();
    let is_settled = |case: &str| {
        let mut changes = next.changes().iter().filter(|one| one.address.starts_with(&format!("module.{case}.")));
        changes.all(|change| change.action == Action::NoOp)
    };
    for case in ["data-into-module-moved", "data-into-module-removed", "data-into-module-own-manager", "swap-ordered"] {
        assert!(is_settled(case), "{case}");
    }
    for case in ["old-owner-removed-later", "shared-field-manager", "swap-ordered-backwards"] {
        assert!(!is_settled(case), "{case}");
    }
}

/// Each slice is a module with a namespace of its own, so that one run of the tool does for all.
async fn known_changes(tool: Tool, seeds: std::ops::Range<u64>) -> (Server, Run) {
    let mut cases: BTreeMap<String, Planned> =
        seeds.map(|seed| (format!("tangle-{seed}"), tangle(seed, &format!("tangle-{seed}")))).collect();
    for entry in fs::read_dir(Path::new(MANIFEST_DIR).join("../tests/changes")).unwrap().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        let read = |file| fs::read_to_string(entry.path().join(file));
        if let (Ok(plan), Ok(graph)) = (read("plan.json"), read("plan.dot")) {
            cases.insert(name.clone(), Planned::parse(&plan.replace("kube-system", &name), &graph));
        }
    }
    assert!(cases.len() >= 10);

    let mut all = Slice::default();
    let slices: Vec<Slice> = cases.values().map(Planned::slice).collect();
    let calls: Value = cases.keys().map(|name| (name, json!({ "source": format!("./{name}") }))).collect();
    for (name, slice) in cases.keys().zip(&slices) {
        assert_eq!(slice.unjudged, [""; 0], "{name}");
        for (files, own) in [(&mut all.before, &slice.before), (&mut all.after, &slice.after)] {
            files.extend(own.iter().map(|(path, text)| (format!("{name}/{path}"), text.clone())));
            files.insert("main.tf.json".into(), json!({ "module": calls }).to_string());
        }
        all.setup.extend(slice.setup.clone());
    }
    let server = Server::start().await;
    let run = Run::of_slice(tool, &server, &all).await;
    let rebuilt = run.planned();
    for ((name, original), slice) in cases.iter().zip(&slices) {
        assert_same_operations(original, slice, &rebuilt, &format!("module.{name}."));
    }
    (server, run)
}

async fn stack(tool: Tool, provider_version: &str) {
    let files = |side: &str| {
        let read = |path: &str| fs::read_to_string(format!("{MANIFEST_DIR}/tests/slice/stack/{path}")).unwrap();
        let providers = json!({ "terraform": { "required_providers": {
            "kubernetes": { "source": "hashicorp/kubernetes", "version": provider_version },
            "kubectl": { "source": "alekc/kubectl" },
        } } });
        Folder::Files(BTreeMap::from([
            ("main.tf".into(), read(&format!("{side}.tf"))),
            ("both.tf".into(), read("both.tf")),
            ("providers.tf.json".into(), providers.to_string()),
            ("app/main.tf".into(), read("app.tf")),
            ("chart/Chart.yaml".into(), "apiVersion: v2\nname: chart\nversion: 1.0.0\n".into()),
        ]))
    };
    let server = Server::start().await;
    let setup: Vec<Value> = serde_saphyr::from_str(include_str!("stack/setup.yaml")).unwrap();
    let user = Run::new(tool, &server, &setup, [files("before"), files("after")]).await;
    // Every name has this prefix, so the slice can share the server.
    let original = Planned::parse(&user.plan.replace("mine-", "copy-"), &user.graph.replace("mine-", "copy-"));
    let slice = original.slice();
    assert!(!format!("{slice:?}").contains("hunter2"));
    let unjudged: Vec<_> = slice.unjudged.iter().map(|line| line.split_once(':').unwrap().0).collect();
    assert_eq!(unjudged, ["helm_release.ingress", "kubernetes_config_map_v1_data.shared"]);

    let run = Run::of_slice(tool, &server, &slice).await;
    assert_same_operations(&original, &slice, &run.planned(), "");
    succeed(&run.after, &["apply", "-no-color", "saved"]).await;
    succeed(&run.after, &["plan", "-no-color", "-detailed-exitcode"]).await;
    let text = server.get("/api/v1/namespaces/copy-shop/configmaps/text").await;
    assert_eq!(text["data"]["script"], "${a} $${b} %{ if c } %%{d} $$${e} $ % \\n \"\r\n$");
}

/// `before` applied and `after` planned.
struct Run {
    after: WorkingCopy,
    plan: String,
    graph: String,
    _sandbox: Sandbox,
}

impl Run {
    async fn of_slice(tool: Tool, server: &Server, slice: &Slice) -> Self {
        let folders = [&slice.before, &slice.after].map(|files| Folder::Files(files.clone()));
        Self::new(tool, server, &slice.setup, folders).await
    }

    async fn new(tool: Tool, server: &Server, setup: &[Value], folders: [Folder; 2]) -> Self {
        for manifest in setup {
            server.apply(manifest).await;
        }
        let (programs, inputs) = (Programs::new().unconfined(), Inputs::default());
        let (sandbox, copies) = Sandbox::prepare(tool, &programs, None, &folders, &inputs).await.unwrap();
        sandbox.connect(&server.connection).unwrap();
        let [before, after] = copies.try_into().unwrap();
        succeed(&before, &["apply", "-no-color", "-auto-approve"]).await;
        succeed(&after, &["plan", "-no-color", "-out=saved"]).await;
        let (plan, graph) =
            tokio::join!(succeed(&after, &["show", "-json", "saved"]), succeed(&after, &["graph", "-plan=saved"]));
        Self { after, plan, graph, _sandbox: sandbox }
    }

    fn planned(&self) -> Planned {
        Planned::parse(&self.plan, &self.graph)
    }
}

async fn succeed(copy: &WorkingCopy, arguments: &[&str]) -> String {
    attempt(copy, arguments).await.unwrap_or_else(|output| panic!("{arguments:?}\n{output}"))
}

async fn attempt(copy: &WorkingCopy, arguments: &[&str]) -> Result<String, String> {
    let [stdout, stderr] = [(); 2].map(|()| tempfile::NamedTempFile::new().unwrap());
    let mut command = copy.command();
    command.args(arguments).stdin(Stdio::null()).stdout(stdout.reopen().unwrap()).stderr(stderr.reopen().unwrap());
    let mut child = Supervised::spawn(command).unwrap();
    let status = tokio::time::timeout(std::time::Duration::from_secs(180), child.child().wait()).await;
    let [stdout, stderr] = [stdout, stderr].map(|file| fs::read_to_string(file).unwrap());
    if status.unwrap().unwrap().success() { Ok(stdout) } else { Err(stdout + &stderr) }
}

fn assert_same_operations(original: &Planned, slice: &Slice, rebuilt: &Planned, prefix: &str) {
    let is_facing = |change: &Change| ["kube", "helm"].iter().any(|start| change.resource_type.starts_with(start));
    let wanted = operations(original, |change| is_facing(change).then(|| change.address.clone()));
    let given = operations(rebuilt, |change| {
        if !is_facing(change) {
            return None;
        }
        let address = change.address.strip_prefix(prefix)?;
        Some(slice.addresses[address].clone())
    });
    assert_eq!(given.keys().collect::<Vec<_>>(), wanted.keys().collect::<Vec<_>>(), "{prefix}");
    let (wanted, given) = (pairs(original, &wanted), pairs(rebuilt, &given));
    assert_eq!(wanted.difference(&given).collect::<Vec<_>>(), [""; 0], "order was lost in {prefix}");
    assert_eq!(given.difference(&wanted).collect::<Vec<_>>(), [""; 0], "order was added in {prefix}");
}

/// By such names as `destroy ADDRESS`.
fn operations(planned: &Planned, user_address: impl Fn(&Change) -> Option<String>) -> BTreeMap<String, Node> {
    let mut operations = BTreeMap::new();
    for change in planned.plan.changes() {
        let Some(address) = user_address(change) else { continue };
        for phase in change.phases() {
            let verb = if change.action == Action::Update { "Update".to_owned() } else { format!("{phase:?}") };
            let node = planned.graph.node(change, phase).unwrap();
            assert!(operations.insert(format!("{verb} {address}"), node).is_none());
        }
    }
    operations
}

fn pairs(planned: &Planned, operations: &BTreeMap<String, Node>) -> BTreeSet<String> {
    let all = operations.iter().flat_map(|first| operations.iter().map(move |then| (first, then)));
    let ordered = all.filter(|((_, first), (_, then))| planned.graph.must_precede(**first, **then));
    ordered.map(|((first, _), (then, _))| format!("{first}, then {then}")).collect()
}
