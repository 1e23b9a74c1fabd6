//! The whole run on the EKS module's upgrade, beside one plain apply of each side.
//!
//! The modules come from their registry, or from `APPLYRACE_TEST_MODULES`, which has a folder `NAME-VERSION` for each.
#![allow(missing_docs, clippy::unwrap_used)]

use std::fs;
use std::path::Path;
use std::time::Instant;

use applyrace_harness::{Harness, Options, TerraformChange, TestCase};
use applyrace_k3s::ClusterChoice;
use applyrace_model::Tool;
use applyrace_programs::Programs;
use applyrace_terraform::source::{Folder, Package};

const MODULES: [(&str, &str); 4] = [("eks", "19.21.0"), ("eks", "20.37.2"), ("kms", "2.1.0"), ("vpc", "5.21.0")];

/// With no `exec` block, as a plain apply would run that.
fn side(name: &str) -> Folder {
    let dir = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases/eks-v19-to-v20").join(name);
    let without_exec = |text: String| match text.split_once("  exec {") {
        Some((before, rest)) => before.to_owned() + rest.split_once('}').unwrap().1,
        None => text,
    };
    let file = |name: &str| (name.to_owned(), without_exec(fs::read_to_string(dir.join(name)).unwrap()));
    Folder::Files(["common.tf", "eks.tf"].map(file).into())
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let mut change = TerraformChange { before: side("before"), ..TerraformChange::new(Tool::Tofu, side("after")) };
    if let Some(dir) = std::env::var_os("APPLYRACE_TEST_MODULES") {
        let package = |(name, version): (&str, &str)| Package {
            source: format!("terraform-aws-modules/{name}/aws"),
            version: Some(version.to_owned()),
            dir: Path::new(&dir).join(format!("{name}-{version}")),
        };
        change.inputs.modules = MODULES.map(package).into();
    }
    let (start, test_case) = (Instant::now(), TestCase::change(change.clone()).unwrap());
    let mut harness = Harness::new(&ClusterChoice::Local, &Programs::new());
    let row = harness.judge(&test_case, &Options::default(), &mut |_| {}, Box::pin(std::future::pending())).await.row;
    let whole = start.elapsed().as_secs_f64();
    let plain = harness.time_plain_applies(change).await.unwrap().as_secs_f64();
    harness.stop().await;
    let (verdict, trials, replays) = (row.verdict, row.trials, row.replays);
    println!(
        "{verdict} in {trials} trials and {replays} replays: {whole:.0} s against {plain:.0} s, {:.2} times",
        whole / plain
    );
}
