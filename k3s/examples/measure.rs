//! Times the local control plane: its start, a write, a read and its stop; and a supervised child.
//! The argument is the number of writes (default 2000). A large one shows whether the store lasts.

use std::{error::Error, time::Instant};

use applyrace_k3s::{Cluster, ClusterChoice};
use applyrace_programs::{Programs, Supervised};
use k8s_openapi::api::core::v1::ConfigMap;
use kube::api::{Api, Patch, PatchParams};
use serde_json::json;

const READS: u32 = 2000;
const CHILDREN: u32 = 200;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let writes: u32 = std::env::args().nth(1).map_or(Ok(2000), |count| count.parse())?;

    let clock = Instant::now();
    let cluster = Cluster::start(&ClusterChoice::Local, &Programs::new()).await?;
    println!("start  {:.1?}", clock.elapsed());

    let maps = Api::<ConfigMap>::default_namespaced(cluster.client());
    let clock = Instant::now();
    for count in 0..writes {
        let map = json!({
            "apiVersion": "v1", "kind": "ConfigMap", "metadata": { "name": "measured" },
            "data": { "count": count.to_string(), "padding": "x".repeat(1000) },
        });
        maps.patch("measured", &PatchParams::apply("measure"), &Patch::Apply(map)).await?;
    }
    println!("apply  {:.1?} each, {writes} times", clock.elapsed() / writes.max(1));

    let clock = Instant::now();
    for _ in 0..READS {
        maps.get("measured").await?;
    }
    println!("get    {:.1?} each, {READS} times", clock.elapsed() / READS);

    let clock = Instant::now();
    cluster.stop().await;
    println!("stop   {:.1?}", clock.elapsed());

    let clock = Instant::now();
    for _ in 0..CHILDREN {
        Supervised::spawn(tokio::process::Command::new("true"))?.child().wait().await?;
    }
    println!("child  {:.1?} each, {CHILDREN} times", clock.elapsed() / CHILDREN);
    Ok(())
}
