//! Writing a scenario: `new`, `list`, `validate`, `schema`, wrong files and the tutorial.

use crate::common::{Folder, project_file};
use serde_json::Value;

fn project_text(path: &str) -> String {
    std::fs::read_to_string(project_file(path)).unwrap()
}

#[test]
fn a_new_file_runs_and_shows_a_race() {
    let folder = Folder::new();
    folder.run(&["new", "mine"]).exits(0).says("applyrace run mine.yaml");
    folder.run(&["validate", "mine.yaml"]).exits(0).says("mine.yaml: valid (parallel, ordered)");
    folder.run(&["run", "mine.yaml", "--set", "level=debug"]).exits(0).says("FLAKY").says("SURVIVES");

    folder.write("mine.yaml", "my work");
    folder.run(&["new", "mine"]).exits(2).says("no file is ever overwritten");
    assert_eq!(folder.read("mine.yaml"), "my work");
    folder.run(&["new", "sub/mine"]).exits(2).says("cannot be a name");
}

#[test]
fn list_shows_the_library_and_one_scenario_in_full() {
    let folder = Folder::new();
    let all = folder.run(&["list"]).exits(0).stdout;
    let headings = all.lines().filter(|line| !line.starts_with(' ')).filter_map(|line| line.split_whitespace().next());
    assert_eq!(headings.collect::<Vec<_>>(), applyrace_scenarios::built_in_names());
    folder.run(&["list", "aws-auth-writers"]).exits(0).says("writers = 2").says("assumes").says("compare-and-swap");
}

#[test]
fn the_reference_names_every_key_of_the_schema() {
    let schema: Value = serde_json::from_str(&Folder::new().run(&["schema"]).exits(0).stdout).unwrap();
    assert!(schema["definitions"]["ResourceType"].to_string().contains("kubernetes_namespace_v1"));
    let pages = crate::common::files_under(project_file("docs").as_ref());
    let docs: String = pages.iter().filter_map(|page| std::fs::read_to_string(page).ok()).collect();
    let definitions = schema["definitions"].as_object().unwrap().values().chain([&schema]);
    for key in definitions.filter_map(|definition| definition["properties"].as_object()).flat_map(|keys| keys.keys()) {
        assert!(docs.contains(&format!("`{key}`")), "the docs lack `{key}`");
    }
}

const GOOD: &str = "\
format: 1
name: sample
setup:
  - {apiVersion: v1, kind: Namespace, metadata: {name: shop}}
actors:
  terraform:
    operations:
      first: {steps: [{sleep: 5s}]}
      second: {after: [first], steps: [{create: configmap shop/a}]}
invariants:
  exists: {finally: \"present('namespace shop')\"}
strategies:
  parallel: {}
";

#[test]
fn a_wrong_file_gets_its_line_a_suggestion_and_exit_2() {
    let folder = Folder::new();
    for (right, wrong, line, says) in [
        ("after:", "afer:", 9, "did you mean `after`?"),
        ("[first]", "[frist]", 9, "did you mean `first`?"),
        ("[first]", "[second]", 9, "a cycle"),
        ("5s", "5 parsecs", 8, "write it like 30s"),
        ("present(", "presnt(", 11, "did you mean `present`?"),
        ("configmap shop", "confgmap shop", 9, "did you mean `configmap`?"),
        ("kind: Namespace", "kind: Certificate", 4, "put its CRD in the set-up"),
    ] {
        folder.write("wrong.yaml", GOOD.replacen(right, wrong, 1));
        for command in ["validate", "run"] {
            folder.run(&[command, "wrong.yaml"]).exits(2).says(&format!("wrong.yaml:{line}: ")).says(says);
        }
    }
    folder.write("good.yaml", GOOD);
    folder.run(&["validate", "wrong.yaml", "good.yaml"]).exits(2).says("good.yaml: valid");
}

/// Otherwise the strategy changes nothing, and gets the verdict of another.
#[test]
fn a_misspelt_actor_in_a_strategy_is_refused() {
    let folder = Folder::new();
    folder.write("wrong.yaml", GOOD.replace("parallel: {}", "slow: {actors: {terrafrom: {approval: 1h}}}"));
    folder.run(&["validate", "wrong.yaml"]).exits(2).says("wrong.yaml:13: ").says("`terraform`");
}

#[test]
fn a_manifest_that_the_server_refuses_is_bad_input() {
    let folder = Folder::new();
    folder.write(
        "wrong.yaml",
        GOOD.replace("kind: Namespace, metadata: {", "kind: Secret, metadata: {namespace: no-such, "),
    );
    folder.run(&["run", "wrong.yaml"]).exits(2).says("wrong.yaml:4: the server refuses secret no-such/shop");
}

#[test]
fn arguments_that_match_nothing_get_a_suggestion_and_exit_2() {
    for (arguments, says) in [
        ("run aws-auth-migraton", "`aws-auth-migration`"),
        ("run aws-auth-migration --strategy movd", "`moved`"),
        ("run aws-auth-writers --set writer=3", "`writers`"),
        ("run aws-auth-writers --set writers=many", "like its default"),
        ("run --trials 0", "--trials"),
        ("run absent.yaml", "cannot read absent.yaml"),
    ] {
        Folder::new().run(&arguments.split(' ').collect::<Vec<_>>()).exits(2).says(says);
    }
}

#[test]
fn the_tutorial_shows_its_example_and_what_it_prints() {
    let (page, example) = (project_text("docs/tutorial.md"), project_text("examples/shared-labels.yaml"));
    let blocks = |language: &str| -> Vec<&str> {
        page.split(&format!("```{language}\n")).skip(1).map(|rest| rest.split_once("```").unwrap().0).collect()
    };
    assert_eq!(blocks("yaml").join("\n"), example);
    assert!(project_text("examples/regression.rs").ends_with(blocks("rust")[0]));

    let folder = Folder::new();
    folder.write("shared-labels.yaml", example);
    blocks("text")[0]
        .split("...\n")
        .fold(folder.run(&["run", "shared-labels.yaml"]).exits(0), |ran, part| ran.says(part));
}
