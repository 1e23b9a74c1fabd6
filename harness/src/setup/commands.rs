//! Which of a scenario's commands may run without `--allow-exec`.

use applyrace_model::Error;
use applyrace_scenarios::Strategy;

use crate::environment::PINNED_COMMANDS;

/// With these, helm or kubectl would leave the gate, or run some other program.
const ESCAPING_FLAGS: [&str; 8] = [
    "--kubeconfig",
    "--server",
    "--kube-apiserver",
    "--context",
    "--kube-context",
    "--cluster",
    "--proxy-url",
    "--post-renderer",
];
const ESCAPING_COMMANDS: [&str; 6] = ["config", "plugin", "proxy", "port-forward", "push", "registry"];

pub(super) fn check(strategy: &Strategy) -> Result<(), Error> {
    for (name, arguments) in strategy.spec.commands().filter_map(<[String]>::split_first) {
        let help = "if you trust the file, run it with --allow-exec";
        if PINNED_COMMANDS.iter().all(|(pinned, _)| pinned != name) {
            return Err(strategy
                .place_of(&[name])
                .error(format!("`{name}` is neither helm nor kubectl, and could do anything"), help));
        }
        let escapes = |(position, word): &(usize, &String)| {
            let is_short_server = word.starts_with("-s") && !word.starts_with("--");
            is_short_server
                || ESCAPING_FLAGS.contains(&word.split('=').next().unwrap_or_default())
                || (*position == 0 && (word.starts_with('-') || ESCAPING_COMMANDS.contains(&word.as_str())))
        };
        if let Some((_, word)) = arguments.iter().enumerate().find(escapes) {
            let flag = word.split('=').next().unwrap_or_default();
            return Err(strategy.place_of(&[word]).error(
                format!("with `{flag}`, {name} could reach past the gate"),
                format!("put the subcommand first and leave such flags out, or {help}"),
            ));
        }
    }
    Ok(())
}
