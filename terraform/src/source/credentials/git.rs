//! The part of the user's git configuration that reaches private repositories.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::{env, fs};

use applyrace_programs::on_path;
use percent_encoding::percent_decode_str;
use tokio::process::Command;
use url::Url;

use super::DownloadCredentials;
use crate::process;

/// The settings under `http` that hold no credential.
const HTTP_SETTINGS: [&str; 4] = ["proxy", "sslverify", "sslcainfo", "sslcapath"];

/// A user name and a password, by the scheme, host and port that they are for.
type GitLogins = BTreeMap<String, (String, String)>;

pub(super) async fn add(credentials: &mut DownloadCredentials) {
    let (mut settings, mut logins) = (vec![], stored_logins());
    let listing = ask_git(&["config", "--list", "-z"], "").await;
    for (key, value) in listing.split('\0').filter_map(|entry| entry.split_once('\n')) {
        let Some((section, rest)) = key.split_once('.') else { continue };
        let (scope, name) = rest.rsplit_once('.').unwrap_or(("", rest));
        match (section, name) {
            // The text of a URL can be carried on into another host's name, so its login is taken out of it.
            ("url", "insteadof") => {
                settings.push((format!("url.{}.insteadof", take_login(scope, &mut logins)), value.into()))
            }
            // A header that names no URL would go to every host.
            ("http", "extraheader") if !scope.is_empty() => {
                credentials.secrets.add(value.rsplit(' ').next().unwrap_or(value));
                settings.push((key.to_owned(), value.to_owned()));
            }
            ("http", _) if HTTP_SETTINGS.contains(&name) => {
                credentials.readable.extend(Some(PathBuf::from(value)).filter(|path| path.is_absolute()));
                settings.push((key.to_owned(), value.to_owned()));
            }
            // So may a helper that names none. Only the hosts that the user has named are asked for.
            ("credential", _) if !scope.is_empty() => ask_helpers(scope, &mut logins).await,
            _ => {}
        }
    }
    for (index, (origin, (user, password))) in logins.iter().enumerate() {
        let name = format!("APPLYRACE_GIT_LOGIN_{index}");
        credentials.secrets.add(if password.is_empty() { user } else { password });
        credentials.set(&name, &format!("username={user}\npassword={password}"));
        settings.push((format!("credential.{origin}.helper"), format!("!printf '%s\\n' \"${name}\"; :")));
    }
    credentials.set("GIT_TERMINAL_PROMPT", "0");
    credentials.set("GIT_CONFIG_NOSYSTEM", "1");
    credentials.set("GIT_CONFIG_COUNT", &settings.len().to_string());
    for (index, (key, value)) in settings.iter().enumerate() {
        credentials.set(format!("GIT_CONFIG_KEY_{index}"), key);
        credentials.set(format!("GIT_CONFIG_VALUE_{index}"), value);
    }
}

/// What it prints in the user's own environment, outside any repository. Nothing, if it fails.
async fn ask_git(arguments: &[&str], input: &str) -> String {
    let Some(git) = on_path("git") else { return String::new() };
    let mut command = Command::new(git);
    command.args(arguments).current_dir("/").env_remove("GIT_DIR");
    command.env("GIT_TERMINAL_PROMPT", "0").env("GIT_ASKPASS", "").env("GCM_INTERACTIVE", "never");
    let output = process::run_with_input(command, input.as_bytes(), process::LOCAL_DEADLINE).await;
    output.map(|output| String::from_utf8_lossy(&output.stdout).into_owned()).unwrap_or_default()
}

/// Returns the logins in the files of git's `store` helper, where the first for a host counts.
fn stored_logins() -> GitLogins {
    let home = dirs::home_dir().unwrap_or_default();
    let configuration = env::var_os("XDG_CONFIG_HOME").map_or(home.join(".config"), PathBuf::from);
    let mut logins = GitLogins::new();
    for file in [home.join(".git-credentials"), configuration.join("git/credentials")] {
        for line in fs::read_to_string(file).unwrap_or_default().lines() {
            take_login(line, &mut logins);
        }
    }
    logins
}

async fn ask_helpers(scope: &str, logins: &mut GitLogins) {
    let Some(origin) = web_url(scope).map(|url| url.origin().ascii_serialization()) else { return };
    if logins.contains_key(&origin) {
        return;
    }
    let answer = ask_git(&["credential", "fill"], &format!("url={scope}\n\n")).await;
    let field = |name: &str| answer.lines().find_map(|line| line.strip_prefix(name)).map(str::to_owned);
    if let Some(login) = field("username=").zip(field("password=")) {
        logins.insert(origin, login);
    }
}

fn web_url(text: &str) -> Option<Url> {
    Url::parse(text).ok().filter(|url| ["http", "https"].contains(&url.scheme()))
}

/// Returns the URL without its login.
fn take_login(text: &str, logins: &mut GitLogins) -> String {
    let Some(url) = web_url(text).filter(|url| !url.username().is_empty() || url.password().is_some()) else {
        return text.to_owned();
    };
    let decoded = |part: &str| percent_decode_str(part).decode_utf8_lossy().into_owned();
    let login = (decoded(url.username()), decoded(url.password().unwrap_or_default()));
    logins.entry(url.origin().ascii_serialization()).or_insert(login);
    // A parser would add a slash at the end, which changes what the text stands for.
    let rest = text.split_once("://").map_or(text, |(_, rest)| rest);
    let login_ends = rest[..rest.find('/').unwrap_or(rest.len())].rfind('@').map_or(0, |at| at + 1);
    format!("{}://{}", url.scheme(), &rest[login_ends..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_login_is_bound_to_its_host_and_leaves_the_url() {
        let mut logins = GitLogins::new();
        assert_eq!(take_login("https://ci:p%40ss@git.example", &mut logins), "https://git.example");
        assert_eq!(take_login("http://token@other.example:81/a@b/", &mut logins), "http://other.example:81/a@b/");
        assert_eq!(take_login("ssh://git@git.example/", &mut logins), "ssh://git@git.example/");
        let found: Vec<_> = logins.iter().map(|(origin, (user, password))| [origin, user, password]).collect();
        assert_eq!(found, [["http://other.example:81", "token", ""], ["https://git.example", "ci", "p@ss"]]);
    }
}
