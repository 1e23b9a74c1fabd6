//! Scenario files as people write and save them, right and wrong.
#![allow(clippy::unwrap_used)]

use applyrace_model::{Error, Settings};
use applyrace_scenarios::{Scenario, ScenarioOrigin, Strategy, built_in_names, template};

const GOOD: &str = "\
format: 1
name: sample
params: {count: 2, text: hello}
identities:
  runner: {user: runner}
actors:
  terraform:
    as: runner
    operations:
      first:
        steps:
          - sleep: 5s
          - create: configmap default/one
            body: {data: {greeting: '${text}'}}
      second ${n}:
        copies: ${count}
        after: [first]
        steps: [{get: configmap default/one}]
invariants:
  exists:
    finally: present('configmap default/one')
strategies:
  parallel:
  serial: {expect: flaky}
";

fn load_with(bytes: impl AsRef<[u8]>, settings: &[(&str, &str)]) -> Result<Vec<Strategy>, Error> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("sample.yaml");
    std::fs::write(&path, bytes).unwrap();
    std::fs::write(folder.path().join("base.yaml"), GOOD).unwrap();
    let manifests = "---\n# two\nkind: Namespace\napiVersion: v1\nmetadata: {name: a}\n---\n---\nkind: List\nitems:\n- {kind: Namespace, apiVersion: v1, metadata: {name: b}}\n";
    std::fs::write(folder.path().join("objects.yaml"), manifests).unwrap();
    let settings: Settings = settings.iter().map(|(k, v)| (k.to_string(), v.to_string())).collect();
    Scenario::load(ScenarioOrigin::File(path))?.strategies(&settings)
}

fn load(bytes: impl AsRef<[u8]>) -> Result<Vec<Strategy>, Error> {
    load_with(bytes, &[])
}

fn plans(bytes: impl AsRef<[u8]>) -> String {
    format!("{:?}", load(bytes).unwrap().iter().map(|s| &s.spec).collect::<Vec<_>>())
}

#[test]
fn every_built_in_file_loads_and_says_where_it_is_from() {
    for name in built_in_names() {
        let scenario = Scenario::load(ScenarioOrigin::of(name)).unwrap();
        assert_eq!(scenario.name(), name);
        for strategy in scenario.strategies(&Settings::new()).unwrap() {
            let spec = strategy.spec;
            assert!(
                spec.report.is_some() && !spec.assumes.is_empty() && !spec.summary.is_empty(),
                "{name} {}",
                strategy.name
            );
        }
    }
    assert_eq!(load(template("2024").unwrap()).unwrap().len(), 2);
}

