//! Edits of files as people write them, and their patches under the real `patch`.

use std::fs;
use std::path::Path;
use std::process::Command;

use applyrace_model::Tool;
use tempfile::TempDir;

use super::edit::{ArgumentEdit, ArgumentValue, EditKind};
use super::{Edit, Edited, FixObstacle, KnownSecrets};

const SECRET: &str = "hunter2";

struct OneSecret;

impl KnownSecrets for OneSecret {
    fn is_in(&self, text: &str) -> bool {
        text.contains(SECRET)
    }

    fn has_part(&self, text: &str) -> bool {
        text.len() > 2 && SECRET.contains(text)
    }
}

fn set(block: &str, within: Option<&'static str>, name: &'static str, value: ArgumentValue) -> Edit {
    Edit(EditKind::Set(block.to_owned(), ArgumentEdit { within, name, value }))
}

fn edge(block: &str) -> Edit {
    set(block, None, "depends_on", ArgumentValue::Entry("t.b".to_owned()))
}

fn create_first(value: ArgumentValue) -> Edit {
    set("t.a", Some("lifecycle"), "create_before_destroy", value)
}

fn folder(files: &[(&str, &str)]) -> TempDir {
    let dir = TempDir::new().unwrap();
    for (name, text) in files {
        fs::create_dir_all(dir.path().join(name).parent().unwrap()).unwrap();
        fs::write(dir.path().join(name), text).unwrap();
    }
    dir
}

const PATCH: [&str; 4] = ["patch", "-p1", "--fuzz=0", "-i"];
const GIT_APPLY: [&str; 2] = ["git", "apply"];

#[track_caller]
fn apply(command: &[&str], patch: &str, dir: &Path) {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, patch).unwrap();
    let mut program = Command::new(command[0]);
    program.args(&command[1..]).arg(file.path()).current_dir(dir).env("GIT_CONFIG_GLOBAL", "/dev/null");
    let ran = program.output().unwrap();
    assert!(ran.status.success(), "{patch}{}", String::from_utf8_lossy(&[ran.stdout, ran.stderr].concat()));
}

/// The patch, once `patch -p1` has applied it. `git apply` has to take it too.
fn patched(dir: &TempDir, edits: &[Edit]) -> Result<String, FixObstacle> {
    let edited = Edited::of(dir.path(), dir.path(), Tool::Tofu, edits)?;
    let patch = super::to_patch(&edited, edited.place(), &OneSecret)?;
    apply(&["git", "apply", "--check"], &patch, dir.path());
    apply(&PATCH, &patch, dir.path());
    Ok(patch)
}

fn read(dir: &TempDir, name: &str) -> String {
    fs::read_to_string(dir.path().join(name)).unwrap()
}

