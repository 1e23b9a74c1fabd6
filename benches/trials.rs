//! A trial of each strategy, the search, and a trial of the real tool, each beside its floor on one
//! control plane. After criterion's own output it prints the ratios, and where the time goes.
#![allow(missing_docs, clippy::unwrap_used)]

use std::cell::RefCell;
use std::ops::Range;
use std::time::Duration;

use applyrace_harness::{Harness, Probe, TestCase, Timing};
use applyrace_k3s::ClusterChoice;
use applyrace_model::Settings;
use applyrace_programs::Programs;
use applyrace_reports::Engine;
use applyrace_scenarios::{Scenario, ScenarioOrigin, built_in_names};
use criterion::{Criterion, SamplingMode, criterion_group, criterion_main};
use tokio::runtime::{Builder, Runtime};

const SAMPLES: usize = 10;
const TURNS: u64 = 20;

struct Bench {
    harness: RefCell<Harness>,
    runtime: Runtime,
}

/// The means of one run, in milliseconds.
#[derive(Clone, Copy, Default)]
struct Mean {
    total: f64,
    floor: f64,
    barriers: f64,
    looks: f64,
}

impl Mean {
    fn of(Timing { total, round_trips, runs }: Timing) -> Self {
        let [total, floor, barriers, looks] = [total, round_trips.floor(), round_trips.barriers, round_trips.looks]
            .map(|sum| sum.as_secs_f64() * 1000.0 / f64::from(runs));
        Self { total, floor, barriers, looks }
    }

    fn line(self, name: &str) -> String {
        let Self { total, floor, barriers, looks } = self;
        let rest = total - floor - barriers - looks;
        format!("{} (barriers {barriers:.2}, looks {looks:.2}, the rest {rest:.2})", ratio(name, total, floor))
    }
}

impl Bench {
    fn start() -> Self {
        let runtime = Builder::new_current_thread().enable_all().build().unwrap();
        let harness = runtime.block_on(Harness::start(&ClusterChoice::Local, &Programs::new())).unwrap();
        Self { harness: harness.into(), runtime }
    }

    fn time(&self, test_case: &TestCase, probe: Probe, seeds: Range<u64>) -> Timing {
        self.runtime.block_on(self.harness.borrow_mut().time(test_case, probe, seeds)).unwrap()
    }

    /// `None` if a filter left the benchmark out.
    fn measure(&self, criterion: &mut Criterion, name: &str, test_case: &TestCase, probe: Probe) -> Option<Mean> {
        let mut group = criterion.benchmark_group(format!("{probe:?}"));
        group.sampling_mode(SamplingMode::Flat).sample_size(SAMPLES).nresamples(2000);
        group.warm_up_time(Duration::from_millis(50)).measurement_time(Duration::from_millis(400));
        let (mut samples, mut drawn) = (Vec::new(), 0);
        group.bench_function(name, |bencher| {
            bencher.iter_custom(|runs| {
                let seeds = drawn..drawn + runs;
                drawn = seeds.end;
                let timing = self.time(test_case, probe, seeds);
                samples.push(timing);
                timing.total
            });
        });
        // The earlier ones were the warm-up.
        let mut sum = Timing::default();
        for &timing in samples[samples.len().checked_sub(SAMPLES)?..].iter() {
            sum += timing;
        }
        Some(Mean::of(sum))
    }
}

fn test_case(scenario: &str, strategy: &str, settings: &Settings, engine: Engine) -> TestCase {
    TestCase::on(Scenario::load(ScenarioOrigin::of(scenario)).unwrap().strategy(strategy, settings).unwrap(), engine)
        .unwrap()
}

fn ratio(name: &str, time: f64, floor: f64) -> String {
    format!("{name}: {time:.2} ms against {floor:.2} ms, {:.2} times", time / floor)
}

fn each_strategy(bench: &Bench, criterion: &mut Criterion) -> Vec<String> {
    let (mut lines, mut means) = (Vec::new(), Vec::new());
    for scenario in built_in_names() {
        let strategies = Scenario::load(ScenarioOrigin::of(scenario)).unwrap().strategies(&Settings::new()).unwrap();
        for strategy in strategies.into_iter().filter(|strategy| strategy.spec.commands().next().is_none()) {
            let name = format!("{scenario}/{}", strategy.name);
            if let Some(mean) = bench.measure(criterion, &name, &TestCase::new(strategy), Probe::Trial) {
                lines.push(mean.line(&name));
                means.push(mean);
            }
        }
    }
    let sum = means.into_iter().reduce(|sum, mean| Mean {
        total: sum.total + mean.total,
        floor: sum.floor + mean.floor,
        barriers: sum.barriers + mean.barriers,
        looks: sum.looks + mean.looks,
    });
    lines.extend(sum.map(|sum| sum.line("one trial of each")));
    lines
}

fn real_tool(bench: &Bench, criterion: &mut Criterion) -> Vec<String> {
    let [native, real] = [Engine::Native, Engine::Tofu]
        .map(|engine| test_case("aws-auth-migration", "parallel", &Settings::new(), engine));
    let probes = [Probe::Trial, Probe::BareApply, Probe::PlanAndApply];
    if probes.map(|probe| bench.measure(criterion, "tofu", &real, probe)).iter().any(Option::is_none) {
        return Vec::new();
    }
    // A machine's speed drifts, so the two sides of a ratio take turns. Each test case keeps a control plane set up.
    let (other, mut sums) = (Bench::start(), [Timing::default(); 4]);
    for turn in 0..TURNS {
        for (sum, probe) in sums.iter_mut().zip(probes) {
            *sum += bench.time(&real, probe, turn..turn + 1);
        }
        sums[3] += other.time(&native, Probe::Trial, turn * TURNS..(turn + 1) * TURNS);
    }
    let [real, bare, looped, native] = sums.map(|sum| Mean::of(sum).total);
    vec![
        ratio("a trial of the real tool, and a bare apply", real, bare),
        ratio("an apply with no saved plan, and a built-in trial", looped, native),
    ]
}

fn trials(criterion: &mut Criterion) {
    let bench = Bench::start();
    let mut lines = each_strategy(&bench, criterion);
    let three = [("writers".to_owned(), "3".to_owned())].into();
    let writers = test_case("aws-auth-writers", "read-modify-write", &three, Engine::Native);
    let search = bench.measure(criterion, "three writers", &writers, Probe::Search);
    lines.extend(search.map(|mean| mean.line("the search")));
    lines.extend(real_tool(&bench, criterion));
    println!("\n{}", lines.join("\n"));
}

criterion_group!(benches, trials);
criterion_main!(benches);