#[test]
fn how_a_file_was_saved_changes_nothing() {
    let utf16: Vec<u8> = format!("\u{feff}{GOOD}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(plans(utf16), plans(GOOD));
    let anchored = GOOD
        .replace("identities:", "x-who: &who {user: runner}\nidentities:")
        .replace("runner: {user: runner}", "runner: {<<: *who}");
    for variant in [
        format!("\u{feff}{GOOD}"),
        GOOD.replace('\n', "\r\n"),
        format!("# a comment\n---\n{GOOD}...\n"),
        format!("{GOOD}---\n"),
        GOOD.replace('\n', "  # why\n"),
        anchored,
    ] {
        assert_eq!(plans(&variant), plans(GOOD), "{variant}");
    }
}

#[test]
fn a_wrong_file_gets_its_line_and_a_suggestion() {
    for (right, wrong, line, says) in [
        ("invariants:", "invariant:", 19, "did you mean `invariants`?"),
        ("after:", "afer:", 17, "did you mean `after`?"),
        ("expect: flaky", "expcet: flaky", 24, "did you mean `expect`?"),
        ("expect: flaky", "expect: flakey", 24, "did you mean `flaky`?"),
        ("after: [first]", "after: [frist]", 17, "did you mean `first`?"),
        ("after: [first]", "after: ['second ${n}']", 17, "a cycle: `second 1` waits for `second 1`"),
        ("as: runner", "as: runer", 8, "did you mean `runner`?"),
        ("5s", "5 parsecs", 12, "write it like 30s"),
        ("5s", "5", 12, "give a duration its unit"),
        ("present(", "presnt(", 21, "did you mean `present`?"),
        ("one')", "one'", 21, "bad CEL at column"),
        ("present('configmap default/one')", "mapped('runer')", 21, "did you mean `runner`?"),
        ("${text}", "${txet}", 14, "did you mean `text`?"),
        ("{expect: flaky}", "{invariants: {exsts: null}}", 24, "did you mean `exists`?"),
        ("{expect: flaky}", "{use: seriel}", 24, "did you mean `serial`?"),
        ("format: 1", "format: 2", 1, "upgrade applyrace"),
        ("name: sample", "name: ../sample", 2, "cannot be a name"),
        ("name: sample", "name: sample\nname: again", 3, "bad YAML"),
        ("name: sample", "name: sample\nextends: sample.yaml", 3, "cycle"),
        ("name: sample", "name: sample\nsetup: [{file: gone.yaml}]", 3, "cannot read"),
        ("copies: ${count}", "copies: 99999999", 16, "from 1 to 1000"),
    ] {
        let message = load(GOOD.replacen(right, wrong, 1)).unwrap_err().to_string();
        assert!(message.contains(&format!("sample.yaml:{line}: ")) && message.contains(says), "{wrong}: {message}");
    }
}

#[test]
fn input_past_a_limit_is_refused() {
    let bomb: String =
        (1..12).map(|n| format!("x-{n}: &a{n} [{}]\n", vec![format!("*a{}", n - 1); 9].join(","))).collect();
    let nested_copies =
        GOOD.replace("  terraform:", "  terraform-${n}:\n    copies: 1000").replace("count: 2", "count: 1000");
    for (text, says) in [
        (format!("{GOOD}#{}", "x".repeat(9 << 20)), "8 MiB"),
        (format!("{GOOD}x-deep: {}{}", "[".repeat(200), "]".repeat(200)), "nest 64 deep"),
        (format!("{GOOD}x-0: &a0 x\n{bomb}"), "aliases expanded"),
        (nested_copies, "500,000 values"),
    ] {
        let message = load(text).unwrap_err().to_string();
        assert!(message.contains(says), "{message}");
    }
}

#[test]
fn a_setting_keeps_the_type_of_its_default_and_stays_text() {
    let hostile = "a: [b, ${count}]";
    let strategies = load_with(GOOD, &[("count", "3"), ("text", hostile)]).unwrap();
    let operations = &strategies[0].spec.actors["terraform"].operations;
    assert_eq!(operations.len(), 4);
    assert_eq!(operations["first"].steps.as_ref().unwrap()[1].body["data"]["greeting"], hostile);
    assert!(load_with(GOOD, &[("count", "many")]).unwrap_err().to_string().starts_with("--set count"));
}

#[test]
fn a_variant_keeps_only_the_strategies_that_it_lists() {
    let strategies = load("format: 1\nextends: base.yaml\nname: variant\nstrategies:\n  serial:\n").unwrap();
    let [serial] = &strategies[..] else { panic!("{} strategies", strategies.len()) };
    assert_eq!(serial.spec.expect.to_string(), "flaky");
    assert_eq!(serial.spec.actors["terraform"].parallelism.map(usize::from), Some(1));
}

#[test]
fn set_up_takes_manifests_inline_and_by_path() {
    let setup = "setup:\n- file: objects.yaml\n- yaml: |\n    {kind: Namespace, apiVersion: v1, metadata: {name: c}}\n    ---\n    {kind: Namespace, apiVersion: v1, metadata: {name: d}}\n";
    let strategies = load(format!("{setup}{GOOD}")).unwrap();
    let found: Vec<_> = strategies[0]
        .manifests
        .iter()
        .map(|m| (m.object["metadata"]["name"].as_str().unwrap(), m.place.line))
        .collect();
    assert_eq!(found, [("a", 3), ("b", 10), ("c", 4), ("d", 6)]);
}

#[test]
fn no_damage_to_a_file_causes_a_panic() {
    let (mut loaded, mut refused) = (0, 0);
    for position in (0..GOOD.len()).step_by(3) {
        for junk in ["", "\n", "{", "null", "- ", "${", "é"] {
            match load(format!("{}{junk}{}", &GOOD[..position], &GOOD[position + 1..])) {
                Ok(_) => loaded += 1,
                Err(_) => refused += 1,
            }
        }
    }
    assert!(loaded > 0 && refused > 0);
}
