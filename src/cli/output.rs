//! Results go to standard output. Progress goes to standard error: live on a terminal, and plain lines otherwise.

use std::io::{IsTerminal, Write};
use std::sync::LazyLock;

use applyrace_programs::{Download, DownloadStage, Programs};
use applyrace_reports::terminal;
use indicatif::{MultiProgress, ProgressBar, ProgressStyle};

static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

/// A reader that has gone, as `head` does, is no error.
pub(super) fn print(text: &str) {
    BARS.suspend(|| std::io::stdout().write_all(text.as_bytes()).ok());
}

/// Prints what is for people to read. On a terminal, long lines are wrapped.
pub(super) fn show(text: &str) {
    match console::Term::stdout().size_checked() {
        Some((_, width)) if std::io::stdout().is_terminal() => print(&terminal::wrap(text, width.into())),
        _ => print(text),
    }
}

pub(super) fn note(line: &str) {
    BARS.suspend(|| writeln!(std::io::stderr(), "{line}").ok());
}

fn bar(template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_spinner());
    BARS.add(ProgressBar::no_length().with_style(style).with_finish(indicatif::ProgressFinish::AndClear))
}

/// One worker's line. It shows only on a terminal.
pub(super) fn spinner(message: &'static str) -> ProgressBar {
    let spinner = bar("{spinner} {wide_msg}").with_message(message);
    if !spinner.is_hidden() {
        spinner.enable_steady_tick(std::time::Duration::from_millis(120));
    }
    spinner
}

pub(super) fn showing_downloads(programs: Programs) -> Programs {
    let current = std::sync::Mutex::new(None);
    programs.on_progress(move |Download { name, received, total, stage, .. }| {
        let Ok(mut current) = current.lock() else { return };
        if matches!(stage, DownloadStage::Done) {
            *current = None;
            return;
        }
        let bar = current.get_or_insert_with(|| {
            note(&format!("fetching {name} ({} MB), once", total.div_ceil(1_000_000)));
            bar("{msg} {wide_bar} {bytes}/{total_bytes}")
        });
        bar.set_message(if matches!(stage, DownloadStage::Unpacking) { "unpacking" } else { "fetching" });
        bar.set_length(total);
        bar.set_position(received);
    })
}
