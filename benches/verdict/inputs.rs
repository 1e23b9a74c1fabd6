//! The folders that the rows are measured on.

use std::fs;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

/// A copy of one of `tests/cases`.
pub fn case(name: &str) -> TempDir {
    let (dir, source) = (TempDir::new().unwrap(), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases").join(name));
    assert!(Command::new("cp").arg("-R").arg(source.join(".")).arg(dir.path()).status().unwrap().success());
    dir
}

pub fn write(dir: &Path, name: &str, text: &str) {
    fs::create_dir_all(dir.join(name).parent().unwrap()).unwrap();
    fs::write(dir.join(name), text).unwrap();
}

/// Makes a repository of the folder, with all that is in it on `main`.
pub fn commit(dir: &Path) {
    for arguments in [&["init", "-qb", "main"][..], &["add", "."], &["commit", "-qm", "before"]] {
        let identity = ["-c", "user.name=bench", "-c", "user.email=bench@example.com"];
        assert!(Command::new("git").args(identity).args(arguments).current_dir(dir).status().unwrap().success());
    }
}

/// Services in AWS of four resources each. The first five keep their logs for `days`, and the rest for a week.
pub fn services(prefix: &str, count: usize, days: u8) -> String {
    let mut text = "provider \"aws\" {\n  region = \"eu-west-1\"\n}\n".to_owned();
    for number in 0..count {
        let days = if number < 5 { days } else { 7 };
        text += &format!(
            r#"
resource "aws_cloudwatch_log_group" "s{number}" {{
  name              = "{prefix}service-{number}"
  retention_in_days = {days}
}}
resource "aws_sns_topic" "s{number}" {{
  name = "{prefix}events-{number}"
}}
resource "aws_iam_role" "s{number}" {{
  name               = "{prefix}runner-{number}"
  assume_role_policy = jsonencode({{ Statement = [{{ Effect = "Allow", Action = "sts:AssumeRole", Principal = {{ Service = "ec2.amazonaws.com" }} }}] }})
}}
resource "aws_iam_role_policy" "s{number}" {{
  name   = "rights-{number}"
  role   = aws_iam_role.s{number}.name
  policy = jsonencode({{ Version = "2012-10-17", Statement = [{{ Effect = "Allow", Action = "*", Resource = [aws_sns_topic.s{number}.arn, aws_cloudwatch_log_group.s{number}.arn] }}] }})
}}
"#
        );
    }
    text
}

/// Each group is a new namespace, a ConfigMap in it, and two resources that write entries of that at once. With
/// `has_race`, one of those lacks its `depends_on`.
pub fn twelve_groups(has_race: bool) -> TempDir {
    let (dir, mut text) = (TempDir::new().unwrap(), String::new());
    for number in 0..12 {
        let place = format!("metadata {{\nname = \"app\"\nnamespace = kubernetes_namespace_v1.t{number}.id\n}}");
        text += &format!(
            "resource \"kubernetes_namespace_v1\" \"t{number}\" {{\nmetadata {{ name = \"t{number}\" }}\n}}\n"
        );
        let ignoring = "lifecycle { ignore_changes = [data] }";
        text += &format!("resource \"kubernetes_config_map_v1\" \"t{number}\" {{\n{place}\n{ignoring}\n}}\n");
        for key in ["a", "b"] {
            let mut body = format!("{place}\nfield_manager = \"{key}\"\ndata = {{ {key} = 1 }}\n");
            if !(has_race && (number, key) == (7, "b")) {
                body += &format!("depends_on = [kubernetes_config_map_v1.t{number}]\n");
            }
            text += &format!("resource \"kubernetes_config_map_v1_data\" \"{key}{number}\" {{\n{body}}}\n");
        }
    }
    write(dir.path(), "before/main.tf", "locals {}\n");
    write(dir.path(), "after/main.tf", &text);
    dir
}
