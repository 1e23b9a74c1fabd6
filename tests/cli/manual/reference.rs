//! Generates the tables of flags and of keys. With `UPDATE_MANUAL=1` it writes them, and otherwise it compares them.

use serde_json::Value;

use crate::common::{Folder, project_file};

const SHARED_HEADING: &str = "Control plane and programs:";

/// Fills each `<!-- generated: NAME -->` of a page, up to its `<!-- end -->`.
fn fill(page: &str, content: impl Fn(&str) -> String) -> String {
    let text = std::fs::read_to_string(project_file(page)).unwrap();
    let mut parts = text.split("<!-- generated: ");
    let mut filled = parts.next().unwrap().to_owned();
    for part in parts {
        let (name, rest) = (part.split_once(" -->").unwrap().0, part.split_once("<!-- end -->").unwrap().1);
        filled += &format!("<!-- generated: {name} -->\n{}<!-- end -->{rest}", content(name));
    }
    if std::env::var_os("UPDATE_MANUAL").is_some() {
        std::fs::write(project_file(page), &filled).unwrap();
    } else {
        assert!(filled == text, "{page} is out of date; run this test with UPDATE_MANUAL=1");
    }
    filled
}

fn cell(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ").replace('|', "\\|")
}

fn short_help(words: &[&str]) -> String {
    let folder = Folder::new();
    folder
        .command(words)
        .env_remove("APPLYRACE_BIN_DIR")
        .env("COLUMNS", "100")
        .output()
        .map(|it| String::from_utf8(it.stdout))
        .unwrap()
        .unwrap()
}

/// The entries of a help text: each name, and what is said of it.
fn entries(help: &str) -> Vec<(String, String)> {
    let mut entries: Vec<(String, String)> = Vec::new();
    for line in help.lines().skip_while(|line| !line.starts_with("Usage:")).filter(|line| line.starts_with("  ")) {
        match entries.last_mut() {
            Some((_, text)) if line.starts_with("        ") => *text += line,
            _ => {
                let (name, text) = line.trim().split_once("  ").unwrap_or((line.trim(), ""));
                entries.push((name.to_owned(), text.to_owned()));
            }
        }
    }
    entries.retain(|(name, _)| !["-h, --help", "-v, --verbose", "-V, --version", "help"].contains(&name.as_str()));
    entries
}

fn table(heading: &str, rows: impl IntoIterator<Item = (String, String)>) -> String {
    let rows = rows.into_iter().map(|(name, text)| format!("| `{}` | {} |\n", cell(&name), cell(&text)));
    format!("| {heading} | Meaning |\n|---|---|\n{}", rows.collect::<String>())
}

#[test]
fn the_flags_are_those_of_the_binary() {
    let commands = entries(&short_help(&["-h"]));
    let page = fill("docs/commands.md", |name| match name {
        "commands" => table("Command", commands.clone()),
        "cluster flags" => table("Flag", entries(&short_help(&["doctor", "-h"]))),
        command => {
            let help = short_help(&[command, "-h"]);
            table("Argument", entries(help.split(SHARED_HEADING).next().unwrap()))
        }
    });
    for (command, _) in commands {
        for (name, _) in entries(&short_help(&[&command, "-h"])) {
            assert!(page.contains(&format!("| `{}` |", cell(&name))), "docs/commands.md lacks {command} {name}");
        }
    }
}

/// A schema's own description, or the names of the definitions that it leads to.
fn described(schema: &Value, definitions: &Value) -> String {
    let (text, all) = (schema["description"].as_str().unwrap_or_default(), schema.to_string());
    let names = all.split("#/definitions/").skip(1).filter_map(|rest| rest.split('"').next());
    let has_a_table = |name: &&str| !members(&definitions[name], definitions).is_empty();
    let link = names
        .filter(|name| *name != "Strategy")
        .find(has_a_table)
        .map(|name| format!(" See [{name}](#{}).", name.to_lowercase()));
    format!("{text}{}", link.unwrap_or_default())
}

/// Its keys, or the values that it may have.
fn members(schema: &Value, definitions: &Value) -> Vec<(String, String)> {
    let keys = schema["properties"].as_object().into_iter().flatten();
    let values =
        schema["oneOf"].as_array().into_iter().flatten().filter_map(|it| Some((it["const"].as_str()?.to_owned(), it)));
    keys.map(|(key, it)| (key.clone(), it)).chain(values).map(|(name, it)| (name, described(it, definitions))).collect()
}

#[test]
fn the_keys_are_those_of_the_schemas() {
    let schema = |words: &[&str]| serde_json::from_str::<Value>(&Folder::new().run(words).exits(0).stdout).unwrap();
    let (scenario, review) = (schema(&["schema"]), schema(&["schema", "--review"]));
    let definitions = &scenario["definitions"];
    fill("docs/keys.md", |name| match name {
        "review" => table("Key", members(&review, definitions)),
        "scenario" => table("Key", members(&scenario, definitions)),
        _ => {
            let parts = definitions.as_object().unwrap().iter().filter(|(name, _)| *name != "Strategy");
            let parts =
                parts.map(|(name, it)| (name, it, members(it, definitions))).filter(|(.., rows)| !rows.is_empty());
            let section = |(name, it, rows): (&String, &Value, _)| {
                let heading = if it["properties"].is_object() { "Key" } else { "Value" };
                format!(
                    "### {name}\n\n{}\n\n{}\n",
                    cell(it["description"].as_str().unwrap_or_default()),
                    table(heading, rows)
                )
            };
            parts.map(section).collect()
        }
    });
}
