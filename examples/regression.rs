//! applyrace as a library: `cargo run --example regression` prints a race, and
//! `cargo test --example regression` guards its fix.

use applyrace::{Error, Harness};

const SCENARIO: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/shared-labels.yaml");

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Error> {
    let mut harness = Harness::start().await?;
    println!("{}", harness.judge(SCENARIO, "parallel", &[]).await?);
    Ok(())
}

#[tokio::test]
async fn the_mesh_label_stays_in_every_order() -> Result<(), Error> {
    let mut harness = Harness::start().await?;

    let bug = harness.judge(SCENARIO, "parallel", &[]).await?;
    assert_eq!(bug.verdict(), applyrace::Verdict::Flaky, "{bug}");

    let fix = harness.judge(SCENARIO, "own-field-manager", &[]).await?;
    assert_eq!(fix.verdict(), applyrace::Verdict::Survives, "{fix}");
    assert!(fix.is_exhaustive(), "{fix}");
    Ok(())
}
