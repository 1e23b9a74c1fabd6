//! `junit.xml`: a suite for each scenario, and a case for each row.

use std::path::Path;
use std::time::Duration;

use applyrace_model::Verdict;
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use crate::change::headline;
use crate::escape::plain;
use crate::words::RATE_WARNING;
use crate::{BaselineChange, ChangeKind, Report, Row, cost, story, thresholds};

/// Keeps the sum of a file's times from overflowing.
const MAX_SECONDS: f64 = 1e9;

pub(crate) fn document(report: &Report, folder: &Path) -> String {
    let mut document = quick_junit::Report::new("applyrace");
    for rows in report.scenarios() {
        let mut suite = TestSuite::new(plain(&rows[0].scenario));
        suite.add_property(("run", plain(&report.provenance()).as_str()));
        let change = |row| report.comparison().and_then(|comparison| comparison.of(row));
        suite.add_test_cases(rows.iter().map(|row| judged(row, report, change(row), folder)));
        suite.set_system_out(lines(cost::sentences(rows).into_iter().chain(thresholds::sentences(rows))));
        document.add_test_suite(suite);
    }
    let mut rest = TestSuite::new("applyrace");
    rest.add_test_cases(unjudged(report));
    document.add_test_suites(Some(rest).filter(|suite| suite.tests > 0));
    // Writing to memory cannot fail, and an empty file would be no pass either.
    document.to_string().unwrap_or_default()
}

fn judged(row: &Row, report: &Report, change: Option<&BaselineChange>, folder: &Path) -> TestCase {
    let subject = format!("{} {}", row.scenario, row.name());
    let (mut status, message) = match change {
        Some(change) if change.kind == ChangeKind::Worse => (red(NonSuccessKind::Failure), change.to_string()),
        _ if row.verdict == Verdict::Inconclusive => {
            (red(NonSuccessKind::Error), format!("{subject} is inconclusive: {}", row.consequence()))
        }
        _ if row.is_surprise() && report.is_of_changes() => {
            (red(NonSuccessKind::Failure), format!("{}: {}. {}", row.scenario, row.verdict, headline(row)))
        }
        _ if row.is_surprise() => {
            (red(NonSuccessKind::Failure), format!("{subject} is {}, not {}", row.verdict, row.expected))
        }
        _ => (TestCaseStatus::success(), String::new()),
    };
    let details = lines(facts(row).into_iter().chain(change.map(ToString::to_string)))
        + &story::of(row, folder).unwrap_or_default();
    status.set_message(plain(&message)).set_type(row.verdict.to_string()).set_description(&details);
    let mut case = case(&row.scenario, &row.name(), status);
    case.set_time(Duration::try_from_secs_f64(row.seconds.min(MAX_SECONDS)).unwrap_or_default());
    case.set_system_out(details);
    case
}

fn facts(row: &Row) -> Vec<String> {
    let mut facts = vec![format!("{}: {}. {}", row.verdict, row.evidence(), row.consequence())];
    facts.extend(row.caveats.iter().map(|caveat| format!("caveat: {caveat}")));
    facts.extend(row.rates.iter().map(|rate| format!("{}: {}", cost::RATE_HEADING, rate.with_interval())));
    facts.extend(row.rates.first().map(|_| RATE_WARNING.to_owned()));
    if row.cost.is_some() {
        let cells = cost::HEADINGS.iter().zip(cost::cells(row)).map(|(heading, cell)| format!("{heading} {cell}"));
        facts.push(format!("cost: {}", cells.collect::<Vec<_>>().join(", ")));
    }
    facts
}

/// The cases that have no row: what was skipped, what went missing, and the run itself.
fn unjudged(report: &Report) -> Vec<TestCase> {
    let with = |mut status: TestCaseStatus, message: &str| {
        status.set_message(plain(message));
        status
    };
    let skipped = report.skipped.iter().map(|skipped| {
        let name = format!("{} ({})", skipped.strategy, skipped.engine);
        case(&skipped.scenario, &name, with(TestCaseStatus::skipped(), &skipped.reason))
    });
    let missing = (report.comparison().into_iter().flat_map(|comparison| &comparison.changes))
        .filter(|change| change.kind == ChangeKind::Missing)
        .map(|change| case(&change.scenario, &change.name(), with(red(NonSuccessKind::Error), &change.to_string())));
    // A shard may well have no rows, when there are more shards than rows.
    let nothing = (report.results.is_empty() && report.shard.is_none()).then_some("no strategy was run");
    let error = (report.error.as_deref().or(nothing))
        .map(|error| case("applyrace", "the run is complete", with(red(NonSuccessKind::Error), error)));
    skipped.chain(missing).chain(error).collect()
}

fn red(kind: NonSuccessKind) -> TestCaseStatus {
    TestCaseStatus::non_success(kind)
}

fn case(scenario: &str, name: &str, status: TestCaseStatus) -> TestCase {
    let mut case = TestCase::new(plain(name), status);
    case.set_classname(plain(scenario));
    case
}

fn lines(lines: impl Iterator<Item = String>) -> String {
    lines.map(|line| plain(&line) + "\n").collect()
}
