//! A trial of each strategy, the search, and a trial of the real tool, each beside its floor on one
//! control plane. After criterion's own output it prints the ratios.
#![allow(missing_docs, clippy::unwrap_used)]

use std::cell::RefCell;
use std::time::Duration;

use applyrace_harness::{Harness, Probe, Subject, Timing};
use applyrace_k3s::{ClusterChoice, Programs};
use applyrace_reports::Engine;
use applyrace_scenarios::{Origin, Scenario, Settings, built_in_names};
use criterion::{Criterion, SamplingMode, criterion_group, criterion_main};
use tokio::runtime::{Builder, Runtime};

struct Bench {
    runtime: Runtime,
    harness: RefCell<Harness>,
}

impl Bench {
    /// The mean of all the runs that criterion asked for, unless a filter left the benchmark out.
    fn measure(&self, criterion: &mut Criterion, name: &str, subject: &Subject, probe: Probe) -> Option<Timing> {
        let mut group = criterion.benchmark_group(format!("{probe:?}"));
        group.sampling_mode(SamplingMode::Flat).sample_size(10).nresamples(2000);
        group.warm_up_time(Duration::from_millis(50)).measurement_time(Duration::from_millis(400));
        let mut samples = Vec::new();
        group.bench_function(name, |bencher| {
            bencher.iter_custom(|runs| {
                let timing = self.runtime.block_on(self.harness.borrow_mut().time(subject, probe, runs)).unwrap();
                samples.push((timing, runs as u32));
                timing.total
            });
        });
        // The last ten are the measurement, and the others the warm-up.
        let samples = &samples[samples.len().checked_sub(10)?..];
        let mean = |part: fn(&Timing) -> Duration| {
            samples.iter().map(|(timing, _)| part(timing)).sum::<Duration>()
                / samples.iter().map(|(_, runs)| runs).sum::<u32>()
        };
        Some(Timing { total: mean(|timing| timing.total), floor: mean(|timing| timing.floor) })
    }
}

fn subject(scenario: &str, strategy: &str, settings: &Settings, engine: Engine) -> Subject {
    Subject::on(Scenario::load(Origin::of(scenario)).unwrap().strategy(strategy, settings).unwrap(), engine).unwrap()
}

fn ratio(name: &str, time: Duration, floor: Duration) -> String {
    format!("{name}: {time:.2?} against {floor:.2?}, {:.2} times", time.div_duration_f64(floor))
}

fn trials(criterion: &mut Criterion) {
    let runtime = Builder::new_current_thread().enable_all().build().unwrap();
    let harness = RefCell::new(runtime.block_on(Harness::start(&ClusterChoice::Local, &Programs::new())).unwrap());
    let (bench, none) = (Bench { runtime, harness }, Settings::new());
    let (mut lines, mut all) = (Vec::new(), Timing::default());
    for scenario in built_in_names() {
        let strategies = Scenario::load(Origin::of(scenario)).unwrap().strategies(&none).unwrap();
        for strategy in strategies.into_iter().filter(|strategy| strategy.plan.commands().next().is_none()) {
            let name = format!("{scenario}/{}", strategy.name);
            let Some(Timing { total, floor }) = bench.measure(criterion, &name, &Subject::new(strategy), Probe::Trial)
            else {
                continue;
            };
            lines.push(ratio(&name, total, floor));
            all = Timing { total: all.total + total, floor: all.floor + floor };
        }
    }
    lines.push(ratio("one trial of each", all.total, all.floor));

    let writers = subject(
        "aws-auth-writers",
        "read-modify-write",
        &[("writers".to_owned(), "3".to_owned())].into(),
        Engine::Native,
    );
    lines.extend(
        bench
            .measure(criterion, "three writers", &writers, Probe::Search)
            .map(|t| ratio("the search", t.total, t.floor)),
    );

    let [native, real] =
        [Engine::Native, Engine::Tofu].map(|engine| subject("aws-auth-migration", "parallel", &none, engine));
    let probes = [
        ("native", &native, Probe::Trial),
        ("tofu", &real, Probe::Trial),
        ("tofu", &real, Probe::BareApply),
        ("tofu", &real, Probe::PlanAndApply),
    ];
    if let [Some(native), Some(real), Some(bare), Some(looped)] =
        probes.map(|(name, subject, probe)| bench.measure(criterion, name, subject, probe))
    {
        lines.push(ratio("a trial of the real tool, and a bare apply", real.total, bare.total));
        lines.push(ratio("a plan and an apply, and a built-in trial", looped.total, native.total));
    }
    println!("\n{}", lines.join("\n"));
    bench.runtime.block_on(bench.harness.into_inner().stop());
}

criterion_group!(benches, trials);
criterion_main!(benches);