#[test]
fn an_edit_changes_nothing_else_however_the_file_is_saved() {
    let native = [
        ("{\n  x = 1 # why\n}", edge("t.a"), "{\n  x = 1 # why\n\n  depends_on = [t.b]\n}"),
        ("{\n\tx = <<E\n}\nE\n}", edge("t.a"), "{\n\tx = <<E\n}\nE\n\n\tdepends_on = [t.b]\n}"),
        ("{ x = 1 }", edge("t.a"), "{\n  x = 1\n\n  depends_on = [t.b]\n}"),
        ("{}", edge("t.a"), "{\n  depends_on = [t.b]\n}"),
        ("{\n  depends_on = []\n}", edge("t.a"), "{\n  depends_on = [t.b]\n}"),
        ("{\n  depends_on = [t.c]\n}", edge("t.a"), "{\n  depends_on = [t.c, t.b]\n}"),
        ("{\n  depends_on = [\n    t.c # c\n  ]\n}", edge("t.a"), "{\n  depends_on = [\n    t.b,\n    t.c # c\n  ]\n}"),
        ("{\n}", create_first(ArgumentValue::True), "{\n  lifecycle {\n    create_before_destroy = true\n  }\n}"),
        (
            "{\n  lifecycle { create_before_destroy = true }\n}",
            create_first(ArgumentValue::False),
            "{\n  lifecycle { create_before_destroy = false }\n}",
        ),
    ];
    let json = [
        ("{}", edge("t.a"), r#"{"depends_on": ["t.b"]}"#),
        ("[{\n  \"x\": 1.50\n}]", edge("t.a"), "[{\n  \"depends_on\": [\"t.b\"],\n  \"x\": 1.50\n}]"),
        (r#"{"depends_on": ["t.c"]}"#, edge("t.a"), r#"{"depends_on": ["t.b","t.c"]}"#),
        ("{}", create_first(ArgumentValue::True), r#"{"lifecycle": {"create_before_destroy":true}}"#),
    ];
    let native = native.map(|case| ("my main.tf", "# é\nresource t \"a\" BODY\n", case));
    let json = json.map(|case| ("main.tf.json", "{\"resource\": [{\"t\": {\"a\": BODY}}]}\n", case));
    let savings: [fn(&str) -> String; 4] =
        [str::to_owned, |it| it.replace('\n', "\r\n"), |it| format!("\u{feff}{it}"), |it| it.trim_end().to_owned()];
    for (name, frame, (before, edit, after)) in native.into_iter().chain(json) {
        for save in savings {
            let dir = folder(&[(name, &save(&frame.replace("BODY", before)))]);
            patched(&dir, std::slice::from_ref(&edit)).unwrap();
            assert_eq!(read(&dir, name), save(&frame.replace("BODY", after)));
        }
    }
}

#[test]
fn a_block_is_found_in_the_files_that_the_tool_reads_and_only_within_the_repository() {
    let block = "resource \"t\" \"a\" {}\n";
    let calls = r#"{"module": {"own": {"source": "./m"}, "far": {"source": "../far"}, "remote": {"source": "a/b/c"}}}"#;
    let top = folder(&[
        ("root/calls.tf.json", calls),
        ("root/m/a_override.tf", block),
        ("root/m/main.tf", block),
        ("root/m/main.tofu", block),
        ("far/main.tf", block),
    ]);
    let root = top.path().canonicalize().unwrap().join("root");
    let edited = |edit| Edited::of(&root, &root, Tool::Tofu, &[edit]);
    assert_eq!(Vec::from_iter(edited(edge("module.own.t.a")).unwrap().files.into_keys()), [root.join("m/main.tofu")]);
    let shared = Edited::of(&root, top.path(), Tool::Tofu, &[edge("module.far.t.a")]).unwrap().shared_files();
    assert_eq!(shared, [root.with_file_name("far").join("main.tf")]);
    for block in ["module.far.t.a", "module.remote.t.a"] {
        assert_eq!(edited(edge(block)).unwrap_err(), FixObstacle::Outside(block.to_owned()));
    }
    assert_eq!(edited(edge("t.a")).unwrap_err(), FixObstacle::NotEditable("t.a".to_owned()));
}

#[test]
fn new_blocks_get_a_file_of_a_free_name_and_can_be_undone() {
    let (dir, add) = (folder(&[("moved.tf", "# own\r\n")]), [Edit(EditKind::Add("moved {\n}\n".to_owned()))]);
    drop(Edited::of(dir.path(), dir.path(), Tool::Tofu, &add).unwrap().write().unwrap());
    assert_eq!(fs::read_dir(&dir).unwrap().count(), 1);
    patched(&dir, &add).unwrap();
    assert_eq!([read(&dir, "moved.tf"), read(&dir, "moved-2.tf")], ["# own\r\n", "moved {\r\n}\r\n"]);
}

#[test]
fn no_patch_has_a_secret_or_a_part_of_one() {
    for value in ["\"hunter2\"", "join(\"\", [\"hunt\", \"er2\"])", r#""hunte\u00722""#, "1 # was hunter1"] {
        let dir = folder(&[("main.tf", &format!("resource \"t\" \"a\" {{\n  x = {value}\n}}\n"))]);
        let patch = patched(&dir, &[edge("t.a")]).unwrap();
        assert!(!patch.contains("hunt"), "{patch}");
        assert!(read(&dir, "main.tf").ends_with("\n\n  depends_on = [t.b]\n}\n"));
    }
    let one_line = folder(&[("main.tf", "resource \"t\" \"a\" { x = \"hunter2\" }\n")]);
    assert_eq!(patched(&one_line, &[edge("t.a")]), Err(FixObstacle::ShowsSecret));
}

#[test]
fn a_patch_applies_with_git_at_the_top_and_with_patch_in_the_root() {
    let edits = [edge("t.a"), Edit(EditKind::Add("moved {\n}\n".to_owned()))];
    for (command, place) in [(&GIT_APPLY[..], ""), (&PATCH[..], "live/my prod")] {
        // The top has files of the same names, which must stay as they are.
        let block = "resource \"t\" \"a\" {\n}\n# end\n";
        let top = folder(&[("live/my prod/main.tf", block), ("main.tf", block)]);
        assert!(Command::new("git").args(["init", "-q"]).current_dir(&top).status().unwrap().success());
        let edited = Edited::in_repository(&top.path().join("live/my prod"), Tool::Tofu, &edits).unwrap();
        apply(command, &super::to_patch(&edited, edited.place(), &OneSecret).unwrap(), &top.path().join(place));
        assert!(read(&top, "live/my prod/main.tf").contains("depends_on = [t.b]"), "{command:?}");
        assert_eq!([read(&top, "live/my prod/moved.tf"), read(&top, "main.tf")], ["moved {\n}\n", block]);
        assert!(!top.path().join("moved.tf").exists() && !top.path().join("live/my prod/live").exists());
    }
}
